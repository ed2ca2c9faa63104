"""Stop-word trimming at the edges of spans."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from harmonizer.core.arrays import Ints
from harmonizer.core.corpus import Shard
from harmonizer.core.spans import Spans
from harmonizer.core.tokens import CodePoints, is_space, without_edge_spaces

STOP_WORDS = frozenset(files("harmonizer.core").joinpath("stopwords.txt").read_text("utf-8").split())


class Trimmed(NamedTuple):
    spans: Spans
    shortened: int = 0
    dropped: int = 0


def trim_spans(shard: Shard, spans: Spans, stop_words: Collection[str]) -> Spans:
    """A merged table, trimmed and merged again."""
    trimmed = trim_edges(shard, spans, stop_words).spans
    return spans if trimmed is spans else trimmed.merged()


def trim_edges(shard: Shard, spans: Spans, stop_words: Collection[str]) -> Trimmed:
    if not stop_words or not len(spans):
        return Trimmed(spans)
    left, right = _word_lists(frozenset(stop_words))
    origin = shard.origins(spans)
    start, end = origin + spans.start, origin + spans.end
    start = left.skip(shard.characters, start, end)
    size = len(shard.characters)
    end = size - right.skip(shard.characters[::-1], size - end, size - start)

    start, end = start - origin, end - origin
    changed, kept = (start != spans.start) | (end != spans.end), start < end
    if not changed.any():
        return Trimmed(spans)
    trimmed = replace(spans, start=start, end=end).where(kept)
    return Trimmed(trimmed, shortened=int((changed & kept).sum()), dropped=int((~kept).sum()))


class _WordList:
    """A trie as a table, so that all spans are looked up together, a letter at a time. State 0 is a miss."""

    def __init__(self, words: set[str]) -> None:
        alphabet = sorted({ord(letter) for word in words for letter in word})
        self._column = np.zeros(max(alphabet, default=0) + 2, np.int32)
        self._column[alphabet] = range(1, len(alphabet) + 1)
        prefixes = sorted({"", *(word[:size] for word in words for size in range(1, len(word) + 1))})
        state = {prefix: number for number, prefix in enumerate(prefixes, start=1)}
        self._next = np.zeros((len(state) + 1, len(alphabet) + 1), np.int32)
        for prefix in prefixes[1:]:
            self._next[state[prefix[:-1]], self._column[ord(prefix[-1])]] = state[prefix]
        self._is_word = np.array([False, *(prefix in words for prefix in prefixes)])

    def skip(self, characters: CodePoints, start: Ints, end: Ints) -> Ints:
        """Each start moved past the listed words that its range begins with."""
        start = start.copy()
        rows = np.flatnonzero(start < end)
        position, state = start[rows], np.ones(len(rows), np.int32)
        while len(rows):
            state = self._next[state, self._column.take(characters[position], mode="clip")]
            alive = np.flatnonzero(state)
            rows, position, state = rows[alive], position[alive] + 1, state[alive]
            stop = end[rows]
            at_edge = (position == stop) | is_space(characters[np.minimum(position, stop - 1)])
            found = np.flatnonzero(at_edge & self._is_word[state])
            position[found] = start[rows[found]] = without_edge_spaces(
                characters, position[found], stop[found]
            )[0]
            state[found] = 1
            going = np.flatnonzero(position < stop)
            rows, position, state = rows[going], position[going], state[going]
        return start


@lru_cache(8)
def _word_lists(stop_words: frozenset[str]) -> tuple[_WordList, _WordList]:
    """For the left edge, and spelled backwards for the right."""
    words = {word for word in stop_words if word.split() == [word]}
    words |= {word.capitalize() for word in words if len(word) > 2}
    # At the right edge "a" is part of a name, as in "lipoprotein a".
    return _WordList(words), _WordList({word[::-1] for word in words - {"a"}})
