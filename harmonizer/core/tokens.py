"""Text as an array of code points, and its tokens."""

import sys
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from harmonizer.core.arrays import Ints, Mask, expand_ranges, numbered
from harmonizer.core.intervals import Intervals

CodePoints = NDArray[np.uint32]
# Arrow numbers words almost four times as fast, but a small file should not wait for it to load.
_MANY_TOKENS = 5000


def code_points(text: str) -> CodePoints:
    return np.frombuffer(text.encode("utf-32-le"), dtype="<u4")


@cache
def _character_classes(bits: int) -> tuple[Mask, Mask]:
    """For the code points of up to so many bits, since few texts need all of Unicode."""
    characters = np.arange(min(2**bits, sys.maxunicode + 1), dtype=np.uint32).view("U1")
    return np.strings.isspace(characters), np.strings.isalnum(characters)


def _bits_in(characters: CodePoints) -> int:
    return int(characters.max(initial=0)).bit_length()


def is_space(characters: CodePoints) -> Mask:
    return _character_classes(_bits_in(characters))[0].take(characters)


def is_alphanumeric(characters: CodePoints) -> Mask:
    return _character_classes(_bits_in(characters))[1].take(characters)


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

    characters: CodePoints
    start: Ints
    end: Ints

    def __len__(self) -> int:
        return len(self.start)

    @property
    def word(self) -> Ints:
        return self._all_words[0]

    @property
    def words(self) -> list[str]:
        return self._all_words[1]

    @cached_property
    def _all_words(self) -> tuple[Ints, list[str]]:
        return _numbered_words(self.characters[~is_space(self.characters)], self.end - self.start)

    def words_of(self, rows: Ints) -> tuple[Ints, list[str]]:
        """`word` and `words` for some of the tokens, without the cost of spelling out the others."""
        start, end = self.start[rows], self.end[rows]
        return _numbered_words(self.characters[expand_ranges(start, end)[1]], end - start)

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
    return Tokens(
        characters, np.flatnonzero(is_edge[:-1] & visible), np.flatnonzero(is_edge[1:] & visible) + 1
    )


def _numbered_words(characters: CodePoints, lengths: Ints) -> tuple[Ints, list[str]]:
    """From tokens' characters end to end: each token's place among the distinct words, and those."""
    if len(lengths) < _MANY_TOKENS:
        word, words = _numbered_lines(np.insert(characters, np.cumsum(lengths), ord("\n")).tobytes())
        return word.astype(np.int32), words
    import pyarrow as pa

    # Arrow numbers the distinct tokens without making a Python string of each.
    byte_offsets = np.concatenate([[0], np.cumsum(lengths)]) * characters.itemsize
    buffers = [None, pa.py_buffer(byte_offsets), pa.py_buffer(characters)]
    distinct = pa.Array.from_buffers(pa.large_binary(), len(lengths), buffers).dictionary_encode()
    word, words = _numbered_lines("\n".encode("utf-32-le").join([*distinct.dictionary.to_pylist(), b""]))
    return word.astype(np.int32)[distinct.indices.to_numpy()], words


def _numbered_lines(spellings: bytes) -> tuple[Ints, list[str]]:
    """All are decoded at once. Each ends in a line break, which no token has."""
    return numbered(spellings.decode("utf-32-le").lower().split("\n")[:-1])
