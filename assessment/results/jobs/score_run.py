"""The jobs that score a submission against a release: count each shard, then add up."""

from collections.abc import Iterable, Sequence
from typing import Any

from assessment.jobs.queueing import Commit, shards_of, updating
from assessment.models import Job, Release, Report, Standing, Submission
from assessment.models.loading import open_annotations, open_corpus
from assessment.results import copies
from assessment.results.jobs.compare_with_best import enqueue_rank_test
from assessment.rounds.follow_up import announce_reports
from assessment.visibility import access
from assessment.visibility.gold import open_reference
from harmonizer.metrics.shared.metric import DEFAULT_METRICS
from harmonizer.metrics.shared.scores import ALL_GROUPS
from harmonizer.pipeline.report import QUOTED_DOCUMENTS, Reporting

_MOST_RUNS_AT_ONCE = 16


def _reporting(submission: Submission, release: Release, previous: Submission | None = None) -> Reporting:
    """Only a silver standard's public part is quoted. Gold has its own rule for who sees examples."""
    round = submission.round
    corpus = open_corpus(round.corpus)
    public = min(round.public_documents or len(corpus), access.public_documents(round), QUOTED_DOCUMENTS)
    return Reporting(
        open_annotations(submission.stored, corpus, release.equivalents),
        open_reference(release, corpus),
        stop_words=round.trimmed_words,
        metrics=[*DEFAULT_METRICS, *round.metrics],
        scored=round.scored_documents(release),
        quoted=None if release.is_gold else range(public),
        entered=submission.entered_groups,
        previous=open_annotations(previous.stored, corpus) if previous else None,
    )


def companions(job: Job) -> list[int]:
    """The waiting parts that score other runs on the same shards. Together they load those only once.

    A part that has met a fault stays alone, so that one bad run cannot keep the others from their reports.
    """
    if job.kind != Job.Kind.SCORE or job.shard is None or not job.in_bulk or job.error or not job.submission:
        return []
    round = job.submission.round
    alike = Job.objects.filter(
        kind=job.kind, release=job.release_id, shard=job.shard, submission__round=round
    )
    waiting = alike.filter(state=Job.State.QUEUED, in_bulk=True, error="")[: _MOST_RUNS_AT_ONCE - 1]
    shards = shards_of(job, round.corpus)
    return [other.pk for other in waiting if shards_of(other, round.corpus) == shards]


def score_parts(parts: Sequence[Job], release: Release) -> list[Commit]:
    runs = [part.submission for part in parts if part.submission]
    reports = [_reporting(run, release) for run in runs]
    results = Reporting.work_together(reports, shards_of(parts[0], runs[0].round.corpus))
    return [updating(part, result=result) for part, result in zip(parts, results, strict=True)]


def add_up(submission: Submission, release: Release, parts: Iterable[Any]) -> Commit:
    round = submission.round
    earlier = round.submissions.usable().filter(team=submission.team_id, pk__lt=submission.pk)
    previous = earlier.filter(name=submission.name).first() or earlier.first()
    found: dict[str, Any] = dict(_reporting(submission, release, previous).combine(parts))
    report = Report(submission=submission, release=release, **found)
    if previous:
        report.changes["previous"] = previous.pk
    is_copy = copies.is_copy(report)

    def commit() -> None:
        current = round.locked()
        report.save()
        if is_copy:
            Submission.objects.filter(pk=submission.pk, is_copy=None).update(is_copy=True)
        Standing.objects.bulk_create(standings(report))
        announce_reports(current)
        enqueue_rank_test(current, release)

    return commit


def standings(report: Report) -> list[Standing]:
    run = report.submission
    f1 = {(row["group"], row["match"]): row["f1"] for row in report.scores}
    # Against gold, a missing precision would tell that the run has no span in a scored document.
    never_empty = ("precision", "recall", "f1") if report.release.is_gold else ("f1",)
    return [
        Standing(
            report=report,
            round=run.round,
            release=report.release,
            submission=run,
            group=row["group"],
            others={metric: f1.get((row["group"], metric)) or 0.0 for metric in run.round.metrics[1:]},
            **{name: row[name] for name in Standing.FIGURES} | {name: row[name] or 0 for name in never_empty},
        )
        for row in report.rows
        if row["match"] == run.round.metric and row["group"] in (ALL_GROUPS, *run.entered_groups)
    ]
