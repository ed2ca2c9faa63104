"""Signs of life, by which others tell work that is slow from work whose process has died."""

import logging
import os
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.conf import settings
from django.db import DatabaseError, connection
from django.utils import timezone

from assessment.models import Worker

logger = logging.getLogger(__name__)
_BEATS_PER_TIMEOUT = 6


def period() -> float:
    return float(settings.JOB_TIMEOUT_SECONDS / _BEATS_PER_TIMEOUT)


def overdue_before() -> datetime:
    return timezone.now() - timedelta(seconds=settings.JOB_TIMEOUT_SECONDS)


@contextmanager
def beating(beat: Callable[[], object]) -> Iterator[None]:
    stop = threading.Event()

    def keep_beating() -> None:
        while not stop.wait(period()):
            try:
                beat()
            except DatabaseError:
                logger.exception("A heartbeat was missed")
            finally:
                connection.close()

    thread = threading.Thread(target=keep_beating, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def report_for(duties: Iterable[str]) -> None:
    name = f"{socket.gethostname()}, process {os.getpid()}"
    for duty in duties:
        Worker.objects.update_or_create(name=name, duty=duty, defaults={"seen_at": timezone.now()})
