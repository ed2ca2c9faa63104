"""The table of the layer of mentions, which goes in and out of every step."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import final

import numpy as np

from harmonizer.core.arrays import Floats, Ints, Mask, distinct_rows, ints, joined, largest_at
from harmonizer.core.concepts import identity
from harmonizer.core.intervals import Intervals
from harmonizer.core.layers import Items
from harmonizer.core.name_lists import NameLists
from harmonizer.core.parts import Parts, PartsColumn, if_any, parts_column, ranks

OFFSET_BITS = 24
GROUP_BITS = 8
MAX_DOCUMENT_LENGTH = 2**OFFSET_BITS - 1
MAX_GROUPS = 2**GROUP_BITS


@final
@dataclass(frozen=True, eq=False)
class Spans(Items):
    """Columns of spans. `document` is a position in the corpus; `group` indexes the sorted `groups`.

    Between steps a table is `merged`: sorted by document, group, start, end and parts, with no repeats.
    `confidence` is None if no span has one, and holds NaN for each span that has none. `parts` is None if no
    span is discontinuous, and holds () for each that is not. `start` and `end` are always the outer edges.
    """

    group: Ints
    start: Ints
    end: Ints
    groups: tuple[str, ...]
    concepts: NameLists = field(default_factory=NameLists)
    teams: NameLists = field(default_factory=NameLists)
    confidence: Floats | None = None
    parts: PartsColumn | None = None
    notes: NameLists = field(default_factory=NameLists)
    # The `trim_setting` of stop words that are known to be off the edges, which saves trimming again. It is
    # no argument, so that `replace`, which may move the edges, drops it.
    trimmed_by: str = field(default="", init=False)

    def marked(self, trimmed_by: str) -> "Spans":
        spans = copy(self)
        object.__setattr__(spans, "trimmed_by", trimmed_by)
        return spans

    @classmethod
    def stacked(cls, tables: Sequence["Spans"]) -> "Spans":
        tables = with_common_groups(tables)
        first_rows = list(accumulate(map(len, tables), initial=0))[:-1]
        return Spans(
            document=joined(table.document for table in tables),
            group=joined(table.group for table in tables),
            start=joined(table.start for table in tables),
            end=joined(table.end for table in tables),
            groups=tables[0].groups if tables else (),
            concepts=NameLists.stacked([table.concepts for table in tables], first_rows),
            teams=NameLists.stacked([table.teams for table in tables], first_rows),
            notes=NameLists.stacked([table.notes for table in tables], first_rows),
            confidence=np.concatenate([table.confidences for table in tables])
            if any(table.confidence is not None for table in tables)
            else None,
            parts=np.concatenate([table._parts_column() for table in tables])
            if any(table.parts is not None for table in tables)
            else None,
        )

    def take(self, rows: Ints) -> "Spans":
        document, group, start, end = (column[rows] for column in self.columns)
        concepts, teams = self.concepts.of_rows(rows), self.teams.of_rows(rows)
        confidence = None if self.confidence is None else self.confidence[rows]
        parts = None if self.parts is None else if_any(self.parts[rows])
        notes = self.notes.of_rows(rows)
        taken = Spans(document, group, start, end, self.groups, concepts, teams, confidence, parts, notes)
        return taken.marked(self.trimmed_by)

    def bare(self) -> "Spans":
        """Only the places and groups, which is all that matching needs."""
        return Spans(*self.columns, self.groups, parts=self.parts).marked(self.trimmed_by)

    def merged(self) -> "Spans":
        firsts, into = distinct_rows(*self.keys)
        document, group, start, end = (column[firsts].astype(np.int32) for column in self.columns)
        concepts, teams = self.concepts.moved(into).pooled(identity), self.teams.moved(into).pooled()
        confidence = (
            None if self.confidence is None else largest_at(into, self.confidence, len(firsts), empty=np.nan)
        )
        parts = None if self.parts is None else self.parts[firsts]
        notes = self.notes.moved(into).pooled()
        return Spans(document, group, start, end, self.groups, concepts, teams, confidence, parts, notes)

    @property
    def is_merged(self) -> bool:
        start, end = map(np.diff, self.intervals)
        is_later = end > 0
        if self.parts is not None:
            is_later |= (end == 0) & (np.diff(ranks(self.parts)) > 0)
        return bool(((start > 0) | ((start == 0) & is_later)).all())

    def with_parts(self, by_row: Mapping[int, Parts]) -> "Spans":
        """With these rows at these places, each of one or more tidy parts. It needs to be `merged` again."""
        if not by_row:
            return self
        start, end, column = self.start.copy(), self.end.copy(), self._parts_column().copy()
        for row, parts in by_row.items():
            start[row], end[row], column[row] = parts[0][0], parts[-1][1], parts if len(parts) > 1 else ()
        return replace(self, start=start, end=end, parts=if_any(column))

    def outer_extents(self) -> "Spans":
        """With each discontinuous span as the whole stretch from its start to its end."""
        return self if self.parts is None else replace(self, parts=None).merged()

    def parts_of(self, rows: Ints) -> list[Parts]:
        """The parts of these rows, in which a span without gaps has one."""
        edges = zip(self.start[rows].tolist(), self.end[rows].tolist(), strict=True)
        if self.parts is None:
            return [(extent,) for extent in edges]
        return [parts or (extent,) for parts, extent in zip(self.parts[rows], edges, strict=True)]

    @property
    def is_discontinuous(self) -> Mask:
        return np.zeros(len(self), dtype=bool) if self.parts is None else self.parts.astype(bool)

    def _parts_column(self) -> PartsColumn:
        return parts_column(len(self)) if self.parts is None else self.parts

    def ungrouped(self, name: str) -> "Spans":
        """The distinct boundaries, as spans of one group."""
        return replace(self.bare(), group=np.zeros_like(self.group), groups=(name,)).merged()

    def is_in_groups(self, names: Iterable[str]) -> Mask:
        wanted = set(names)
        return np.array([name in wanted for name in self.groups], dtype=bool)[self.group]

    def in_groups(self, names: Iterable[str]) -> "Spans":
        return self.where(self.is_in_groups(names))

    def count_by_group(self, rows: Ints | None = None) -> dict[str, int]:
        counts = np.bincount(self.group if rows is None else self.group[rows], minlength=len(self.groups))
        return {name: count for name, count in zip(self.groups, counts.tolist(), strict=True) if count}

    @property
    def confidences(self) -> Floats:
        return np.full(len(self), np.nan) if self.confidence is None else self.confidence

    @property
    def columns(self) -> tuple[Ints, Ints, Ints, Ints]:
        return self.document, self.group, self.start, self.end

    @property
    def keys(self) -> tuple[Ints, ...]:
        """The `columns`, and one for the parts if there are any: what tells this table's spans apart."""
        return self.columns if self.parts is None else (*self.columns, ranks(self.parts))

    @property
    def intervals(self) -> Intervals:
        """The spans' outer extents on one axis, on which different documents and groups never meet."""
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
