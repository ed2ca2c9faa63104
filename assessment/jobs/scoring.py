"""The jobs that score a submission against a release: count each shard, then add up."""

from typing import Any

import harmonizer
from assessment import access
from assessment.jobs.queueing import Commit, announce_reports
from assessment.loading import open_annotations, open_corpus
from assessment.models import Release, Report, Round, Standing, Submission
from harmonizer import Annotations, Score
from harmonizer.analysis.concepts import concept_totals, count_concepts
from harmonizer.analysis.intervals import count_documents, intervals
from harmonizer.corpus import Shard
from harmonizer.evaluation.errors import count_errors, error_totals
from harmonizer.evaluation.examples import examples, mask_of, within
from harmonizer.evaluation.scores import ALL_GROUPS, Comparison
from harmonizer.excerpts import Excerpt

_QUOTED_DOCUMENTS = 2000
_QUOTED_CHANGES = 5


def _layers(submission: Submission, release: Release) -> tuple[Annotations, Annotations]:
    corpus = open_corpus(submission.round.corpus)
    return open_annotations(submission.stored, corpus), open_annotations(release.stored, corpus)


def _scored_part(round: Round, reference: Annotations) -> Annotations:
    """The hidden part if there is one, so that copying the public part earns nothing."""
    return within(reference, range(round.public_documents or 0, round.corpus.documents))


def score_shard(submission: Submission, release: Release, index: int) -> dict[str, Any]:
    run, reference = _layers(submission, release)
    comparison = Comparison(run, _scored_part(submission.round, reference), submission.round.trimmed_words)
    shard = Shard(comparison.corpus, index)
    if not comparison.scored[shard.numbers].any():
        return {}
    return {
        "counts": [vars(score) for score in comparison.count(shard)],
        "tallies": count_documents(shard, comparison),
        "concepts": [vars(score) for score in count_concepts(shard, comparison)],
        "errors": count_errors(*comparison.tables(shard)),
    }


def add_up(submission: Submission, release: Release, parts: list[Any]) -> Commit:
    def gathered(name: str) -> list[Any]:
        return [row for part in parts for row in part.get(name, ())]

    round, (run, whole) = submission.round, _layers(submission, release)
    reference, stop_words = _scored_part(round, whole), round.trimmed_words
    comparison, sample = Comparison(run, reference, stop_words), _public_sample(round, run.corpus)
    totals = comparison.report(Score(**counts) for counts in gathered("counts"))
    report = Report(
        submission=submission,
        release=release,
        signature=totals.signature,
        scores=[score.as_dict() for score in totals],
        intervals=intervals(gathered("tallies")),
        errors=error_totals(gathered("errors"), comparison.groups),
        concepts=concept_totals([Score(**counts) for counts in gathered("concepts")]),
        documents=totals.documents,
        documents_in_run=totals.documents_in_run,
        examples=examples(
            Comparison(sample.of(run), sample.of(whole), stop_words), submission.entered_groups
        ),
        changes=_changes(submission, sample, run, whole),
    )

    def commit() -> None:
        current = round.locked()
        report.save()
        Standing.objects.bulk_create(standings(report))
        announce_reports(current)

    return commit


def _public_sample(round: Round, corpus: harmonizer.Corpus) -> Excerpt:
    """The documents that a report may quote."""
    size = min(round.public_documents or len(corpus), access.public_documents(round), _QUOTED_DOCUMENTS)
    return Excerpt(corpus, mask_of(corpus, range(size)))


def _changes(submission: Submission, sample: Excerpt, run: Annotations, whole: Annotations) -> dict[str, Any]:
    earlier = submission.round.submissions.usable().filter(team=submission.team_id, pk__lt=submission.pk)
    if (previous := earlier.filter(name=submission.name).first() or earlier.first()) is None:
        return {}
    found = harmonizer.diff(
        sample.of(open_annotations(previous.stored, run.corpus)),
        sample.of(run),
        gold=sample.of(whole),
        top=_QUOTED_CHANGES,
        stop_words=submission.round.trimmed_words,
    )
    return {"previous": previous.pk, "counts": found["changes"], "examples": found["examples"]}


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
