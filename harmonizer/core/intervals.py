"""The one interval kernel. Every kind of match and every conflict is a filter on its pairs."""

from typing import NamedTuple

import numpy as np

from harmonizer.core.arrays import Ints, Mask, expand_ranges


class Intervals(NamedTuple):
    """Non-empty half-open intervals, sorted by start."""

    start: Ints
    end: Ints


def overlapping(a: Intervals, b: Intervals) -> tuple[Ints, Ints]:
    """The rows of `a` and of `b` for every pair that overlaps, in time linear in the number of pairs."""
    # Of two overlapping intervals, one starts inside the other. Equal starts go to the first search.
    b_before = b.start.searchsorted(a.start)
    # For each row of `b`, how many rows of `a` start no later. This follows from `b_before` without a second
    # search.
    a_up_to = np.cumsum(np.bincount(b_before, minlength=len(b.start) + 1))[:-1]
    a_early, b_late = _starting_before(b.start, b_before, a.end)
    b_early, a_late = _starting_before(a.start, a_up_to, b.end)
    return np.concatenate([a_early, a_late]), np.concatenate([b_late, b_early])


def _starting_before(starts: Ints, first: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Every (i, j) with first[i] <= j and starts[j] < ends[i]."""
    # Most intervals contain at most one start, so test the first two directly and search only for the rest.
    padded = np.append(starts, np.iinfo(np.int64).max)
    holders = np.flatnonzero(padded[first] < ends)
    second = first[holders] + 1
    more = np.flatnonzero(padded[second] < ends[holders])
    longer = holders[more]
    place, later = expand_ranges(second[more], starts.searchsorted(ends[longer]))
    return np.concatenate([holders, longer[place]]), np.concatenate([second - 1, later])


def overlapping_within(a: Intervals) -> tuple[Ints, Ints]:
    """Every pair of different rows that overlap, once, the earlier row first."""
    return _starting_before(a.start, np.arange(1, len(a.start) + 1), a.end)


def depth(a: Intervals) -> Ints:
    """For each interval, how many of those up to and including it cover its start."""
    return np.arange(1, len(a.start) + 1) - np.sort(a.end, kind="stable").searchsorted(a.start, "right")


def take_greedily(order: Ints, conflicts: tuple[Ints, Ints]) -> Mask:
    """The rows kept by going through `order` and skipping each row in conflict with one already kept."""
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order))
    one, other = conflicts
    one_leads = rank[one] < rank[other]
    leader, follower = np.where(one_leads, one, other), np.where(one_leads, other, one)
    kept = np.ones(len(order), dtype=bool)
    waiting = np.zeros(len(order), dtype=bool)
    while len(leader):
        # A row with no better rival left is certain to be kept, which rules out the rows that it conflicts
        # with.
        waiting[follower] = True
        kept[follower[~waiting[leader]]] = False
        waiting[follower] = False
        undecided = kept[leader] & kept[follower]
        leader, follower = leader[undecided], follower[undecided]
    return kept
