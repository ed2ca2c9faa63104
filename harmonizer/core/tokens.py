"""Text as an array of code points, and its tokens."""

import sys
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from harmonizer.core.arrays import Ints, Mask
from harmonizer.core.intervals import Intervals

CodePoints = NDArray[np.uint32]


def code_points(text: str) -> CodePoints:
    return np.frombuffer(text.encode("utf-32-le"), dtype="<u4")


@cache
def _character_classes() -> tuple[Mask, Mask]:
    characters = np.arange(sys.maxunicode + 1, dtype=np.uint32).view("U1")
    return np.strings.isspace(characters), np.strings.isalnum(characters)


def is_space(characters: CodePoints) -> Mask:
    return _character_classes()[0].take(characters)


def is_alphanumeric(characters: CodePoints) -> Mask:
    return _character_classes()[1].take(characters)


def without_edge_spaces(characters: CodePoints, start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """Ranges narrowed past white space. One that holds nothing else ends up empty."""
    start, end = start.copy(), end.copy()
    for edge, inside, step in ((start, 0, 1), (end, -1, -1)):
        rows = np.flatnonzero(start < end)
        while len(rows := rows[is_space(characters[edge[rows] + inside])]):
            edge[rows] += step
            rows = rows[start[rows] < end[rows]]
    return start, end


@dataclass(frozen=True, eq=False)
class Tokens:
    """Runs of letters and digits, and other non-space characters one by one. `word` indexes `words`."""

    start: Ints
    end: Ints
    word: Ints
    words: list[str]

    def __len__(self) -> int:
        return len(self.start)

    def overlapped_by(self, start: Ints, end: Ints) -> Intervals:
        """For each range of characters, the range of the tokens that it overlaps."""
        return Intervals(self.end.searchsorted(start, "right"), self.start.searchsorted(end))


def tokenise(characters: CodePoints, *, cuts: Ints | None = None) -> Tokens:
    """The tokens of a text, in lower case, cut further at the positions in `cuts`."""
    visible, alphanumeric = ~is_space(characters), is_alphanumeric(characters)
    is_edge = np.ones(len(characters) + 1, dtype=bool)
    is_edge[1:-1] = ~(alphanumeric[:-1] & alphanumeric[1:])
    if cuts is not None:
        is_edge[cuts] = True
    start, end = np.flatnonzero(is_edge[:-1] & visible), np.flatnonzero(is_edge[1:] & visible) + 1

    # Arrow numbers the distinct tokens without making a Python string of each.
    byte_offsets = np.concatenate([[0], np.cumsum(end - start)]) * characters.itemsize
    buffers = [None, pa.py_buffer(byte_offsets), pa.py_buffer(characters[visible])]
    distinct = pa.Array.from_buffers(pa.large_binary(), len(start), buffers).dictionary_encode()
    words: dict[str, int] = {}
    spellings = (raw.decode("utf-32-le").lower() for raw in distinct.dictionary.to_pylist())
    word = np.fromiter((words.setdefault(spelling, len(words)) for spelling in spellings), np.int32)
    return Tokens(start, end, word[distinct.indices.to_numpy()], list(words))
