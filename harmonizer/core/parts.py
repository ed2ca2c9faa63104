"""The parts of a discontinuous span, such as "cáncer … de mama".

Few spans have any, so they are plain tuples, and the code that handles them visits only those spans.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from harmonizer.core.arrays import Ints

Parts = tuple[tuple[int, int], ...]
"""Starts and ends in a document's text, in order, with visible text between each part and the next."""

PartsColumn = NDArray[np.object_]
"""`Parts` for each row of a table, which are empty for a span in one piece."""


def tidy_parts(text: str, ranges: Iterable[tuple[int, int]]) -> Parts:
    """Sorted and without white space at their edges. Ranges that only white space separates become one."""
    parts: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        while start < end and text[start].isspace():
            start += 1
        while start < end and text[end - 1].isspace():
            end -= 1
        if start >= end:
            continue
        if parts and not text[parts[-1][1] : start].strip():
            start, end = parts[-1][0], max(end, parts.pop()[1])
        parts.append((start, end))
    return tuple(parts)


def text_of(text: str, parts: Parts, gap: str = " ") -> str:
    return gap.join(text[start:end] for start, end in parts)


def share_text(one: Parts, other: Parts) -> bool:
    return bool(_shared_length(one, other))


def encloses(outer: Parts, inner: Parts) -> bool:
    return _shared_length(outer, inner) == sum(end - start for start, end in inner)


def _shared_length(one: Parts, other: Parts) -> int:
    length = i = j = 0
    while i < len(one) and j < len(other):
        length += max(min(one[i][1], other[j][1]) - max(one[i][0], other[j][0]), 0)
        if one[i][1] < other[j][1]:
            i += 1
        else:
            j += 1
    return length


def parts_column(size: int, rows: Iterable[int] = (), parts: Sequence[Parts] = ()) -> PartsColumn:
    column = np.empty(size, dtype=object)
    column.fill(())
    for row, of_row in zip(rows, parts, strict=True):
        column[row] = of_row
    return column


def if_any(column: PartsColumn) -> PartsColumn | None:
    return column if column.astype(bool).any() else None


def ranks(column: PartsColumn) -> Ints:
    """Numbers that order and equate the rows as their parts do. A span in one piece has 0."""
    rows = np.flatnonzero(column.astype(bool))
    rank = {parts: number for number, parts in enumerate(sorted(set(column[rows])), start=1)}
    numbers = np.zeros(len(column), np.int64)
    numbers[rows] = [rank[parts] for parts in column[rows]]
    return numbers
