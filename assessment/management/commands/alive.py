import socket
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from assessment.jobs.heartbeat import live_workers
from assessment.models import Worker


class Command(BaseCommand):
    help = "A health check: exit with 1 unless a process on this host has lately reported for the role."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("role", choices=[*Worker.QUEUES, Worker.SCHEDULER])

    def handle(self, *args: Any, role: str, **options: Any) -> None:
        if not live_workers(role).filter(name__startswith=f"{socket.gethostname()},").exists():
            raise CommandError(f"No {role} process on this host has reported lately.")
