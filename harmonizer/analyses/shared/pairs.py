"""The agreement of every run with every other."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import permutations
from typing import Any

from harmonizer.core.annotations import Annotations
from harmonizer.core.corpus import Shard
from harmonizer.core.records import CountsRecord
from harmonizer.core.spans import Spans
from harmonizer.metrics.shared.scores import ALL_GROUPS, Matched, Score, added, ratio, totals

BOUNDARIES = "boundaries"
EDGE_MATCHES = ("exact", "nested")


def with_share(score: Score) -> dict[str, Any]:
    """`covered_share` is the percentage of the CALBC paper's tables."""
    return {**score.as_dict(), "covered_share": ratio(score.covered, score.reference)}


def too_few(layers: Mapping[str, Annotations]) -> tuple[str, ...]:
    return ("There is only one run, so there are no pairs.",) if len(layers) < 2 else ()


class Pairs:
    def __init__(self) -> None:
        self._counts = defaultdict[tuple[str, str], list[Score]](list)

    def add(self, shard: Shard, layers: Mapping[str, Annotations], tables: Mapping[str, Spans]) -> None:
        """Each pair is compared in the documents that both saw."""
        seen = {name: layer.seen[shard.numbers] for name, layer in layers.items()}
        for chosen in (tables, {name: table.ungrouped(BOUNDARIES) for name, table in tables.items()}):
            for one, other in permutations(chosen, 2):
                both, counts = seen[one] & seen[other], []
                if both.any():
                    first, second = (
                        t.where(both[t.document - shard.first]) for t in (chosen[one], chosen[other])
                    )
                    counts = Matched(shard, first, second, EDGE_MATCHES).scores()
                self.add_counts(one, other, counts)

    def add_counts(self, one: str, other: str, counts: Iterable[Score]) -> None:
        self._counts[one, other] = added(self._counts[one, other], counts)

    def as_json(self) -> list[tuple[str, str, list[CountsRecord]]]:
        return [(*names, [s.counts() for s in sums]) for names, sums in self._counts.items()]

    def scores(self, groups: Collection[str]) -> Iterator[tuple[dict[str, str], Score]]:
        for (one, other), sums in self._counts.items():
            boundaries = [s for s in totals(sums, [BOUNDARIES], EDGE_MATCHES) if s.group != ALL_GROUPS]
            for score in (*totals(sums, groups, EDGE_MATCHES), *boundaries):
                yield {"reference_run": one, "evaluated_run": other}, score
