"""Adding jobs, and what their handlers share. `tasks.dispatch` tells the workers after the commit."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from django.db.models import Model

from assessment.models import Job, Round, Upload
from assessment.models.jobs import KINDS, Commit
from harmonizer import InputError


def enqueue(
    kind: str, subject: Model, *, against: Model | None = None, in_bulk: bool = False, **options: Any
) -> Job:
    """By the kind's name, since a feature may start the work of one that it cannot import."""
    declared = KINDS[kind]
    if not (isinstance(subject, declared.subject) and isinstance(against, declared.against or type(None))):
        raise TypeError(f"These are not the rows that a job of the kind {kind} needs.")
    shared = {
        "kind": kind,
        "subject_id": subject.pk,
        "against_id": against and against.pk,
        "round_id": subject.pk if isinstance(subject, Round) else getattr(subject, "round_id", None),
        "in_bulk": in_bulk,
        "options": options,
    }
    shards = declared.tasks.count_shards(subject) if declared.tasks else 0
    job = Job.objects.create(state=Job.State.WAITING if shards else Job.State.QUEUED, **shared)
    # Each task opens records that list every shard. With a task for each shard, that work would grow with the
    # square of the corpus, so a larger corpus has both more tasks and longer ones.
    tasks = math.ceil(shards / max(math.isqrt(shards) // 2, 1))
    Job.objects.bulk_create(Job(parent=job, number=number, **shared) for number in range(tasks))
    return job


def enqueue_once(kind: str, subject: Model) -> None:
    """A job that is under way looks for newer work when it ends, and one that failed waits for a retry."""
    earlier = Job.objects.about(subject).of_kind(kind)
    if not earlier.exclude(state=Job.State.DONE).exists():
        earlier.delete()
        enqueue(kind, subject)


def task_count(task: Job) -> int:
    """How many tasks this one's job has."""
    return Job.objects.filter(parent=task.parent_id).count()


def shards_of(task: Job, shards: int) -> range:
    """A job's tasks share the shards evenly, and in order."""
    number, tasks = task.number or 0, task_count(task)
    return range(shards * number // tasks, shards * (number + 1) // tasks)


def task_results(job: Job) -> Iterator[Any]:
    """One at a time, since those of a big corpus are large."""
    for pk in list(job.tasks.order_by("number").values_list("pk", flat=True)):
        yield Job.objects.values_list("result", flat=True).get(pk=pk)


def update(row: Any, **fields: Any) -> None:
    """Only the given fields: the row in hand is as old as the job."""
    type(row)._base_manager.filter(pk=row.pk).update(**fields)


def updating(row: Any, **fields: Any) -> Commit:
    """The commit of a job that changes nothing else."""
    return partial(update, row, **fields)


def reject(row: Model, error: InputError, **fields: Any) -> None:
    problems = [problem.as_dict() for problem in error.problems]
    update(row, state=Upload.State.REJECTED, problems=problems, unlisted_problems=error.unlisted, **fields)
