"""The jobs that build a silver standard: train if the method needs it, build each shard, assemble."""

from collections import Counter
from dataclasses import replace
from typing import Any

import harmonizer
from assessment import store
from assessment.jobs.editions import write_editions
from assessment.jobs.queueing import (
    Commit,
    enqueue_build,
    enqueue_missing_editions,
    enqueue_missing_scores,
    updating,
)
from assessment.jobs.reading import ACCEPTED, read_for
from assessment.loading import open_annotations, open_corpus
from assessment.models import Gold, Release, Submission
from harmonizer import stored
from harmonizer.annotations import count_spans
from harmonizer.corpus import Shard
from harmonizer.evaluation.examples import amended
from harmonizer.methods.harmonization import Harmonization


def _runs(release: Release, corpus: harmonizer.Corpus) -> list[harmonizer.Run]:
    uploads = Submission.objects.only("stored").in_bulk([run["submission"] for run in release.runs])
    return [
        harmonizer.Run(
            run["team"],
            run["name"],
            open_annotations(uploads[run["submission"]].stored, corpus),
            trained_on_silver=run.get("trained_on_silver", False),
        )
        for run in release.runs
    ]


def _harmonization(release: Release) -> Harmonization:
    method: harmonizer.Totum | harmonizer.Consensus
    if release.model_sha256:
        with store.as_path(release.model_sha256) as path:
            method = harmonizer.Totum.load(path)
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
    return _finish(release, silver)


def apply_corrections(release: Release) -> Commit:
    """The documents in the organisers' file take the place of those in the version that it corrects."""
    earlier = release.round.releases.get(version=release.options["version"])
    corrections, receipt = read_for(release.round, release.options["sha256"])
    if lost := [problem for problem in receipt.warnings if problem.code in receipt.left_out]:
        raise harmonizer.InputError(lost)
    old = open_annotations(earlier.stored, corrections.corpus)
    with store.staged() as files:
        shards = range(old.corpus.shard_count)
        digests = [stored.save_spans(amended(old, corrections, index), files) for index in shards]
    counts = count_spans(stored.StoredTables(digests, store.Files()))
    edit = {"version": earlier.version, "sha256": corrections.digest, "documents": receipt.documents}
    manifest = earlier.manifest | {"spans": counts, "edits": [*earlier.manifest.get("edits", ()), edit]}
    annotations = open_annotations(earlier.stored | {"shards": digests, "counts": counts}, old.corpus)
    return _finish(release, harmonizer.SilverStandard(annotations, manifest))


def _finish(release: Release, silver: harmonizer.SilverStandard) -> Commit:
    with store.scratch() as folder:
        harmonizer.write(silver.annotations, folder / "silver.xml.gz")
        download = store.keep(folder / "silver.xml.gz")
    # Known by its file's digest, a release signs a report as a downloaded copy would.
    annotations = replace(silver.annotations, digest=download.sha256)
    with store.staged() as files:
        record = stored.save_annotations(annotations, files)
    built = {
        "state": Release.State.BUILT,
        "stored": record,
        "manifest": {**silver.manifest, **download._asdict()},
        "gold_scores": _gold_scores(release, annotations),
        **download._asdict(),
    }
    # Here and not in a later job, so that a release is never listed without its downloads.
    vars(release).update(built)
    save_editions = write_editions(release)

    def commit() -> None:
        round = release.round.locked()
        updating(release, **built)()
        save_editions()
        enqueue_missing_editions(round.corpus)
        enqueue_missing_scores(round)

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
