"""Stop-word trimming at the edges of spans."""

from collections.abc import Collection
from dataclasses import replace
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from harmonizer.arrays import Ints
from harmonizer.corpus import Shard
from harmonizer.spans import Spans
from harmonizer.tokens import CodePoints, is_space, without_edge_spaces

STOP_WORDS = frozenset(files("harmonizer").joinpath("stopwords.txt").read_text("utf-8").split())


class Trimmed(NamedTuple):
    spans: Spans
    shortened: int = 0
    dropped: int = 0


def trim_spans(shard: Shard, spans: Spans, stop_words: Collection[str]) -> Trimmed:
    if not stop_words or not len(spans):
        return Trimmed(spans)
    left = {*stop_words, *(word.capitalize() for word in stop_words if len(word) > 2)}
    # At the right edge "a" is part of a name, as in "lipoprotein a".
    right = {word[::-1] for word in left - {"a"}}
    origin = shard.origins(spans)
    start, end = origin + spans.start, origin + spans.end
    start = _past_words(shard.characters, start, end, left)
    size = len(shard.characters)
    end = size - _past_words(shard.characters[::-1], size - end, size - start, right)

    start, end = start - origin, end - origin
    changed, kept = (start != spans.start) | (end != spans.end), start < end
    if not changed.any():
        return Trimmed(spans)
    trimmed = replace(spans, start=start, end=end).where(kept).merged()
    return Trimmed(trimmed, shortened=int((changed & kept).sum()), dropped=int((~kept).sum()))


def _past_words(characters: CodePoints, start: Ints, end: Ints, words: set[str]) -> Ints:
    """Each start moved past the listed words that its range begins with."""
    start, rows = start.copy(), np.arange(len(start))
    while len(rows):
        length = _listed_word_length(characters, start[rows], end[rows], words)
        rows, length = rows[length > 0], length[length > 0]
        start[rows] = without_edge_spaces(characters, start[rows] + length, end[rows])[0]
    return start


def _listed_word_length(characters: CodePoints, start: Ints, end: Ints, words: set[str]) -> Ints:
    """The length of each range's first word if it is listed, or else 0."""
    length = np.zeros(len(start), np.int64)
    rows = np.flatnonzero(start < end)
    for size in range(1, max(map(len, words), default=0) + 1):
        ends_here = (start[rows] + size == end[rows]) | is_space(
            characters[np.minimum(start[rows] + size, len(characters) - 1)]
        )
        complete, rows = rows[ends_here], rows[~ends_here]
        spelling = np.ascontiguousarray(characters[start[complete, None] + np.arange(size)]).view(f"<U{size}")
        listed = np.array(sorted(word for word in words if len(word) == size), dtype=spelling.dtype)
        if len(listed):
            found = listed.take(listed.searchsorted(spelling[:, 0]), mode="clip") == spelling[:, 0]
            length[complete[found]] = size
    return length
