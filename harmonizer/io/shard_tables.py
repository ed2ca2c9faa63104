"""The span tables of a file that is being read."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from harmonizer.core.corpus import Corpus
from harmonizer.core.intervals import depth
from harmonizer.core.problems import Problem, ProblemLog
from harmonizer.core.spans import Spans
from harmonizer.core.trimming import as_trimmed
from harmonizer.io.scratch import Spill

# With this cap, the number of overlapping pairs grows only linearly with the number of spans.
MAX_OVERLAP = 64
Lines = Mapping[int, int | None]
"""The line on which each document starts, by its number."""


@dataclass
class _Table:
    """The keys of a shard's merged spans and of the batches that wait, with their numbers of spans."""

    merged: Any = None
    counts: dict[str, int] = field(default_factory=dict)
    waiting: list[Any] = field(default_factory=list)
    waiting_spans: int = 0


class ShardTables:
    """Takes a shard's spans in any number of batches, and keeps them in the `spill`."""

    def __init__(self, corpus: Corpus, spill: Spill, trimmed_by: Collection[str] = ()) -> None:
        """`trimmed_by` are the stop words that every batch comes without."""
        self._trimmed_by = trimmed_by
        self._corpus, self._spill, self._tables = corpus, spill, dict[int, _Table]()

    def add(self, index: int, spans: Spans, lines: Lines, log: ProblemLog) -> None:
        table = self._tables.setdefault(index, _Table())
        table.waiting_spans += len(spans)
        # Each merge goes over the whole table. If a shard comes in many batches, merging only when it has
        # doubled keeps the total work linear.
        if table.waiting_spans >= sum(table.counts.values()):
            self._merge(index, [(spans, lines)], log)
        else:
            table.waiting.append(self._spill.put((spans, lines)))

    def finish(self, log: ProblemLog) -> None:
        for index, table in self._tables.items():
            if table.waiting:
                self._merge(index, [], log)

    def _merge(self, index: int, latest: list[tuple[Spans, Lines]], log: ProblemLog) -> None:
        batches = [*map(self._spill.get, self._tables[index].waiting), *latest]
        merged = Spans.stacked([self.table(index), *(spans for spans, _ in batches)]).merged()
        self._tables[index] = _Table(self._spill.put(merged), merged.count_by_group())
        for row in np.flatnonzero(depth(merged.intervals) > MAX_OVERLAP)[:1]:
            number, group = int(merged.document[row]), merged.groups[merged.group[row]]
            line = next((lines[number] for _, lines in batches if number in lines), None)
            message = f"More than {MAX_OVERLAP} {group} spans overlap at character {merged.start[row]}."
            log.error(Problem("too-many-overlaps", message, line, self._corpus.id_of(number)))
            log.raise_errors()

    @property
    def indices(self) -> list[int]:
        """Those of the shards that the file has documents in."""
        return sorted(self._tables)

    @property
    def counts(self) -> Counter[str]:
        return sum((Counter(table.counts) for table in self._tables.values()), Counter[str]())

    def table(self, index: int) -> Spans:
        key = self._tables.get(index, _Table()).merged
        spans: Spans = Spans.stacked([]) if key is None else self._spill.get(key)
        return as_trimmed(spans, self._trimmed_by)
