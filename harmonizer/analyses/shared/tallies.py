"""Counts by text. They are kept in Arrow, because a big corpus has millions of distinct mentions."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa


class TextTally:
    """Sums of the `counts` columns for each distinct row of the text columns `keys`."""

    def __init__(self, keys: Sequence[str], counts: Sequence[str]) -> None:
        self._keys, self._counts = list(keys), list(counts)
        self._schema = pa.schema(dict.fromkeys(keys, pa.large_string()) | dict.fromkeys(counts, pa.int64()))
        self._batches = [self._schema.empty_table()]

    def add(self, *columns: Any) -> None:
        self._batches.append(self._summed(pa.table(list(columns), schema=self._schema)))
        # Summing only when the new rows outnumber the old keeps the total work linear.
        if sum(map(len, self._batches[1:])) > len(self._batches[0]):
            self._batches = [self.table()]

    def table(self) -> pa.Table:
        return self._summed(pa.concat_tables(self._batches))

    def _summed(self, table: pa.Table) -> pa.Table:
        sums = table.group_by(self._keys, use_threads=False).aggregate([(n, "sum") for n in self._counts])
        return sums.select([*self._keys, *(f"{n}_sum" for n in self._counts)]).rename_columns(
            self._schema.names
        )


def most_frequent(table: pa.Table, count: str, top: int, ties: Sequence[str]) -> list[dict[str, Any]]:
    order = [(count, "descending"), *((name, "ascending") for name in ties)]
    return list(table.sort_by(order).slice(0, top).to_pylist())
