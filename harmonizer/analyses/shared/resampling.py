"""Bootstrap intervals for F, by resampling documents.

Documents with the same counts are interchangeable, so a resample is one multinomial draw over the distinct
counts. That takes as long for a million documents as for a thousand, and the tallies add up over shards.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from harmonizer.analyses.shared.result import Analysis, Rows, signed
from harmonizer.core.annotations import Annotations
from harmonizer.core.arrays import Floats, Ints, ints, kinds_of_rows
from harmonizer.core.corpus import Progress, Shard, no_progress
from harmonizer.core.problems import refusal
from harmonizer.core.spans import Spans
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.metrics.shared.overlaps import MATCHES, Overlaps
from harmonizer.metrics.shared.scores import ALL_GROUPS, Comparison, ratio

LEVEL, RESAMPLES = 0.95, 2000
_MOST_RESAMPLES = 1_000_000
_BATCH = 250
_ENOUGH_DOCUMENTS = 20

Tally = tuple[str, str, Sequence[int], int]
"""A group, a match, each run's (reference + submitted, agreement), and the documents that have those."""


@dataclass(frozen=True)
class Resampling:
    level: float = LEVEL
    resamples: int = RESAMPLES
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.level < 1:
            raise refusal("bad-setting", "The level must lie between 0 and 1, as 0.95 does.")
        if not 100 <= self.resamples <= _MOST_RESAMPLES:
            raise refusal("bad-setting", f"Take between 100 and {_MOST_RESAMPLES:,} resamples.")
        if self.seed < 0:
            raise refusal("bad-setting", "The seed cannot be negative.")

    def batches(self) -> Iterator[tuple[np.random.Generator, int]]:
        """Every figure starts from the seed, so that it does not depend on which others are asked for."""
        generator = np.random.default_rng(self.seed)
        for done in range(0, self.resamples, _BATCH):
            yield generator, min(_BATCH, self.resamples - done)

    def sums(self, counts: Ints, documents: Ints) -> Floats:
        """The sum of the counts in each resample of the documents."""
        total = documents.sum()
        draws = (rng.multinomial(total, documents / total, size) for rng, size in self.batches())
        return np.concatenate([draw @ counts.astype(np.float64) for draw in draws])

    def bounds(self, values: Floats, counts: Ints, documents: Ints) -> dict[str, float | None]:
        """The ends of the interval of the resampled `values`, or None where resampling tells nothing."""
        values, informative = values[np.isfinite(values)], _documents_with_spans(counts, documents)
        if informative < 2 or not len(values):
            return {"low": None, "high": None}
        low, high = np.quantile(values, [(1 - self.level) / 2, (1 + self.level) / 2]).tolist()
        # A few documents that happen to score alike would make the figure look certain.
        if math.isclose(low, high, abs_tol=1e-12) and informative < _ENOUGH_DOCUMENTS:
            return {"low": None, "high": None}
        return {"low": low, "high": high}


def _documents_with_spans(counts: Ints, documents: Ints) -> int:
    return int(documents[counts.any(axis=1)].sum())


def interval(
    run: Annotations,
    reference: Annotations,
    *,
    level: float = LEVEL,
    resamples: int = RESAMPLES,
    seed: int = 0,
    stop_words: Collection[str] = STOP_WORDS,
    whole_corpus: bool = False,
    progress: Progress = no_progress,
) -> Analysis:
    """The run's F for each group and match, with its percentile interval over resampled documents."""
    resampling, comparison = (
        Resampling(level, resamples, seed),
        Comparison(run, reference, stop_words, whole_corpus),
    )
    tallies = [tally for shard in comparison.shards(progress) for tally in count_documents(shard, comparison)]
    rows = intervals(tallies, resampling)
    signature = signed([run, reference], stop_words, whole_corpus=whole_corpus, **vars(resampling))
    return Analysis("interval", signature, {"intervals": rows}, few_documents(tallies))


def few_documents(tallies: Iterable[Tally]) -> tuple[str, ...]:
    """A note for each group that too few documents have spans of."""
    found = {group: _documents_with_spans(*tally) for group, _, *tally in summed(tallies)}
    return tuple(
        f"{documents} scored document(s) have {'spans' if group == ALL_GROUPS else f'{group} spans'}: "
        "too few to resample well."
        for group, documents in found.items()
        if documents < _ENOUGH_DOCUMENTS
    )


def count_documents(shard: Shard, *comparisons: Comparison) -> list[Tally]:
    """One shard's tallies, for runs that are compared with one reference. They survive JSON."""
    groups, scored = comparisons[0].groups, comparisons[0].scored[shard.numbers]

    def by_document(spans: Spans, rows: Ints | slice = slice(None)) -> Ints:
        group = ints(groups.index(name) if name in groups else 0 for name in spans.groups)[spans.group[rows]]
        cell = (spans.document[rows] - shard.first) * len(groups) + group
        table = np.bincount(cell, minlength=len(scored) * len(groups)).reshape(len(scored), len(groups))[
            scored
        ]
        return np.column_stack([table, table.sum(axis=1)])

    columns = defaultdict[str, list[Ints]](list)
    for comparison in comparisons:
        reference, run = comparison.tables(shard)
        overlaps, size = Overlaps(shard, reference, run), by_document(reference) + by_document(run)
        for match in comparison.matches:
            columns[match] += [size, by_document(reference, overlaps.agreeing(match)[0])]
    tallies: list[Tally] = []
    for match, tables in columns.items():
        for group, counts in zip([*groups, ALL_GROUPS], np.array(tables).transpose(2, 0, 1), strict=True):
            _, first, documents = np.unique(kinds_of_rows(*counts), return_index=True, return_counts=True)
            distinct = zip(counts.T[first].tolist(), documents.tolist(), strict=True)
            tallies += [(group, match, *row) for row in distinct]
    return tallies


def summed(tallies: Iterable[Tally]) -> Iterator[tuple[str, str, Ints, Ints]]:
    """For each group and match, in the order of a report: the distinct counts, and their documents."""
    sums = defaultdict[tuple[str, str], Counter[tuple[int, ...]]](Counter)
    for group, match, counts, documents in tallies:
        sums[group, match][tuple(counts)] += documents
    for key in sorted(sums, key=lambda key: (key[0] == ALL_GROUPS, key[0], MATCHES.index(key[1]))):
        distinct = sorted(sums[key])
        yield *key, np.array(distinct), ints(map(sums[key].__getitem__, distinct))


def f1_of(size: Floats, agreement: Floats) -> Floats:
    """NaN where there are no spans."""
    return np.asarray(2 * agreement / np.where(size > 0, size, np.nan))


def intervals(tallies: Iterable[Tally], resampling: Resampling | None = None) -> Rows:
    resampling, rows = resampling or Resampling(), []
    for group, match, counts, documents in summed(tallies):
        size, agreement = (documents @ counts).tolist()
        bounds = resampling.bounds(f1_of(*resampling.sums(counts, documents).T), counts, documents)
        rows.append({"group": group, "match": match, "f1": ratio(2 * agreement, size), **bounds})
    return rows
