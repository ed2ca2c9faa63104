"""Removing the files that no row refers to, and those that can be written again, while the server runs.

A file is stored before the row that names it is committed. So only those go that were last stored well before
now, and before any job began that is still running.
"""

import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Min
from django.utils import timezone

from assessment.maintenance import references, tables
from assessment.maintenance.derived import Derived, derived_files, forget
from assessment.models import AuditEntry, Job, ResumableUpload
from assessment.refusals import Refused
from assessment.storage import inventory, locks
from assessment.storage.inventory import Item, Kind
from harmonizer.core.corpus import Progress

# For a request that has just read a row to open its file, or to copy its digest to a new row.
_SETTLING_SECONDS = 3.0


class Outcome(NamedTuple):
    removed: list[Item]
    # What each removed file was, by its digest, if it can be written again.
    derived: dict[str, str]
    too_recent: list[Item]


def prune(min_age: timedelta, progress: Progress, *, dry_run: bool) -> Outcome:
    with locks.holding(locks.Lock.MAINTENANCE, shared=dry_run):
        tables.refuse_if_later("Prune with that one.")
        tables.require_up_to_date()
        # In this order: whatever was stored before the cutoff is in a row by the time that rows are read.
        cutoff, stored = _cutoff(min_age), list(inventory.items())
        _require_matching_store(stored)
        with tables.snapshot():
            derived = list(derived_files())
            kept = references.count_digests() - Counter(file.sha256 for file in derived)
            unused = _unused(stored, kept)
        # A mark says that its file was stored again.
        recent = {item.key for item in stored if item.written_at >= cutoff}
        old = [item for item in unused if item.key not in recent]
        leaving = {item.key for item in old if item.kind == Kind.FILE}
        derived = [file for file in derived if file.sha256 in leaving]
        names = {file.sha256: str(file) for file in derived}
        if old and not dry_run:
            old = _remove(old, derived, cutoff, progress)
    too_recent = [item for item in unused if item.key in recent]
    return Outcome(_without_marks(old), names, _without_marks(too_recent))


def _cutoff(min_age: timedelta) -> datetime:
    now = timezone.now()
    running = Job.objects.filter(state=Job.State.RUNNING).aggregate(first=Min("created_at", default=now))
    return min(now, running["first"]) - min_age


def _unused(stored: Iterable[Item], kept: Counter[str]) -> list[Item]:
    uploads = {key.hex for key in ResumableUpload.objects.values_list("pk", flat=True)}
    in_use = {Kind.FILE: kept, Kind.CHUNK: uploads}
    return [item for item in stored if item.key not in in_use.get(item.kind, ())]


def _remove(old: list[Item], derived: list[Derived], cutoff: datetime, progress: Progress) -> list[Item]:
    for file in derived:
        # Its draft may have been deleted meanwhile.
        with suppress(ObjectDoesNotExist):
            forget(file)
    time.sleep(_SETTLING_SECONDS)
    with tables.snapshot():
        old = _unused(old, references.count_digests())
    removed = []
    for done, item in enumerate(old):
        progress(done, len(old))
        if inventory.remove_if_older(item, cutoff):
            removed.append(item)
    return removed


def _without_marks(items: list[Item]) -> list[Item]:
    """They are empty, and of no interest to anyone."""
    return [item for item in items if item.kind != Kind.MARK]


def _require_matching_store(stored: list[Item]) -> None:
    """With another server's database, every file would seem unused."""
    files, needed = {item.key for item in stored if item.kind == Kind.FILE}, references.owners().keys()
    is_known = not needed.isdisjoint(files) if needed else AuditEntry.objects.exists()
    if files and not is_known:
        raise Refused(
            "The database knows none of the stored files, so nothing was removed. "
            "Set CALBC_DATA_DIR, DATABASE_URL and CALBC_STORAGE_URL as for the server.",
            "foreign-store",
        )
