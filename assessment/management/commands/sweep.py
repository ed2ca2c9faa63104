import logging
import time
from contextlib import suppress
from typing import Any

from django.core.management import call_command
from django.core.management.base import BaseCommand
from django.db import DatabaseError, connection

from assessment.jobs import heartbeat, tasks
from assessment.organising import actions as organising
from assessment.storage.store import Unavailable
from assessment.submissions import resumable

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    # A loop of its own and not a periodic task, because it must work while the broker or workers do not.
    help = "Run the scheduler, which closes rounds at their deadline, requeues lost jobs and tidies up."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        with suppress(KeyboardInterrupt):
            while True:
                try:
                    tasks.sweep()
                    organising.keep_time()
                    tasks.dispatch()
                    call_command("clearsessions")
                    resumable.discard_expired()
                except (DatabaseError, OSError, Unavailable):
                    logger.exception("The sweep could not use the database or the file store")
                connection.close()
                time.sleep(heartbeat.period())
