from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.urls import reverse

from assessment.actions import Refused, round_file


class Command(BaseCommand):
    help = "Create a draft round from a TOML file. The files that it names lie relative to it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        def find(name: str) -> "File[bytes] | None":
            return File(path.open("rb")) if (path := file.parent / name).is_file() else None

        try:
            with file.open("rb") as toml:
                round = round_file.create_from_toml(toml.read(round_file.MAX_BYTES + 1), find, by=None)
        except (Refused, OSError) as error:
            raise CommandError(error) from None
        self.stdout.write(f"Created the draft. Go on at {reverse('organise:round', args=[round.slug])}")
