"""A span table's fields as columns of text, for writers that take a whole shard at once."""

import math
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmonizer.core.arrays import Ints
from harmonizer.core.concepts import escaped
from harmonizer.core.spans import Spans


def column(values: Iterable[str], rows: Ints) -> pa.Array:
    return pa.array(list(values), pa.large_string()).take(rows)


def as_text(numbers: Ints) -> pa.Array:
    return pa.array(numbers).cast(pa.large_string())


def joined(*columns: pa.Array | str, separator: str = "") -> pa.Array:
    """Row by row."""
    return pc.binary_join_element_wise(*map(_as_argument, (*columns, separator)))


def either(is_first: pa.Array, first: pa.Array | str, second: pa.Array | str) -> pa.Array:
    return pc.if_else(is_first, _as_argument(first), _as_argument(second))


def _as_argument(value: pa.Array | str) -> pa.Array | pa.Scalar:
    return pa.scalar(value, pa.large_string()) if isinstance(value, str) else value


def joined_lists(items: pa.Array, owner: Ints, size: int, separator: str) -> pa.Array:
    """For each of `size` owners, its items joined. They are in the order of their owners."""
    offsets = np.append(0, np.cumsum(np.bincount(owner, minlength=size)))
    return pc.binary_join(pa.LargeListArray.from_arrays(offsets, items), _as_argument(separator))


def team_lists(spans: Spans, escape: Callable[[str], str] = str) -> pa.Array:
    names = column((escape(escaped(name)) for name in spans.teams.names), spans.teams.value)
    return joined_lists(names, spans.teams.span, len(spans), ",")


def confidences(spans: Spans) -> pa.Array:
    if spans.confidence is None:
        return column([""], np.zeros(len(spans), np.int64))
    values, rows = np.unique(spans.confidence, return_inverse=True)
    return column(("" if math.isnan(value) else str(value) for value in values.tolist()), rows)
