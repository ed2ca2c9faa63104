"""Whether work is getting done: the queues, and the processes that serve them."""

from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Count, Min, Q, QuerySet, Sum

from assessment.jobs.heartbeat import overdue_before
from assessment.models import Job, Worker
from assessment.models.jobs import with_subjects


class WorkerStatus(NamedTuple):
    name: str
    purpose: str
    alive: int
    last_seen: datetime | None
    queued: int = 0
    running: int = 0
    oldest: datetime | None = None


def worker_statuses() -> list[WorkerStatus]:
    workers, since = list(Worker.objects.all()), overdue_before()
    unfinished, is_queued = Job.objects.unfinished(), Q(state=Job.State.QUEUED)
    has_medium = any(worker.role == Worker.MEDIUM and worker.seen_at >= since for worker in workers)
    found = []
    for name, purpose in (
        (Worker.SHORT, "Checks and reports"),
        (Worker.MEDIUM, "Downloads, rank tests and reviews"),
        (Worker.LONG, "Corpora, builds and analyses"),
        (Worker.SCHEDULER, "Deadlines and lost jobs"),
    ):
        if name == Worker.MEDIUM and not has_medium:
            continue
        # The long queue's workers stand in for missing medium ones.
        queues = [name, Worker.MEDIUM] if name == Worker.LONG and not has_medium else [name]
        seen = [worker.seen_at for worker in workers if worker.role == name]
        load = (
            unfinished.with_queue()
            .filter(queue__in=queues)
            .aggregate(
                queued=Count("pk", filter=is_queued),
                running=Count("pk", filter=Q(state=Job.State.RUNNING)),
                oldest=Min("created_at", filter=is_queued),
            )
        )
        found.append(
            WorkerStatus(name, purpose, sum(at >= since for at in seen), max(seen, default=None), **load)
        )
    return found


class UnderWay(NamedTuple):
    job: Job
    percentage: int | None
    # In its queue, counting from 1. None once it has begun.
    place: int | None


def under_way(jobs: QuerySet[Job], limit: int = 10) -> list[UnderWay]:
    """The oldest unfinished jobs, each with how much of it is done or how long it has to wait."""
    whole = jobs.filter(parent=None, state__in=Job.UNFINISHED)
    counted = whole.annotate(
        task_count=Count("tasks"),
        done=Count("tasks", filter=Q(tasks__state=Job.State.DONE)),
        running=Count("tasks", filter=Q(tasks__state=Job.State.RUNNING)),
        partly=Sum("tasks__progress", filter=Q(tasks__state=Job.State.RUNNING), default=0.0),
    )
    places, found = _places(), []
    for job in with_subjects(counted.order_by("id")[:limit]):
        share = (job.done + job.partly) / job.task_count if job.task_count else job.progress
        has_begun = job.state == Job.State.RUNNING or job.done or job.running
        percentage = None if share is None else int(100 * share)
        found.append(UnderWay(job, percentage, None if has_begun else places.get(job.pk)))
    return found


def _places() -> dict[int, int]:
    whole = Job.objects.unfinished().filter(parent=None)
    queues = (whole.in_queue(queue).values_list("pk", flat=True) for queue in Worker.QUEUES)
    return {pk: place for queue in queues for place, pk in enumerate(queue, start=1)}


_LISTED_FAULTS = 20


def faults(jobs: QuerySet[Job]) -> dict[str, Any]:
    failed = jobs.filter(state=Job.State.FAILED, parent=None).order_by("-id")
    return {"failed_jobs": with_subjects(failed[:_LISTED_FAULTS]), "fault_count": failed.count()}
