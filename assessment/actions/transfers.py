"""Uploads whose bytes are still arriving. One that began in time counts, so closing a round waits for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from assessment import heartbeat
from assessment.actions.admission import Admission
from assessment.models import Round, Transfer, User


def transfers_in_progress(round: Round) -> QuerySet[Transfer]:
    longest = timedelta(seconds=settings.UPLOAD_GRACE_SECONDS)
    return round.transfers.filter(
        heartbeat_at__gte=heartbeat.overdue_before(), started_at__gte=timezone.now() - longest
    )


@contextmanager
def arriving(user: User, round: Round, began: datetime | None = None) -> Iterator[Transfer]:
    """Enter this before the request's body is read. The upload's time of receipt is when it `began`."""
    began = began or timezone.now()
    with transaction.atomic():
        round = round.locked()
        transfer = Transfer(round=round, started_at=began, heartbeat_at=timezone.now())
        # One that will be refused must not hold up the round.
        if user.team and not Admission(round, user.team, began).refusal:
            transfer.save()
    row = Transfer.objects.filter(pk=transfer.pk)
    try:
        with heartbeat.beating(lambda: row.update(heartbeat_at=timezone.now())):
            yield transfer
    finally:
        row.delete()
