"""The NumPy moves that the span tables are built from."""

import math
from collections.abc import Hashable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Value = TypeVar("Value", bound=Hashable)


def ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, dtype=np.int64)


def joined(columns: Iterable[Ints]) -> Ints:
    return np.concatenate([np.empty(0, np.int32), *columns])


def order_by(*columns: Ints) -> Ints:
    """The stable order of rows by non-negative columns, the most significant first."""
    sizes = [int(column.max(initial=0)) + 1 for column in columns]
    if math.prod(sizes) >= 2**63:
        return np.lexsort(columns[::-1])
    # One packed key sorts several times faster than lexsort.
    key = columns[0].astype(np.int64)
    for column, size in zip(columns[1:], sizes[1:], strict=True):
        key *= size
        key += column
    return np.argsort(key, kind="stable")


def first_of_each(*columns: Ints) -> Mask:
    """In sorted columns, the rows that differ from the row before."""
    first = np.zeros(len(columns[0]), dtype=bool)
    first[:1] = True
    for column in columns:
        first[1:] |= column[1:] != column[:-1]
    return first


def expand_ranges(low: Ints, high: Ints) -> tuple[Ints, Ints]:
    """Every (i, j) with low[i] <= j < high[i], as two columns."""
    sizes = high - low
    owner = np.repeat(np.arange(len(low)), sizes)
    return owner, np.arange(len(owner)) + (high - np.cumsum(sizes))[owner]


def numbered(values: Iterable[Value]) -> tuple[Ints, list[Value]]:
    """For each value its place in the list of distinct values, and that list."""
    codes: dict[Value, int] = {}
    return ints(codes.setdefault(value, len(codes)) for value in values), list(codes)


def kinds_of_rows(*columns: Ints) -> Ints:
    """Numbers from 0 that are equal for equal rows of non-negative columns, in the rows' sorted order."""
    order = order_by(*columns)
    kinds = np.empty(len(order), np.int64)
    kinds[order] = np.cumsum(first_of_each(*(column[order] for column in columns))) - 1
    return kinds


def largest_at(places: Ints, values: Floats, size: int, *, empty: float = 0.0) -> Floats:
    """For each of `size` places, the largest of `empty` and the values that belong there. NaN yields."""
    largest = np.full(size, empty)
    np.fmax.at(largest, places, values)
    return largest
