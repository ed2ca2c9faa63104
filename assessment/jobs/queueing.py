"""Adding jobs. This only writes rows; `tasks.dispatch` tells the workers after the commit."""

from collections.abc import Callable
from typing import Any

from assessment.models import Job, Release, Submission

Commit = Callable[[], None]
"""A job's changes to the database, made in the transaction that marks it done."""


def enqueue(kind: Job.Kind, *, shards: int = 0, **subjects: Any) -> None:
    job = Job.objects.create(kind=kind, state=Job.State.WAITING if shards else Job.State.QUEUED, **subjects)
    Job.objects.bulk_create(Job(kind=kind, parent=job, shard=shard, **subjects) for shard in range(shards))


def enqueue_build(release: Release) -> None:
    enqueue(Job.Kind.BUILD, shards=_shard_count(release), release=release)


def enqueue_scoring(submission: Submission, release: Release) -> None:
    enqueue(Job.Kind.SCORE, shards=_shard_count(release), submission=submission, release=release)


def _shard_count(release: Release) -> int:
    return len(release.round.corpus.stored["shards"])


def updating(row: Any, **fields: Any) -> Commit:
    """Only the given fields: the row in hand is as old as the job."""

    def commit() -> None:
        type(row).objects.filter(pk=row.pk).update(**fields)

    return commit


def part_results(job: Job) -> list[Any]:
    return list(job.parts.order_by("shard").values_list("result", flat=True))
