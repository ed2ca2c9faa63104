"""The four kinds of match, as filters on the overlapping pairs of two span tables."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from harmonizer.core.arrays import Floats, Ints, Mask, expand_ranges, order_by
from harmonizer.core.corpus import Shard
from harmonizer.core.intervals import Intervals, overlapping
from harmonizer.core.problems import quoted, refusal
from harmonizer.core.spans import Spans, with_common_groups

MATCHES = ("exact", "nested", "cos98", "cos90")
_COSINES = {"cos98": 0.98, "cos90": 0.90}


def checked_matches(matches: Sequence[str]) -> tuple[str, ...]:
    for match in matches:
        if match not in MATCHES:
            raise refusal("bad-setting", f"{quoted(match)} is not one of {', '.join(MATCHES)}.")
    return tuple(dict.fromkeys(matches))


class Overlaps:
    """Each overlapping pair of a reference span and a submitted span, as two columns of rows.

    A caller that already has the `pairs` can pass them.
    """

    def __init__(
        self, shard: Shard, reference: Spans, submitted: Spans, pairs: tuple[Ints, Ints] | None = None
    ) -> None:
        self._shard = shard
        self._reference, self._submitted = with_common_groups([reference, submitted])
        self.reference, self.submitted = pairs or overlapping(
            self._reference.intervals, self._submitted.intervals
        )
        self._extra_left: Ints = reference.start[self.reference] - submitted.start[self.submitted]
        self._extra_right: Ints = submitted.end[self.submitted] - reference.end[self.reference]

    def matches(self, kind: str) -> Mask:
        if kind == "exact":
            return np.asarray((self._extra_left == 0) & (self._extra_right == 0))
        if kind == "nested":
            return (self._extra_left >= 0) & (self._extra_right >= 0)
        return self._cosine >= _COSINES[kind]

    def agreeing(self, kind: str) -> tuple[Ints, Ints]:
        """The reference rows of a largest one-to-one pairing, and those that have any match."""
        matches = self.matches(kind)
        matched = self.reference[matches]
        if kind == "exact":
            # Merged tables have no repeats, so equal spans pair off by themselves.
            return matched, matched
        return paired_references(matched, self.submitted[matches]), np.flatnonzero(np.bincount(matched))

    def extra_tokens(self) -> Ints:
        """How many tokens the submitted span has outside the reference span."""
        reference, submitted = self._token_ranges(np.arange(len(self.reference)))
        extra: Ints = (reference.start - submitted.start).clip(0) + (submitted.end - reference.end).clip(0)
        return extra

    def _token_ranges(self, pairs: Ints) -> tuple[Intervals, Intervals]:
        return (
            self._shard.token_ranges(self._reference.bare().take(self.reference[pairs])),
            self._shard.token_ranges(self._submitted.bare().take(self.submitted[pairs])),
        )

    @cached_property
    def _cosine(self) -> Floats:
        cosine = np.ones(len(self.reference))
        unequal = np.flatnonzero(~self.matches("exact"))
        if len(unequal):
            one, other = self._token_ranges(unequal)
            both = Intervals(np.maximum(one.start, other.start), np.minimum(one.end, other.end))
            cosine[unequal] = self._weight(both) / np.sqrt(self._weight(one) * self._weight(other))
        return cosine

    def _weight(self, ranges: Intervals) -> Floats:
        # Summed range by range: differences of a running total would round differently in other shards.
        owner, token = expand_ranges(*ranges)
        squares = self._shard.word_weights[self._shard.tokens.word[token]] ** 2
        return np.bincount(owner, weights=squares, minlength=len(ranges.start)).astype(np.float64)


def paired_references(reference: Ints, submitted: Ints) -> Ints:
    """The reference rows of a largest one-to-one pairing among the given pairs."""
    alone = (np.bincount(reference)[reference] == 1) & (np.bincount(submitted)[submitted] == 1)
    if alone.all():
        return reference
    # Only here, because loading SciPy would slow the start of every command and process.
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    # Numbered afresh, the graph holds only the few rows that are contested.
    (rows, left), (_, right) = (
        np.unique(side[~alone], return_inverse=True) for side in (reference, submitted)
    )
    graph = csr_array((np.ones(len(left), dtype=bool), (left, right)))
    partner = maximum_bipartite_matching(graph, perm_type="column")
    return np.concatenate([reference[alone], rows[partner >= 0]])


def closest_pairs(old: Spans, new: Spans) -> tuple[Ints, Ints]:
    """Overlapping spans paired one to one, those whose edges differ least first, and then from the left."""
    was, now = overlapping(old.intervals, new.intervals)
    distance = abs(old.start[was] - new.start[now]) + abs(old.end[was] - new.end[now])
    order = order_by(distance, was, now)
    was, now, pairs = was[order], now[order], [np.empty((2, 0), np.int64)]
    while len(was):
        # A pair that comes first for both of its spans is taken whatever happens to the others.
        taken = np.intersect1d(np.unique(was, return_index=True)[1], np.unique(now, return_index=True)[1])
        pairs.append(np.array([was[taken], now[taken]]))
        is_free = ~np.isin(was, was[taken]) & ~np.isin(now, now[taken])
        was, now = was[is_free], now[is_free]
    paired = np.concatenate(pairs, axis=1)
    return paired[0], paired[1]
