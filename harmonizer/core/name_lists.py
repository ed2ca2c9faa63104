"""The list-valued columns of a span table: each span's concepts, its teams and its notes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

import numpy as np

from harmonizer.core.arrays import (
    Ints,
    Mask,
    distinct_rows,
    expand_ranges,
    first_of_each,
    ints,
    joined,
    order_by,
    packed,
)


def _no_rows() -> Ints:
    return np.empty(0, np.int32)


def _sorted_ranks(texts: Sequence[str]) -> Ints:
    rank = {text: number for number, text in enumerate(sorted(set(texts)))}
    return ints(map(rank.__getitem__, texts))


@dataclass(frozen=True, eq=False)
class NameLists:
    """A list of names for each span, as links: rows of (span, value, votes), sorted by span.

    `value` indexes `names`, and 0 votes means not voted on.
    """

    span: Ints = field(default_factory=_no_rows)
    value: Ints = field(default_factory=_no_rows)
    votes: Ints = field(default_factory=_no_rows)
    names: tuple[str, ...] = ()

    @staticmethod
    def of(span: Ints, value: Ints, names: Sequence[str]) -> "NameLists":
        return NameLists(span, value, np.zeros(len(span), np.int32), tuple(names))

    @staticmethod
    def from_lists(lists: Sequence[Sequence[str]]) -> "NameLists":
        codes: dict[str, int] = {}
        value = ints(codes.setdefault(name, len(codes)) for names in lists for name in names)
        return NameLists.of(np.repeat(np.arange(len(lists)), ints(map(len, lists))), value, list(codes))

    @staticmethod
    def stacked(tables: Sequence["NameLists"], first_rows: Sequence[int]) -> "NameLists":
        """The links of span tables that are put end to end, each starting at its first row."""
        names = tuple(dict.fromkeys(chain.from_iterable(table.names for table in tables)))
        code = dict(zip(names, range(len(names)), strict=True))
        values = [ints(map(code.__getitem__, table.names))[table.value] for table in tables]
        spans = joined(table.span + first for table, first in zip(tables, first_rows, strict=True))
        return NameLists(spans, joined(values), joined(table.votes for table in tables), names)

    def of_rows(self, rows: Ints) -> "NameLists":
        """The links of a new table whose row i is this table's `rows[i]`."""
        if not len(self.span) or not len(rows):
            return NameLists()
        counts = np.bincount(self.span, minlength=int(rows.max()) + 1)
        ends = np.cumsum(counts)[rows]
        span, link = expand_ranges(ends - counts[rows], ends)
        return NameLists(span, self.value[link], self.votes[link], self.names)

    def where(self, keep: Mask) -> "NameLists":
        return NameLists(self.span[keep], self.value[keep], self.votes[keep], self.names)

    def whose_name(self, test: Callable[[str], bool]) -> "NameLists":
        """The links whose name passes the test."""
        return self.where(np.array(list(map(test, self.names)), dtype=bool)[self.value])

    def moved(self, into: Ints) -> "NameLists":
        """With row i's links in row `into[i]`. They need to be `pooled` before any other use."""
        return replace(self, span=into[self.span])

    def pooled(self, identity: Callable[[str], str] = str, *, voter: Ints | None = None) -> "NameLists":
        """Sorted, with one link of each identity in a row.

        Given each link's `voter`, its votes become the number of voters who gave it.
        """
        if not len(self.span):
            return NameLists()
        kind, spelling = self._ranks(identity)
        key = packed(self.span, kind[self.value])
        order = order_by(key, spelling[self.value])
        is_first = first_of_each(key[order])
        kept = order.compress(is_first)
        if voter is None:
            votes = np.maximum.reduceat(self.votes[order], np.flatnonzero(is_first))
        else:
            voted = np.zeros((voter.max() + 1, len(kept)), dtype=bool)
            voted.put(voter[order] * len(kept) + np.cumsum(is_first) - 1, True)
            votes = voted.sum(axis=0, dtype=np.int32)
        return NameLists(
            self.span[kept].astype(np.int32), self.value[kept].astype(np.int32), votes, self.names
        )

    def _ranks(self, identity: Callable[[str], str]) -> tuple[Ints, Ints]:
        """Ranks that depend on the names alone, so the spelling kept is the same for any order of input."""
        kind, spelling = _sorted_ranks(list(map(identity, self.names))), np.zeros(len(self.names), np.int64)
        rivals = np.flatnonzero(np.bincount(kind)[kind] > 1).tolist()
        rivals.sort(key=lambda code: (-len(self.names[code]), self.names[code]))
        spelling[rivals] = np.arange(len(rivals))
        return kind, spelling

    def by_span(self, spans: int) -> list[tuple[tuple[str, int], ...]]:
        """For each span, its (name, votes) pairs."""
        if not len(self.span):
            return [()] * spans
        firsts, kind = distinct_rows(self.value, self.votes)
        names = map(self.names.__getitem__, self.value[firsts].tolist())
        pairs = list(zip(names, self.votes[firsts].tolist(), strict=True))
        listed = tuple(map(pairs.__getitem__, kind.tolist()))
        edges = [0, *np.cumsum(np.bincount(self.span, minlength=spans)).tolist()]
        return [listed[low:high] for low, high in pairwise(edges)]
