"""Locks that hold across all processes of a server, and end when their process does."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path

from django.conf import settings
from django.db import connection


class Lock(IntEnum):
    """The numbers are PostgreSQL's keys for them."""

    # Pruning holds it alone while it judges and removes one file. Storing a file again shares it.
    REMOVAL = 0xCA1BC01
    # Pruning holds it alone from start to end. Backups and verification share it.
    MAINTENANCE = 0xCA1BC02


@contextmanager
def holding(lock: Lock, *, shared: bool) -> Iterator[None]:
    """Waits until it is free. Without PostgreSQL, all processes are on one machine and share a folder."""
    if connection.vendor != "postgresql":
        with Path(settings.DATA_DIR, f"{lock.name.lower()}.lock").open("a") as file:
            fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
            yield
        return
    mode = "_shared" if shared else ""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_advisory_lock{mode}(%s)", [lock.value])
        try:
            yield
        finally:
            cursor.execute(f"SELECT pg_advisory_unlock{mode}(%s)", [lock.value])
