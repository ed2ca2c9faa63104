"""Every run against every other, and what trimming stop words does to their agreement."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import permutations
from typing import Any

from harmonizer.analyses.shared.result import Analysis, Layers, Rows, bare_table, named, signed
from harmonizer.core.annotations import Annotations, common_corpus
from harmonizer.core.corpus import Progress, Shard, no_progress
from harmonizer.core.problems import refusal
from harmonizer.core.spans import Spans
from harmonizer.core.trimming import STOP_WORDS, trim_edges
from harmonizer.metrics.shared.scores import ALL_GROUPS, Score, count_matches, ratio, totals

BOUNDARIES = "boundaries"
EDGE_MATCHES = ("exact", "nested")


def pairwise(
    layers: Layers, *, stop_words: Collection[str] = STOP_WORDS, progress: Progress = no_progress
) -> Analysis:
    """Each ordered pair of runs, one as the reference for the other, on the whole corpus.

    There are rows for each group, for `all` of them, and for the `boundaries` whatever their group.
    """
    layers, pairs = named(layers), _Pairs()
    for shard in common_corpus(list(layers.values())).shards(progress):
        pairs.add(shard, {name: bare_table(shard, layer, stop_words) for name, layer in layers.items()})
    rows = [{**names, **with_share(score)} for names, score in pairs.scores(_groups(layers))]
    return Analysis("pairwise", signed(layers.values(), stop_words), {"pairs": rows}, _too_few(layers))


def trimming_effect(
    layers: Layers, *, stop_words: Collection[str] = STOP_WORDS, progress: Progress = no_progress
) -> Analysis:
    """What trimming changes in each run, and in each pair's agreement. The runs must be untrimmed."""
    if not stop_words:
        raise refusal("bad-setting", "Trimming is turned off, so it has no effect to measure.")
    layers, before, after = named(layers), _Pairs(), _Pairs()
    counts = {name: Counter(dict.fromkeys(["before", "shortened", "dropped", "after"], 0)) for name in layers}
    for shard in common_corpus(list(layers.values())).shards(progress):
        whole, trimmed = {name: bare_table(shard, layer, ()) for name, layer in layers.items()}, {}
        for name, table in whole.items():
            spans, shortened, dropped = trim_edges(shard, table, stop_words)
            trimmed[name] = spans.merged()
            counts[name].update(
                before=len(table), shortened=shortened, dropped=dropped, after=len(trimmed[name])
            )
        before.add(shard, whole)
        after.add(shard, trimmed)
    groups = _groups(layers)
    pairs: Rows = [
        {**names, "group": old.group, "match": old.match}
        | {"agreement_before": old.agreement, "agreement_after": new.agreement}
        | {"gain": new.agreement - old.agreement, "f1_before": old.f1, "f1_after": new.f1}
        for (names, old), (_, new) in zip(before.scores(groups), after.scores(groups), strict=True)
    ]
    tables = {"runs": [{"name": name, **counts[name]} for name in layers], "pairs": pairs}
    return Analysis("trimming", signed(layers.values(), stop_words), tables, _too_few(layers))


def with_share(score: Score) -> dict[str, Any]:
    """`covered_share` is the percentage of the CALBC paper's tables."""
    return {**score.as_dict(), "covered_share": ratio(score.covered, score.reference)}


def _groups(layers: Mapping[str, Annotations]) -> set[str]:
    return {group for layer in layers.values() for group in layer.counts}


def _too_few(layers: Mapping[str, Annotations]) -> tuple[str, ...]:
    return ("There is only one run, so there are no pairs.",) * (len(layers) < 2)


class _Pairs:
    def __init__(self) -> None:
        self._counts = defaultdict[tuple[str, str], dict[tuple[str, str], Score]](dict)

    def add(self, shard: Shard, tables: Mapping[str, Spans]) -> None:
        for chosen in (tables, {name: table.ungrouped(BOUNDARIES) for name, table in tables.items()}):
            for one, other in permutations(chosen, 2):
                sums = self._counts[one, other]
                for part in count_matches(shard, chosen[one], chosen[other], EDGE_MATCHES):
                    key = part.group, part.match
                    sums[key] = part + sums.get(key, Score(*key))

    def scores(self, groups: Collection[str]) -> Iterator[tuple[dict[str, str], Score]]:
        for (one, other), sums in self._counts.items():
            boundaries = [
                s for s in totals(sums.values(), [BOUNDARIES], EDGE_MATCHES) if s.group != ALL_GROUPS
            ]
            for score in (*totals(sums.values(), groups, EDGE_MATCHES), *boundaries):
                yield {"reference_run": one, "evaluated_run": other}, score
