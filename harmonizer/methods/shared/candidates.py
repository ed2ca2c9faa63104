"""Every distinct span that some run proposes in a shard, and how the runs and the other spans bear on it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from harmonizer.core.arrays import (
    Floats,
    Ints,
    Mask,
    expand_ranges,
    ints,
    kinds_of_rows,
    largest_at,
    numbered,
    order_by,
)
from harmonizer.core.corpus import Shard
from harmonizer.core.intervals import Intervals, overlapping_within, take_greedily
from harmonizer.core.runs import Run
from harmonizer.core.spans import OFFSET_BITS, Spans
from harmonizer.methods.shared.coverage import seen_by_run
from harmonizer.methods.shared.proposals import Proposals
from harmonizer.metrics.shared.overlaps import Overlaps, overlapping_spans

RELATIONS = NONE, CROSSING, NARROWER, WIDER, SAME = range(5)
_LONGEST_ABBREVIATION = 10
_CONFIDENCE_DIGITS = 4


def overlaps_in_any_group(spans: Spans) -> tuple[Ints, Ints]:
    """Each pair of spans that overlap, once."""
    origin = spans.document.astype(np.int64) << OFFSET_BITS
    order = order_by(spans.document, spans.start)
    one, other = overlapping_within(Intervals((origin + spans.start)[order], (origin + spans.end)[order]))
    return overlapping_spans(spans, spans, (order[one], order[other]))


def competing(shard: Shard, spans: Spans, pairs: tuple[Ints, Ints]) -> tuple[Ints, Ints]:
    """Of pairs that overlap, those that cannot both stay.

    A discontinuous span competes only with one that encloses it or that it encloses. Otherwise the two share
    a word, as "breast … cancer" and "lung cancer" do in "breast and lung cancer".
    """
    if spans.parts is None:
        return pairs
    one, other = overlapping_spans(spans, spans, pairs)
    competes = ~(spans.is_discontinuous[one] | spans.is_discontinuous[other])
    for ordered in ((one, other), (other, one)):
        competes |= Overlaps(shard, spans, spans, ordered).is_nested
    return one[competes], other[competes]


def _in_brackets(shard: Shard, spans: Spans, code: Ints, texts: Sequence[str]) -> Ints:
    """The rows that are short and stand as "LF" does in "long form (LF)"."""
    could_be = ints(len(t) <= _LONGEST_ABBREVIATION and " " not in t and t != t.lower() for t in texts)
    rows, characters = np.flatnonzero(could_be[code] & (spans.start >= 2)), shard.characters
    origin = shard.origins(spans)[rows]
    start, end = origin + spans.start[rows], origin + spans.end[rows]
    opens = (characters[start - 2] == ord(" ")) & (characters[start - 1] == ord("("))
    return np.asarray(rows[opens & np.isin(characters[end], ints(map(ord, ");,")))])


def abbreviations(shard: Shard, spans: Spans) -> tuple[Ints, Ints]:
    """The rows of each abbreviation where it is introduced, and of the span of its group before it."""
    short, axis = _in_brackets(shard, spans, *numbered(shard.mentions(spans))), spans.intervals
    by_end = np.argsort(axis.end, kind="stable")
    low, high = (axis.end[by_end].searchsorted(axis.start[short] - 2, side) for side in ("left", "right"))
    pair, long = expand_ranges(low, high)
    return short[pair], by_end[long]


class Candidates:
    """`proposed` and `seen` have a row for each of `spans` and a column for each run."""

    def __init__(
        self, shard: Shard, runs: Sequence[Run], tables: Sequence[Spans], *, also: Sequence[Spans] = ()
    ) -> None:
        self.shard, self.proposals = shard, Proposals(runs, tables, also)
        self.spans, self.proposed = self.proposals.spans, self.proposals.by_run()
        self.runs = runs

    def __len__(self) -> int:
        return len(self.spans)

    @cached_property
    def seen(self) -> Mask:
        """Whether the run saw the span's document. If it did not, its silence means nothing."""
        return seen_by_run(self.shard, self.runs)[self.spans.document - self.shard.first] | self.proposed

    @cached_property
    def _overlaps(self) -> tuple[Ints, Ints, Ints]:
        """Each pair of a candidate and one that overlaps it, itself too, with the other's relation to it."""
        pairs = Overlaps(self.shard, self.spans, self.spans)
        candidate, other, contains = pairs.reference_rows, pairs.submitted_rows, pairs.is_nested
        is_inside = Overlaps(self.shard, self.spans, self.spans, (other, candidate)).is_nested
        kind = np.select([contains & is_inside, contains, is_inside], [SAME, WIDER, NARROWER], CROSSING)
        return candidate, other, kind.astype(np.int8)

    @cached_property
    def relation(self) -> Ints:
        """For each candidate and run, the closest of `RELATIONS` that a span of the run has to it."""
        candidate, other, kind = self._overlaps
        pair, run = np.nonzero(self.proposed[other])
        relation = np.zeros(self.proposed.shape, np.int8)
        np.maximum.at(relation, (candidate[pair], run), kind[pair])
        return relation

    @cached_property
    def likeness(self) -> Floats:
        """For each candidate and run, the best Dice coefficient, in characters, with a span of the run."""
        (candidate, other, kind), start, end = self._overlaps, self.spans.start, self.spans.end
        shared = np.minimum(end[candidate], end[other]) - np.maximum(start[candidate], start[other])
        dice = 2 * shared / ((end - start)[candidate] + (end - start)[other])
        # The outer edges say too little about a span with gaps.
        has_gaps = self.spans.is_discontinuous
        dice[(has_gaps[candidate] | has_gaps[other]) & (kind != SAME)] /= 2
        pair, run = np.nonzero(self.proposed[other])
        likeness = np.zeros(self.proposed.shape)
        np.maximum.at(likeness, (candidate[pair], run), dice[pair])
        return likeness

    @cached_property
    def overlaps_in_any_group(self) -> tuple[Ints, Ints]:
        return overlaps_in_any_group(self.spans)

    @cached_property
    def texts(self) -> tuple[Ints, list[str]]:
        return numbered(self.shard.mentions(self.spans))

    @cached_property
    def lower_case_text(self) -> Ints:
        code, texts = self.texts
        return numbered(text.lower() for text in texts)[0][code]

    @cached_property
    def name(self) -> Ints:
        """Equal for the candidates of one document and group that have the same text, ignoring case."""
        return kinds_of_rows(self.spans.document, self.spans.group, self.lower_case_text)

    def long_form_support(self, support: Floats) -> Floats:
        """For a name that its document introduces as in "long form (LF)", the long form's best support.

        That is 0 if no candidate of the group ends before the bracket. Other names get NaN.
        """
        rows = _in_brackets(self.shard, self.spans, *self.texts)
        axis = self.spans.intervals
        places = kinds_of_rows(np.concatenate([axis.end, axis.start[rows] - 2]))
        best_ending = largest_at(places[: len(self)], support, len(places))
        by_name = largest_at(self.name[rows], best_ending[places[len(self) :]], len(self), empty=np.nan)
        return by_name[self.name]

    def best(self, confidence: Floats, least: float, conflicts: tuple[Ints, Ints]) -> Spans:
        """Those of at least that confidence, best first, skipping each in conflict with one taken."""
        confidence = confidence.round(_CONFIDENCE_DIGITS)
        rank = np.rint((1 - confidence) * 10**_CONFIDENCE_DIGITS).astype(np.int64)
        conflicts = competing(self.shard, self.spans, conflicts)
        kept: Mask = take_greedily(order_by(rank, self.spans.end - self.spans.start), conflicts)
        kept &= confidence >= least
        return replace(self.supported(kept), confidence=confidence[kept])

    def supported(self, kept: Mask) -> Spans:
        """These candidates, with their teams and concepts."""
        candidate, other, kind = self._overlaps
        # A team supports a span as in the default consensus: with the same span, or one that contains it.
        supports = kept[candidate] & (kind >= WIDER)
        support = self.proposals.support(candidate[supports], other[supports], len(self))
        rows = np.flatnonzero(kept)
        return replace(
            self.spans,
            teams=self.proposals.team_links(support),
            # A wider span may name something else, as "lung cancer" does around "cancer".
            concepts=self.proposals.concepts(rows, rows),
        ).where(kept)
