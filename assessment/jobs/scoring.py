"""The jobs that score a submission against a release: count each shard, then add up."""

from typing import Any

from assessment.jobs.queueing import Commit, announce_reports
from assessment.models import Release, Report, Standing, Submission
from assessment.models.loading import open_annotations, open_corpus
from assessment.policy import access
from harmonizer.pipeline import QUOTED_DOCUMENTS, Reporting
from harmonizer.plugins import DEFAULT_METRICS
from harmonizer.tables import ALL_GROUPS


def _reporting(submission: Submission, release: Release, previous: Submission | None = None) -> Reporting:
    """Only the hidden part is scored, so that a copy earns nothing, and only the public part is quoted."""
    round = submission.round
    corpus, public = open_corpus(round.corpus), round.public_documents
    return Reporting(
        open_annotations(submission.stored, corpus),
        open_annotations(release.stored, corpus),
        stop_words=round.trimmed_words,
        metrics=[*DEFAULT_METRICS, round.metric],
        scored=range(public or 0, len(corpus)),
        quoted=range(min(public or len(corpus), access.public_documents(round), QUOTED_DOCUMENTS)),
        entered=submission.entered_groups,
        previous=open_annotations(previous.stored, corpus) if previous else None,
    )


def score_shard(submission: Submission, release: Release, index: int) -> Any:
    return _reporting(submission, release).work(index)


def add_up(submission: Submission, release: Release, parts: list[Any]) -> Commit:
    round = submission.round
    earlier = round.submissions.usable().filter(team=submission.team_id, pk__lt=submission.pk)
    previous = earlier.filter(name=submission.name).first() or earlier.first()
    found: dict[str, Any] = dict(_reporting(submission, release, previous).combine(parts))
    report = Report(submission=submission, release=release, **found)
    if previous:
        report.changes["previous"] = previous.pk

    def commit() -> None:
        current = round.locked()
        report.save()
        Standing.objects.bulk_create(standings(report))
        announce_reports(current)

    return commit


def standings(report: Report) -> list[Standing]:
    run = report.submission
    return [
        Standing(
            report=report,
            round=run.round,
            release=report.release,
            submission=run,
            group=row["group"],
            **{name: row[name] for name in Standing.FIGURES} | {"f1": row["f1"] or 0},
        )
        for row in report.rows
        if row["match"] == run.round.metric and row["group"] in (ALL_GROUPS, *run.entered_groups)
    ]
