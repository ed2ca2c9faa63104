"""Whether an upload keeps arriving. After the deadline, only one that does is awaited.

Each transfer is expected by some time, which is never more than a short break ahead. Before the deadline any
bytes renew it. After it, bytes earn only the time that they would take at the slowest pace allowed, so
a trickle runs out as silence does.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Value
from django.db.models.functions import Greatest
from django.utils import timezone

from assessment.models import ResumableUpload, Round, Team, Transfer
from assessment.storage import disk, store
from assessment.submissions.admission import Admission

_BREAKS_IN_THE_GRACE = 12
# A small file may be slower still: at the pace that would take it the whole grace.
_SLOWEST_BYTES_A_SECOND = 8 * 2**10
# The server's own time for joining, hashing and storing a file is not the team's break.
_STORED_BYTES_A_SECOND = 10 * 2**20


def grace() -> timedelta:
    return timedelta(seconds=settings.UPLOAD_GRACE_SECONDS)


def longest_break() -> timedelta:
    return grace() / _BREAKS_IN_THE_GRACE


@contextmanager
def excusing_outages(upload: ResumableUpload | None) -> Iterator[None]:
    """A store that fails is not the team's break, and the bytes that it lost earn time again."""
    began = timezone.now()
    try:
        yield
    except Exception as error:
        if upload and (isinstance(error, store.Unavailable) or disk.is_out_of_space(error)):
            later = Greatest("expected_by", Value(timezone.now() + longest_break()))
            upload.transfers.filter(expected_by__gte=began).update(arrived=upload.offset, expected_by=later)
        raise


class Meter:
    """Records the progress of a team's file of this `size`, seldom enough to cost nothing."""

    def __init__(self, team: Team, transfers: Sequence[Transfer], size: int) -> None:
        self._team, self._keys, self._size = team, [transfer.pk for transfer in transfers], size
        self._plan_next([transfer.expected_by for transfer in transfers])

    def note(self, arrived: int, before_writing: Callable[[], None]) -> None:
        if self._keys and timezone.now() >= self._next_at:
            before_writing()
            self.record(arrived)

    def record(self, arrived: int) -> None:
        now, times = timezone.now(), []
        # Bytes that are sent twice earn time once.
        behind = Transfer.objects.in_time().filter(pk__in=self._keys, arrived__lt=arrived)
        for transfer in behind.select_related("round"):
            if expected_by := self._earned(transfer, arrived, now):
                later = Greatest("expected_by", Value(expected_by))
                Transfer.objects.filter(pk=transfer.pk).update(arrived=arrived, expected_by=later)
                times.append(expected_by)
        self._plan_next(times)

    def _plan_next(self, times: list[datetime]) -> None:
        """Where time is short, every chunk is recorded."""
        soon = timezone.now() + longest_break() / 10
        self._next_at = min([soon, *(time - longest_break() / 2 for time in times)])

    def _earned(self, transfer: Transfer, arrived: int, now: datetime) -> datetime | None:
        is_late = Admission(transfer.round, self._team, now).lateness is not None
        if is_late and (transfer.expected_by < now or not self._may_go_on(transfer)):
            return None
        if arrived >= self._size:
            return now + longest_break() + timedelta(seconds=self._size / _STORED_BYTES_A_SECOND)
        if not is_late:
            return now + longest_break()
        new = arrived - transfer.arrived
        earned = max(grace() * (new / self._size), timedelta(seconds=new / _SLOWEST_BYTES_A_SECOND))
        return min(transfer.expected_by + earned, now + longest_break())

    def _may_go_on(self, transfer: Transfer) -> bool:
        """No more of a team's uploads outlast the first break than can count, so none is kept in reserve."""
        if transfer.late_team_id or not (most := transfer.round.counted_runs):
            return True
        with transaction.atomic():
            going_on = Round(pk=transfer.round_id).locked().transfers.filter(late_team=self._team)
            if going_on.filter(expected_by__gte=timezone.now()).count() >= most:
                return False
            Transfer.objects.filter(pk=transfer.pk).update(late_team=self._team)
        return True
