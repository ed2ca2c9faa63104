"""Scoring many runs or releases against several gold corpora."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain

from harmonizer.analyses.shared.analyser import SCORE_COLUMNS, Layout
from harmonizer.analyses.shared.result import Rows
from harmonizer.core.annotations import Annotations
from harmonizer.core.corpus import Progress, no_progress
from harmonizer.metrics.shared.scores import Comparison, Report, Score, reports_of, totals

MERGED = "merged"

Golds = Mapping[str, Annotations] | Sequence[Annotations]

ON_GOLD = (
    Layout("scores", "F on gold", "name", "f1", "gold group", "match", chart="bars", charted="f1"),
    Layout("scores", "Counts on gold", "name", SCORE_COLUMNS, "gold group match"),
)


def named_gold(gold: Golds) -> dict[str, Annotations]:
    if not isinstance(gold, Mapping):
        return {f"gold {number}": layer for number, layer in enumerate(gold, start=1)}
    # The summed counts are called `merged`, so a gold corpus of that name is renamed.
    other = MERGED
    while other in gold:
        other += " gold"
    return {other if name == MERGED else name: layer for name, layer in gold.items()}


def reports(
    layers: Mapping[str, Annotations],
    reference: Annotations,
    stop_words: Collection[str],
    progress: Progress = no_progress,
) -> dict[str, Report]:
    """What `score` gives for each layer, with each shard loaded and tokenised once."""
    return reports_of(
        {name: Comparison(layer, reference, stop_words) for name, layer in layers.items()}, progress
    )


def scores_on_gold(
    layers: Mapping[str, Annotations],
    gold: Mapping[str, Annotations],
    stop_words: Collection[str],
    progress: Progress = no_progress,
) -> Rows:
    scored: dict[str, Mapping[str, Iterable[Score]]] = {
        name: reports(layers, truth, stop_words, progress) for name, truth in gold.items()
    }
    if len(gold) > 1:
        groups = {group for truth in gold.values() for group in truth.counts}
        merged = {name: totals(chain(*(scored[g][name] for g in gold)), groups) for name in layers}
        scored = {MERGED: merged, **scored}
    return [
        {"gold": gold_name, "name": name, **score.as_dict()}
        for gold_name, by_layer in scored.items()
        for name, scores in by_layer.items()
        for score in scores
    ]
