"""Uploads whose bytes are still arriving. One that began in time counts, so closing a round waits for it."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from assessment.jobs import heartbeat
from assessment.models import ResumableUpload, Round, Transfer, User
from assessment.refusals import Refused
from assessment.submissions.admission import Admission, team_of
from assessment.submissions.pace import grace, longest_break
from assessment.visibility import access


class Arrival(NamedTuple):
    """What is known of an upload before its body is read."""

    refusal: Refused | None = None
    # In bytes. A file that the team has sent before gets its earlier submission, in spite of the refusal.
    largest_repeat: int = 0
    # One for each round that waits for it.
    transfers: tuple[Transfer, ...] = ()


# None outside `arriving`.
current_arrival = ContextVar[Arrival | None]("arrival", default=None)
_heartbeats = heartbeat.RowHeartbeats(Transfer)


def in_progress() -> QuerySet[Transfer]:
    """A plain upload ends with its request. Any upload is awaited only while it keeps arriving."""
    earliest = timezone.now() - grace()
    plain = Q(upload=None, heartbeat_at__gte=heartbeat.overdue_before(), started_at__gte=earliest)
    resumable = Q(upload__isnull=False, heartbeat_at__gte=earliest)
    return Transfer.objects.in_time().filter(plain | resumable, expected_by__gte=timezone.now())


def transfers_in_progress(round: Round) -> QuerySet[Transfer]:
    return in_progress().filter(round=round)


def transfer_of_resumed(upload: ResumableUpload, request: Transfer) -> Transfer:
    """The transfer that dates a resumed upload: its own, or else that of the `request` which names it.

    The time of receipt is at most the grace ago, or an upload that is left open would save up a day's slots.
    """
    if transfer := transfers_in_progress(request.round).filter(upload=upload).first():
        if transfer.started_at < timezone.now() - grace():
            transfer.started_at = transfer.heartbeat_at
        return transfer
    return request


def too_slow(lateness: Refused) -> Refused:
    cause = "The upload began in time, but took too long to arrive, or stopped for more than"
    return Refused(f"{lateness} {cause} {longest_break().total_seconds() / 60:.2g} minutes.", lateness.code)


@contextmanager
def refusals_naming(round: Round, *, among: int) -> Iterator[None]:
    """Among several rounds, a refusal must say whose it is."""
    try:
        yield
    except Refused as refusal:
        if among == 1:
            raise
        raise Refused(f"{round}: {refusal} Nothing was entered anywhere.", refusal.code) from None


@contextmanager
def arriving(user: User, round: Round, began: datetime | None = None) -> Iterator[Transfer]:
    """Enter this before the request's body is read. The upload's time of receipt is when it `began`."""
    began = began or timezone.now()
    with transaction.atomic():
        round = round.locked()
        now = timezone.now()
        transfer = Transfer(
            round=round, started_at=began, heartbeat_at=now, expected_by=now + longest_break()
        )
        arrival = _assess(user, round, began)
        # One that will be refused must not hold up the round.
        if not arrival.refusal:
            transfer.save()
            arrival = Arrival(transfers=(transfer,))
    outer = current_arrival.set(arrival)
    try:
        with _heartbeats.beating(transfer.pk) if transfer.pk else nullcontext():
            yield transfer
    finally:
        current_arrival.reset(outer)
        Transfer.objects.filter(pk=transfer.pk).delete()


@contextmanager
def arriving_in_each(user: User, rounds: Iterable[Round], began: datetime) -> Iterator[dict[str, Transfer]]:
    """By the round's slug, for an upload whose body says which of the rounds it enters."""
    with ExitStack() as stack:
        found = {round.slug: stack.enter_context(arriving(user, round, began)) for round in rounds}
        # The body is read if any of the rounds would take it.
        if admitted := tuple(transfer for transfer in found.values() if transfer.pk):
            stack.callback(current_arrival.reset, current_arrival.set(Arrival(transfers=admitted)))
        yield found


def require_some_round(user: User) -> None:
    """Unless an open round would take the user's upload, raises the refusal of the newest."""
    rounds = list(
        access.rounds(user).filter(Q(state=Round.State.OPEN) | Q(state=Round.State.CLOSED, late_uploads=True))
    )
    refusals = [_assess(user, round, timezone.now()).refusal for round in rounds]
    if not rounds:
        raise Refused("No round is open for uploads.", "round-not-open")
    if all(refusals) and (refusal := refusals[0]):
        with refusals_naming(rounds[0], among=len(rounds)):
            raise refusal


def _assess(user: User, round: Round, began: datetime) -> Arrival:
    try:
        team = team_of(user)
    except Refused as no_team:
        return Arrival(no_team)
    if refusal := Admission(round, team, began).refusal:
        sent = round.submissions.filter(team=team).aggregate(largest=Max("size", default=0))
        return Arrival(refusal, sent["largest"])
    return Arrival()
