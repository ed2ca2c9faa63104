"""The program that decodes Parquet for `rows`, within a cap on its memory.

A few bytes of Parquet can stand for gigabytes in many ways, Arrow has no limit of its own, and a damaged
footer can make it abort. So it runs in a process that may fail. This file imports nothing from calbc, to
start quickly.

For each file it reads frames of the content up to an empty one. It answers with pickled pairs of a kind and
a value: `start`, any number of `rows`, and `end`, unless `damaged`, `long-row` or `memory` comes first.
"""

import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

MAX_MEMORY = 320 * 2**20
_MAX_ROW_BYTES = 16 * 2**20
# JSON has room for about as many spans in that size.
_MAX_ROW_OBJECTS = 400_000
_ROWS_AT_ONCE = 64
# However small a row is, it takes as long to read as about this many bytes of text.
_ROW_COST = 100
_BUFFER = 2**16
_SIZE_BYTES = 8


def write_frame(file: IO[bytes], content: bytes) -> None:
    file.write(len(content).to_bytes(_SIZE_BYTES))
    file.write(content)


def read_frame(file: IO[bytes]) -> bytes:
    """Raises `EOFError` if the other process is gone."""
    size = file.read(_SIZE_BYTES)
    content = file.read(int.from_bytes(size))
    if len(size) < _SIZE_BYTES or len(content) < int.from_bytes(size):
        raise EOFError
    return content


def _packed(row: dict[str, Any]) -> bytes | None:
    """None if it is too large. Rows are packed one by one, so that their reader holds only one as objects."""
    lists = (value for value in row.values() if isinstance(value, list) and value)
    if sum(len(items) for items in lists if isinstance(items[0], dict)) > _MAX_ROW_OBJECTS:
        return None
    return packed if len(packed := pickle.dumps(row)) <= _MAX_ROW_BYTES else None


def _decode(file: IO[bytes]) -> Iterator[tuple[str, Any]]:
    import pyarrow.parquet as pq

    table = pq.ParquetFile(file, buffer_size=_BUFFER, pre_buffer=False)
    groups = list(map(table.metadata.row_group, range(table.num_row_groups)))
    columns = (group.column(place) for group in groups for place in range(group.num_columns))
    values = sum(max(column.num_values, 0) for column in columns)
    stated_size = values + sum(
        max(group.total_byte_size, 0) + _ROW_COST * max(group.num_rows, 0) for group in groups
    )
    yield "start", (table.schema_arrow.metadata or {}, stated_size)
    for number in range(len(groups)):
        for batch in table.iter_batches(_ROWS_AT_ONCE, [number], use_threads=False):
            batch.validate(full=True)
            rows = list(map(_packed, batch.to_pylist()))
            if not all(rows):
                yield "long-row", None
                return
            yield "rows", rows
    yield "end", None


def _answers(file: IO[bytes]) -> Iterator[bytes]:
    try:
        yield from map(pickle.dumps, _decode(file))
        return
    except Exception as error:
        # Arrow reports some failed allocations as errors of other kinds.
        is_memory = isinstance(error, MemoryError) or any(
            s in str(error) for s in ("bad_alloc", "alloc of size")
        )
        reason = str(error)
    yield pickle.dumps(("memory" if is_memory else "damaged", reason))


def _cap_memory() -> None:
    """On Linux, which says how much address space the libraries have taken."""
    import pyarrow.parquet  # noqa: F401

    with suppress(ImportError, OSError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        taken = int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")
        resource.setrlimit(resource.RLIMIT_AS, (taken + MAX_MEMORY, taken + MAX_MEMORY))


def _serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    while True:
        with TemporaryFile() as file:
            while content := read_frame(requests):
                file.write(content)
            for answer in _answers(file):
                write_frame(answers, answer)
            answers.flush()


if __name__ == "__main__":
    _cap_memory()
    with suppress(EOFError):
        _serve(sys.stdin.buffer, sys.stdout.buffer)
