"""Adding jobs. This only writes rows; `tasks.dispatch` tells the workers after the commit.

The `enqueue_missing_…` functions add only what is lacking. Their caller holds the round's lock.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet

from assessment.jobs.heartbeat import overdue_before
from assessment.models import Corpus, Job, Release, Review, Round, Submission, Worker
from harmonizer.pipeline.validate import parts_for

Commit = Callable[[], None]
"""A job's changes to the database, made in the transaction that marks it done."""


def enqueue(kind: Job.Kind, *, shards: int = 0, **subjects: Any) -> None:
    job = Job.objects.create(kind=kind, state=Job.State.WAITING if shards else Job.State.QUEUED, **subjects)
    # Each part opens records that list every shard. With a part for each shard, that work would grow with the
    # square of the corpus, so a larger corpus has both more parts and longer ones.
    parts = math.ceil(shards / max(math.isqrt(shards) // 2, 1))
    Job.objects.bulk_create(Job(kind=kind, parent=job, shard=part, **subjects) for part in range(parts))


def shards_of(part: Job, corpus: Corpus) -> range:
    """A job's parts share the shards evenly, and in order."""
    shards, number = len(corpus.stored["shards"]), part.shard or 0
    parts = Job.objects.filter(parent=part.parent_id).count()
    return range(shards * number // parts, shards * (number + 1) // parts)


def enqueue_once(kind: Job.Kind, review: Review) -> None:
    """A job that is under way looks for newer work when it ends, and one that failed waits for a retry."""
    if not review.jobs.filter(kind=kind).exclude(state=Job.State.DONE).exists():
        review.jobs.filter(kind=kind).delete()
        enqueue(kind, review=review)


def jobs_of(round: Round) -> QuerySet[Job]:
    """With the job that loads its corpus, which other rounds may share."""
    own = (
        Q(submission__round=round) | Q(gold__round=round) | Q(release__round=round) | Q(analysis__round=round)
    )
    return Job.objects.filter(
        own | Q(announcement__round=round) | Q(review__round=round) | Q(corpus=round.corpus_id)
    )


def enqueue_build(release: Release) -> None:
    enqueue(Job.Kind.BUILD, shards=len(release.round.corpus.stored["shards"]), release=release)


def enqueue_validation(submission: Submission) -> None:
    """A large file gets a part for each worker that is alive."""
    workers = Worker.objects.filter(role=Worker.SHORT, seen_at__gte=overdue_before())
    parts = parts_for(submission.size, workers.count())
    enqueue(Job.Kind.VALIDATE, shards=parts if parts > 1 else 0, submission=submission)


def update(row: Any, **fields: Any) -> None:
    """Only the given fields: the row in hand is as old as the job."""
    type(row)._base_manager.filter(pk=row.pk).update(**fields)


def updating(row: Any, **fields: Any) -> Commit:
    """The commit of a job that changes nothing else."""
    return partial(update, row, **fields)


def part_results(job: Job) -> Iterator[Any]:
    """One at a time, since those of a big corpus are large."""
    for part in list(job.parts.order_by("shard").values_list("pk", flat=True)):
        yield Job.objects.values_list("result", flat=True).get(pk=part)
