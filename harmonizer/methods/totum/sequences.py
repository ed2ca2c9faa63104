"""A shard as the CRF sees it: sentences of tokens, with a BIO tag from every run."""

from collections.abc import Sequence

import numpy as np

from harmonizer.core.arrays import Ints, Mask, expand_ranges, ints, joined, order_by
from harmonizer.core.corpus import Shard
from harmonizer.core.intervals import Intervals, overlapping_within, take_greedily
from harmonizer.core.runs import Run
from harmonizer.core.spans import Spans
from harmonizer.core.tokens import tokenise
from harmonizer.methods.shared.coverage import seen_by_run

TAGS = "OBI"
OUTSIDE, BEGIN, INSIDE = range(3)
# In place of a run's tag, in a document that the run did not see.
UNSEEN = len(TAGS)
WINDOW = (-1, 0, 1)
# No real token is empty, so this padding cannot be mistaken for a word.
SENTENCE_EDGE = ""


class Sequences:
    def __init__(self, shard: Shard, tables: Sequence[Spans]) -> None:
        self._shard = shard
        edges = (shard.origins(table) + edge for table in tables for edge in (table.start, table.end))
        self.tokens = tokenise(shard.characters, cuts=joined(edges))
        self.words = [*self.tokens.words, SENTENCE_EDGE]
        self.document = shard.place_at(self.tokens.start) + shard.first
        breaks = ints(
            origin + edge
            for origin, document in zip(shard.document_starts.tolist(), shard.documents, strict=True)
            for extent in (*document.sections, *document.sentences)
            for edge in extent[:2]
        )
        self._after_break = np.zeros(len(self.tokens) + 1, dtype=bool)
        self._after_break[self.tokens.start.searchsorted(breaks)] = True

    def tags(self, spans: Spans) -> tuple[Ints, int]:
        """The BIO tag of each token for one group's spans, and how many spans lost to a longer one."""
        ranges = self._shard.token_ranges(spans, self.tokens)
        length = spans.end - spans.start
        kept = take_greedily(order_by(length.max(initial=0) - length), overlapping_within(ranges))
        tags = np.zeros(len(self.tokens), np.int8)
        tags[expand_ranges(ranges.start[kept], ranges.end[kept])[1]] = INSIDE
        tags[ranges.start[kept]] = BEGIN
        return tags, int((~kept).sum())

    def with_unseen(self, run_tags: Sequence[Ints], runs: Sequence[Run]) -> list[Ints]:
        seen = seen_by_run(self._shard, runs).T
        return [
            tags if saw.all() else np.where(saw[self.document - self._shard.first], tags, UNSEEN)
            for tags, saw in zip(run_tags, seen, strict=True)
        ]

    def sentence_starts(self, run_tags: Sequence[Ints]) -> Mask:
        """A break inside some run's span, as after "E." in "E. coli", does not count."""
        starts = self._after_break[:-1].copy()
        for tags in run_tags:
            starts &= tags != INSIDE
        return starts

    def window(self, starts: Mask) -> list[Ints]:
        """For each place of `WINDOW`, the index into `words` that each token sees there."""
        word, edge = self.tokens.word, len(self.words) - 1
        return [
            np.where(starts, edge, np.roll(word, 1)),
            word,
            np.where(np.roll(starts, -1), edge, np.roll(word, -1)),
        ]

    def spans(self, tags: Ints, starts: Mask, group: str) -> Spans:
        """The spans that tags mark. An I with no span to continue starts one."""
        continues = (tags == INSIDE) & (np.roll(tags, 1) != OUTSIDE) & ~starts
        first = np.flatnonzero((tags != OUTSIDE) & ~continues)
        last = np.flatnonzero((tags != OUTSIDE) & ~np.roll(continues, -1))
        return self._shard.spans_at(self.tokens.start[first], self.tokens.end[last], group)


def sentences(starts: Mask) -> Intervals:
    edges = np.append(np.flatnonzero(starts), len(starts))
    return Intervals(edges[:-1], edges[1:])
