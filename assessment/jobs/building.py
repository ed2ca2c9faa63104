"""The jobs that build a silver standard: train if the method needs it, build each shard, assemble."""

from collections import Counter
from dataclasses import replace
from typing import Any

import harmonizer
from assessment import store
from assessment.jobs.queueing import Commit, enqueue_build, enqueue_scoring, updating
from assessment.jobs.reading import ACCEPTED, file_to_read, open_annotations, open_corpus
from assessment.models import Gold, Release, Submission
from harmonizer import stored
from harmonizer.corpus import Shard
from harmonizer.methods.harmonization import Harmonization


def _runs(release: Release, corpus: harmonizer.Corpus) -> list[harmonizer.Run]:
    uploads = Submission.objects.only("stored").in_bulk([run["submission"] for run in release.runs])
    return [
        harmonizer.Run(run["team"], run["name"], open_annotations(uploads[run["submission"]].stored, corpus))
        for run in release.runs
    ]


def _harmonization(release: Release) -> Harmonization:
    method: harmonizer.Totum | harmonizer.Consensus
    if release.model_sha256:
        method = harmonizer.Totum.load(file_to_read(release.model_sha256))
    else:
        method = harmonizer.Consensus(**release.options)
    return Harmonization(
        _runs(release, open_corpus(release.round.corpus)), method, release.round.trimmed_words
    )


def train(release: Release) -> Commit:
    corpus = open_corpus(release.round.corpus)
    gold = [open_annotations(record, corpus) for record in release.training_gold]
    model = harmonizer.train(
        _runs(release, corpus), gold, method=release.method, stop_words=release.round.trimmed_words
    )
    with store.scratch() as folder:
        model.save(folder / "model.json")
        digest = store.keep(folder / "model.json").sha256

    def commit() -> None:
        updating(release, model_sha256=digest)()
        enqueue_build(release)

    return commit


def build_shard(release: Release, index: int) -> dict[str, Any]:
    job = _harmonization(release)
    spans, losses = job.apply(Shard(job.corpus, index))
    with store.staged() as files:
        return {"spans": stored.save_spans(spans, files), "losses": losses}


def assemble(release: Release, parts: list[Any]) -> Commit:
    tables = stored.StoredTables([part["spans"] for part in parts], store.Files())
    silver = _harmonization(release).result(
        tables, sum((Counter(part["losses"]) for part in parts), Counter())
    )
    with store.scratch() as folder:
        harmonizer.write(silver.annotations, folder / "silver.xml.gz")
        download = store.keep(folder / "silver.xml.gz")
    # Known by its file's digest, a release signs a report as a downloaded copy would.
    annotations = replace(silver.annotations, digest=download.sha256)
    with store.staged() as files:
        record = stored.save_annotations(annotations, files)
    finish = updating(
        release,
        state=Release.State.BUILT,
        stored=record,
        manifest={**silver.manifest, **download._asdict()},
        gold_scores=_gold_scores(release, annotations),
        **download._asdict(),
    )

    def commit() -> None:
        round = release.round.locked()
        finish()
        for submission in round.submissions.counting():
            enqueue_scoring(submission, release)

    return commit


def _gold_scores(release: Release, silver: harmonizer.Annotations) -> list[dict[str, Any]]:
    trained_on = {
        id for record in release.training_gold for id in open_annotations(record, silver.corpus).documents
    }
    results = []
    for gold in release.round.gold.filter(role=Gold.Role.TEST, state=ACCEPTED):
        truth = open_annotations(gold.stored, silver.corpus)
        # Training gold may have been deleted, and its documents loaded as test gold, during this build.
        if trained_on.isdisjoint(truth.documents):
            report = harmonizer.score(silver, truth, stop_words=release.round.trimmed_words)
            results.append({"gold": gold.name, **report.as_dict()})
    return results
