"""Whether work is getting done: the queues, and the processes that serve them."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Min, Q

from assessment.heartbeat import overdue_before
from assessment.models import Job, Worker


class Duty(NamedTuple):
    name: str
    purpose: str
    alive: int
    last_seen: datetime | None
    queued: int = 0
    running: int = 0
    oldest: datetime | None = None


def duties() -> list[Duty]:
    workers, since = list(Worker.objects.all()), overdue_before()
    is_short, is_queued = Q(kind__in=Job.SHORT_KINDS), Q(state=Job.State.QUEUED)
    found = []
    for name, purpose, jobs in (
        (Worker.SHORT, "Checks and reports", is_short),
        (Worker.LONG, "Corpora and builds", ~is_short),
        (Worker.SCHEDULER, "Deadlines and lost jobs", Q(pk=None)),
    ):
        seen = [worker.seen_at for worker in workers if worker.duty == name]
        load = Job.objects.filter(jobs, state__in=Job.UNFINISHED).aggregate(
            queued=Count("pk", filter=is_queued),
            running=Count("pk", filter=Q(state=Job.State.RUNNING)),
            oldest=Min("created_at", filter=is_queued),
        )
        found.append(Duty(name, purpose, sum(at >= since for at in seen), max(seen, default=None), **load))
    return found
