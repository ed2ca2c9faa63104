from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser

from assessment.accounts import actions as accounts
from assessment.refusals import Refused


class Command(BaseCommand):
    help = "Print a new API token for an account, which is made without a password if need be."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="The account's username.")
        role = parser.add_mutually_exclusive_group()
        role.add_argument("--organiser", action="store_true", help="Make the account an organiser.")
        role.add_argument(
            "--team", default="", help="Put the account in this team, which is made if need be."
        )

    def handle(self, *args: Any, name: str, organiser: bool, team: str, **options: Any) -> None:
        try:
            self.stdout.write(accounts.token_for(name, is_organiser=organiser, team_name=team))
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from None
        except Refused as refusal:
            raise CommandError(refusal) from None
