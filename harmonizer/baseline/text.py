"""A shard as the baseline sees it: words, in sentences and documents."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from harmonizer.core.arrays import Ints, ints
from harmonizer.core.corpus import Shard
from harmonizer.core.intervals import Intervals
from harmonizer.core.spans import Spans
from harmonizer.core.tokens import tokenise

Extent = tuple[int, int]
"""The first token of a mention, and the one after its last."""

Name = tuple[str, ...]
"""The words of a mention, in lower case."""

# Chinese and Japanese have no spaces, so each of their characters is a word.
_UNSPACED = 0x3040, 0x9FFF


class Text:
    """`words` are the tokens as they are spelt. One that `is_joined` has no space before it."""

    def __init__(self, shard: Shard) -> None:
        self._shard = shard
        unspaced = np.flatnonzero((shard.characters >= _UNSPACED[0]) & (shard.characters <= _UNSPACED[1]))
        tokens = self._tokens = tokenise(shard.characters, cuts=np.append(unspaced, unspaced + 1))
        self.words = [
            shard.text[a:b] for a, b in zip(tokens.start.tolist(), tokens.end.tolist(), strict=True)
        ]
        self.lower = [word.lower() for word in self.words]
        self.is_joined = tokens.start == np.roll(tokens.end, 1)
        self._document_edges = np.append(tokens.start.searchsorted(shard.document_starts), len(tokens))
        edges = np.union1d(tokens.start.searchsorted(shard.sentence_starts), self._document_edges)
        self.sentences = Intervals(edges[:-1], edges[1:])
        self.sentence: Ints = np.repeat(np.arange(len(edges) - 1), np.diff(edges))

    def __len__(self) -> int:
        return len(self.words)

    def documents(self) -> Iterator[range]:
        """The tokens of each document."""
        return (range(*edges) for edges in pairwise(self._document_edges.tolist()))

    def name(self, extent: Extent) -> Name:
        return tuple(self.lower[slice(*extent)])

    def extents(self, spans: Spans) -> list[Extent]:
        """A span that starts or ends inside a word takes all of it."""
        first, stop = self._shard.token_ranges(spans, self._tokens)
        return list(zip(first.tolist(), stop.tolist(), strict=True))

    def spans(self, extents: list[Extent], group: str) -> Spans:
        first, last = ints(first for first, _ in extents), ints(stop - 1 for _, stop in extents)
        return self._shard.spans_at(self._tokens.start[first], self._tokens.end[last], group)
