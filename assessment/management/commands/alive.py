import socket
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from assessment.heartbeat import overdue_before
from assessment.models import Worker


class Command(BaseCommand):
    help = "A health check: exit with 1 unless a process on this host has lately reported for the duty."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("duty", choices=[Worker.SHORT, Worker.LONG, Worker.SCHEDULER])

    def handle(self, *args: Any, duty: str, **options: Any) -> None:
        here = Worker.objects.filter(name__startswith=f"{socket.gethostname()},", duty=duty)
        if not here.filter(seen_at__gte=overdue_before()).exists():
            raise CommandError(f"No {duty} process on this host has reported lately.")
