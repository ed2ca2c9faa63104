import logging
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand
from django.db import DatabaseError, connection

from assessment import tasks
from assessment.jobs.lifecycle import BEATS_PER_TIMEOUT

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    # A loop of its own and not a periodic task, because it must work while the broker or workers do not.
    help = "Run the scheduler, which requeues the jobs that a worker or the broker has lost."

    def handle(self, *args: Any, **options: Any) -> None:
        with suppress(KeyboardInterrupt):
            while True:
                try:
                    tasks.sweep()
                except DatabaseError:
                    logger.exception("The sweep could not use the database")
                connection.close()
                time.sleep(settings.JOB_TIMEOUT_SECONDS / BEATS_PER_TIMEOUT)
