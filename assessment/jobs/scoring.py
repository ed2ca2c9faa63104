"""The jobs that score a submission against a release: count each shard, then add up."""

from typing import Any

from assessment.jobs.queueing import Commit
from assessment.jobs.reading import open_annotations, open_corpus
from assessment.models import Release, Report, Submission
from harmonizer import Score
from harmonizer.corpus import Shard
from harmonizer.evaluation.examples import examples
from harmonizer.evaluation.scores import Comparison


def _comparison(submission: Submission, release: Release) -> Comparison:
    corpus = open_corpus(submission.round.corpus)
    run, reference = open_annotations(submission.stored, corpus), open_annotations(release.stored, corpus)
    return Comparison(run, reference, submission.round.trimmed_words)


def score_shard(submission: Submission, release: Release, index: int) -> dict[str, Any]:
    comparison = _comparison(submission, release)
    shard = Shard(comparison.corpus, index)
    counts = [vars(score) for score in comparison.count(shard)]
    if index:
        return {"counts": counts}
    reference, run = comparison.tables(shard)
    # Or a gene tagger's commonest misses would all be diseases and species.
    entered = reference.in_groups(submission.stored["counts"])
    return {"counts": counts, "examples": examples(shard, entered, run)}


def add_up(submission: Submission, release: Release, parts: list[Any]) -> Commit:
    report = _comparison(submission, release).report(
        Score(**counts) for part in parts for counts in part["counts"]
    )
    return Report(
        submission=submission,
        release=release,
        signature=report.signature,
        scores=[score.as_dict() for score in report],
        documents=report.documents,
        documents_in_run=report.documents_in_run,
        examples=parts[0]["examples"],
    ).save
