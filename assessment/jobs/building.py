"""The jobs that build a silver standard: train if the method needs it, build each shard, assemble."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import harmonizer
from assessment import store
from assessment.jobs.editions import missing_editions, save_editions, shard_part, voters_of
from assessment.jobs.queueing import (
    Commit,
    enqueue_build,
    enqueue_missing_editions,
    enqueue_missing_scores,
    updating,
)
from assessment.jobs.reading import ACCEPTED
from assessment.loading import has_learnt_from, open_annotations, open_corpus, open_runs
from assessment.models import Gold, Release
from harmonizer import stored
from harmonizer.analysis.verdicts import nearly_empty, worse_than_a_run
from harmonizer.corpus import Progress, Shard
from harmonizer.methods.base import Method
from harmonizer.methods.harmonization import Harmonization
from harmonizer.pipeline.corrections import changes
from harmonizer.problems import quoted


def method_of(release: Release) -> Method:
    if release.model_sha256:
        with store.as_path(release.model_sha256) as path:
            model = harmonizer.load_model(path)
        return (
            model.with_min_confidence(**release.options) if isinstance(model, harmonizer.Stacked) else model
        )
    if release.method == Release.Method.WEIGHTED:
        return harmonizer.Weighted._from_settings(release.options, len(release.voting_runs))
    return harmonizer.Consensus(**release.options)


def harmonization(release: Release) -> Harmonization:
    runs = open_runs(release.runs, open_corpus(release.round.corpus))
    return Harmonization(runs, method_of(release), release.round.trimmed_words)


def train(release: Release, progress: Progress) -> Commit:
    """What the method learns from the round as a whole, once, before the shards fan out."""
    learnt: dict[str, Any] = {}
    if release.method == Release.Method.WEIGHTED:
        learnt["options"] = harmonization(release).method.settings
    else:
        corpus, words = open_corpus(release.round.corpus), release.round.trimmed_words
        runs = open_runs(release.runs, corpus)
        gold = [open_annotations(record, corpus) for record in release.training_gold]
        model = harmonizer.train(runs, gold, method=release.method, stop_words=words, progress=progress)
        with store.scratch() as folder:
            model.save(folder / "model.json")
            learnt["model_sha256"] = store.keep(folder / "model.json").sha256

    def commit() -> None:
        updating(release, **learnt)()
        enqueue_build(release)

    return commit


def build_shard(release: Release, index: int) -> dict[str, Any]:
    job = harmonization(release)
    spans, losses = job.apply(shard := Shard(job.corpus, index))
    with store.staged() as files:
        digest = stored.save_spans(spans, files)
    downloads = shard_part(shard, spans, len(job.corpus), voters_of(release))
    return {"spans": digest, "counts": spans.count_by_group(), "losses": losses, **downloads}


def assemble(release: Release, parts: list[Any]) -> Commit:
    tables = stored.StoredTables([part["spans"] for part in parts], store.Files())
    counts, losses = (sum((Counter(part[key]) for part in parts), Counter()) for key in ("counts", "losses"))
    return finish(release, harmonization(release).result(tables, counts, losses), parts)


def finish(
    release: Release,
    silver: harmonizer.SilverStandard,
    parts: Sequence[Any] = (),
    *,
    notes: Sequence[str] = (),
) -> Commit:
    # Here and not in a later job, so that a release is never listed without its downloads.
    editions = missing_editions(release, silver.annotations, parts)
    download = editions[len(silver.annotations.corpus)]["files"]["iexml"]
    # Known by its file's digest, a release signs a report as a downloaded copy would.
    annotations = replace(silver.annotations, digest=download["sha256"])
    with store.staged() as files:
        record = stored.save_annotations(annotations, files)
    runs, gold_scores = open_runs(release.voting_runs, annotations.corpus), _gold_scores(release, annotations)
    built = {
        "state": Release.State.BUILT,
        "stored": record,
        "manifest": {**silver.manifest, **download},
        "gold_scores": gold_scores,
        "warnings": [*notes, *_warnings(release, annotations, runs)],
        "changes": _changes(release, annotations),
        **download,
    }

    def commit() -> None:
        round = release.round.locked()
        updating(release, **built)()
        save_editions(release, editions)
        enqueue_missing_editions(round.corpus)
        enqueue_missing_scores(round)

    return commit


def _changes(release: Release, silver: harmonizer.Annotations) -> dict[str, Any]:
    earlier = filter(None, {release.corrects, release.published_versions.first()})
    return {str(old.pk): changes(open_annotations(old.stored, silver.corpus), silver) for old in earlier}


def _unseen_test_gold(release: Release, corpus: harmonizer.Corpus) -> dict[Gold, harmonizer.Annotations]:
    """Training gold may have been deleted, and its documents loaded as test gold, during this build."""
    tests = release.round.gold.filter(role=Gold.Role.TEST, state=ACCEPTED)
    layers = {gold: open_annotations(gold.stored, corpus) for gold in tests}
    return {gold: layer for gold, layer in layers.items() if not has_learnt_from(release, layer)}


def _gold_scores(release: Release, silver: harmonizer.Annotations) -> list[dict[str, Any]]:
    words = release.round.trimmed_words
    return [
        {"gold": gold.name, **harmonizer.score(silver, truth, stop_words=words).as_dict()}
        for gold, truth in _unseen_test_gold(release, silver.corpus).items()
    ]


def _warnings(release: Release, silver: harmonizer.Annotations, runs: list[harmonizer.Run]) -> list[str]:
    found, words = [w["reason"] for w in nearly_empty(silver.counts, runs)], release.round.trimmed_words
    for gold, truth in _unseen_test_gold(release, silver.corpus).items():
        own, others = (
            harmonizer.gold_scores(layers, [truth], stop_words=words)["scores"]
            for layers in ({"": silver}, runs)
        )
        found += [f"On {quoted(gold.name)}: {w['reason']}" for w in worse_than_a_run(own, others)]
    return found
