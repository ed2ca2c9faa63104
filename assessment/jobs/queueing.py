"""Adding jobs. This only writes rows; `tasks.dispatch` tells the workers after the commit.

The `enqueue_missing_…` functions add only what is lacking. Their caller holds the round's lock.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from assessment.jobs.heartbeat import overdue_before
from assessment.models import Corpus, Job, Overlap, Release, Review, Round, Submission, Upload, Worker
from assessment.visibility import access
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


def enqueue_missing_checks(round: Round) -> None:
    """Gold and seed runs may arrive together with their corpus, and must wait until it is loaded."""
    if round.corpus.state != Upload.State.ACCEPTED:
        return
    _enqueue_handout_check(round)
    pending = round.gold.filter(state=Upload.State.PENDING)
    if round.takes_groups_from_gold and (first := pending.first()):
        # Each file can change the groups, so they are read one at a time, and seed runs wait for the last.
        if not pending.filter(jobs__kind=Job.Kind.GOLD).exists():
            enqueue(Job.Kind.GOLD, gold=first)
        return
    if not round.groups.strip():
        return
    for gold in pending.filter(jobs=None):
        enqueue(Job.Kind.GOLD, gold=gold)
    for submission in round.submissions.filter(state=Upload.State.PENDING, jobs=None):
        enqueue_validation(submission)


def _enqueue_handout_check(round: Round) -> None:
    checks = round.corpus.jobs.filter(kind=Job.Kind.HANDOUTS, options__round=round.pk)
    is_awaited = checks.filter(state__in=(Job.State.QUEUED, Job.State.FAILED))
    if round.handouts.filter(keys_sha256="").exists() and not is_awaited.exists():
        enqueue(Job.Kind.HANDOUTS, corpus=round.corpus, options={"round": round.pk})


def enqueue_missing_scores(round: Round, only: Submission | None = None) -> None:
    """Every usable run against the reference and the gold, and those that count against each build."""
    runs = round.submissions.usable().filter(**{"pk": only.pk} if only else {}).order_by("id")
    wanted = {round.reference: runs} if round.reference else {}
    if round.gold_standard:
        wanted[round.gold_standard] = runs
    for waiting in Release.with_gold.filter(round=round, is_gold=True, published_at=None):
        wanted[waiting] = runs
    for release in round.releases.filter(state=Release.State.BUILT):
        wanted.setdefault(
            release, runs.counting().filter(**{"team__is_seed": True} if release.is_seed else {})
        )
    for release, chosen in wanted.items():
        started = release.jobs.filter(kind=Job.Kind.SCORE, parent=None).values("submission")
        for submission in chosen.exclude(pk__in=started):
            shards = len(round.corpus.stored["shards"])
            enqueue(Job.Kind.SCORE, shards=shards, submission=submission, release=release, in_bulk=not only)


def edition_sizes(corpus: Corpus) -> set[int]:
    """The whole, and each public part that a round on these documents has or will have."""
    smaller = {"corpus__digest": corpus.digest, "public_documents__lt": corpus.documents}
    own, others = (
        model.objects.filter(**smaller).values_list("public_documents") for model in (Round, Overlap)
    )
    return {corpus.documents, *(size for (size,) in (*own, *others) if size is not None)}


def enqueue_missing_editions(corpus: Corpus) -> None:
    sizes = edition_sizes(corpus)
    for release in Release.objects.filter(round__corpus__digest=corpus.digest, state=Release.State.BUILT):
        if not sizes <= set(release.editions.values_list("documents", flat=True)):
            enqueue(Job.Kind.EDITIONS, release=release)


def announce_reports(round: Round) -> None:
    """Mark the reports that their teams can now see for the first time, and tell the teams."""
    new = access.reports_for_teams().filter(submission__round=round, shown_at=None)
    if settings.SENDS_MAIL:
        for run, release in new.filter(submission__counts=True).values_list("submission", "release"):
            enqueue(Job.Kind.NOTICE, submission_id=run, release_id=release)
    new.update(shown_at=timezone.now())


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
