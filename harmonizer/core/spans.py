"""The span table that goes in and out of every step."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np

from harmonizer.core.arrays import (
    Floats,
    Ints,
    Mask,
    distinct_rows,
    ints,
    joined,
    kinds_of_rows,
    largest_at,
)
from harmonizer.core.concepts import identity
from harmonizer.core.intervals import Intervals
from harmonizer.core.links import Links

OFFSET_BITS = 24
GROUP_BITS = 8
MAX_DOCUMENT_LENGTH = 2**OFFSET_BITS - 1
MAX_GROUPS = 2**GROUP_BITS


@dataclass(frozen=True, eq=False)
class Spans:
    """Columns of spans. `document` is a position in the corpus; `group` indexes the sorted `groups`.

    Between steps a table is `merged`: sorted by document, group, start and end, with no repeats.
    `confidence` is None if no span has one, and holds NaN for each span that has none.
    """

    document: Ints
    group: Ints
    start: Ints
    end: Ints
    groups: tuple[str, ...]
    concepts: Links = field(default_factory=Links)
    teams: Links = field(default_factory=Links)
    confidence: Floats | None = None

    def __len__(self) -> int:
        return len(self.document)

    @staticmethod
    def stacked(tables: Sequence["Spans"]) -> "Spans":
        """The tables end to end, neither sorted nor merged."""
        tables = with_common_groups(tables)
        first_rows = list(accumulate(map(len, tables), initial=0))[:-1]
        return Spans(
            document=joined(table.document for table in tables),
            group=joined(table.group for table in tables),
            start=joined(table.start for table in tables),
            end=joined(table.end for table in tables),
            groups=tables[0].groups if tables else (),
            concepts=Links.stacked([table.concepts for table in tables], first_rows),
            teams=Links.stacked([table.teams for table in tables], first_rows),
            confidence=np.concatenate([table.confidences for table in tables])
            if any(table.confidence is not None for table in tables)
            else None,
        )

    def take(self, rows: Ints) -> "Spans":
        document, group, start, end = (column[rows] for column in self.columns)
        concepts, teams = self.concepts.of_rows(rows), self.teams.of_rows(rows)
        confidence = None if self.confidence is None else self.confidence[rows]
        return Spans(document, group, start, end, self.groups, concepts, teams, confidence)

    def where(self, keep: Mask) -> "Spans":
        return self if keep.all() else self.take(np.flatnonzero(keep))

    def bare(self) -> "Spans":
        """Only the places and groups, which is all that matching needs."""
        return replace(self, concepts=Links(), teams=Links(), confidence=None)

    def merged(self) -> "Spans":
        firsts, into = distinct_rows(*self.columns)
        document, group, start, end = (column[firsts].astype(np.int32) for column in self.columns)
        concepts, teams = self.concepts.moved(into).pooled(identity), self.teams.moved(into).pooled()
        confidence = (
            None if self.confidence is None else largest_at(into, self.confidence, len(firsts), empty=np.nan)
        )
        return Spans(document, group, start, end, self.groups, concepts, teams, confidence)

    @property
    def is_merged(self) -> bool:
        start, end = map(np.diff, self.intervals)
        return bool(((start > 0) | ((start == 0) & (end > 0))).all())

    def ungrouped(self, name: str) -> "Spans":
        """The distinct boundaries, as spans of one group."""
        return replace(self.bare(), group=np.zeros_like(self.group), groups=(name,)).merged()

    def is_in_groups(self, names: Iterable[str]) -> Mask:
        wanted = set(names)
        return np.array([name in wanted for name in self.groups], dtype=bool)[self.group]

    def in_groups(self, names: Iterable[str]) -> "Spans":
        return self.where(self.is_in_groups(names))

    def count_by_group(self, rows: Ints | None = None) -> dict[str, int]:
        """The groups that have spans, among `rows` if given, and how many."""
        counts = np.bincount(self.group if rows is None else self.group[rows], minlength=len(self.groups))
        return {name: count for name, count in zip(self.groups, counts.tolist(), strict=True) if count}

    @property
    def confidences(self) -> Floats:
        return np.full(len(self), np.nan) if self.confidence is None else self.confidence

    @property
    def columns(self) -> tuple[Ints, Ints, Ints, Ints]:
        return self.document, self.group, self.start, self.end

    @property
    def intervals(self) -> Intervals:
        """The spans on one axis, on which different documents and groups never meet."""
        origin = (self.document.astype(np.int64) << GROUP_BITS | self.group) << OFFSET_BITS
        return Intervals(origin + self.start, origin + self.end)


def with_common_groups(tables: Sequence[Spans]) -> list[Spans]:
    """The same tables with one numbering of groups. Names stay sorted, so rows stay in order."""
    groups = tuple(sorted({name for table in tables for name in table.groups}))
    return [
        table
        if table.groups == groups
        else replace(table, group=ints(map(groups.index, table.groups))[table.group], groups=groups)
        for table in tables
    ]


def contained_rows(spans: Spans, others: Spans) -> Mask:
    """Which of `spans` are also among `others`."""
    kind = kinds_of_rows(*Spans.stacked([spans.bare(), others.bare()]).columns)
    return np.bincount(kind[len(spans) :], minlength=len(kind))[kind[: len(spans)]] > 0
