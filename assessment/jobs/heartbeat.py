"""Signs of life, by which others tell work that is slow from work whose process has died."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.models import Model, QuerySet
from django.utils import timezone

from assessment.models import Worker

logger = logging.getLogger(__name__)
_BEATS_PER_TIMEOUT = 6


def period() -> float:
    return float(settings.JOB_TIMEOUT_SECONDS / _BEATS_PER_TIMEOUT)


def overdue_before() -> datetime:
    return timezone.now() - timedelta(seconds=settings.JOB_TIMEOUT_SECONDS)


def live_workers(role: str) -> QuerySet[Worker]:
    return Worker.objects.filter(role=role, seen_at__gte=overdue_before())


def beat_once(beat: Callable[[], object]) -> None:
    """On a connection that is closed again."""
    try:
        beat()
    except DatabaseError:
        logger.exception("A heartbeat was missed")
    finally:
        connection.close()


@contextmanager
def beating(beat: Callable[[], object]) -> Iterator[None]:
    stop = threading.Event()

    def keep_beating() -> None:
        while not stop.wait(period()):
            beat_once(beat)

    thread = threading.Thread(target=keep_beating, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


class RowHeartbeats:
    """Keeps `heartbeat_at` fresh in any number of rows, with one thread and so one database connection."""

    def __init__(self, model: type[Model]) -> None:
        self._model, self._keys = model, list[int]()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    @contextmanager
    def beating(self, key: int) -> Iterator[None]:
        with self._lock:
            self._keys.append(key)
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._keep_beating, daemon=True)
                self._thread.start()
        try:
            yield
        finally:
            self._keys.remove(key)

    def _keep_beating(self) -> None:
        while True:
            earlier = set(self._keys)
            time.sleep(period())
            # A row that is younger than a period is still fresh, and most never get older.
            if keys := earlier.intersection(self._keys.copy()):
                beat_once(partial(self._beat, keys))

    def _beat(self, keys: set[int]) -> None:
        self._model._default_manager.filter(pk__in=keys).update(heartbeat_at=timezone.now())


def report_for(roles: Iterable[str], process: int | None = None) -> None:
    name = f"{socket.gethostname()}, process {process or os.getpid()}"
    for role in roles:
        Worker.objects.update_or_create(name=name, role=role, defaults={"seen_at": timezone.now()})
