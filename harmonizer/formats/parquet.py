"""Parquet, with the records of JSON Lines as its rows."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Any

import pyarrow as pa

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import SHARD_SIZE, Document
from harmonizer.core.problems import InputError, ProblemLog, quoted, refusal
from harmonizer.formats.huggingface import with_tag_names
from harmonizer.formats.jsonl import as_record
from harmonizer.io.format import FORMATS, Format
from harmonizer.io.json_format import documents_of
from harmonizer.io.json_records import Record
from harmonizer.io.raw import RawDocument, ReadRequest
from harmonizer.io.streams import CHUNK, MAX_DOCUMENT_BYTES, Allowance, Stream

_EXTENT = [("start", pa.int32()), ("end", pa.int32())]
_SPAN = [
    *_EXTENT,
    ("group", pa.string()),
    ("text", pa.string()),
    ("concepts", pa.list_(pa.string())),
    ("teams", pa.list_(pa.string())),
    ("votes", pa.list_(pa.int32())),
    ("confidence", pa.float64()),
    ("parts", pa.list_(pa.struct(_EXTENT))),
    ("decided_by", pa.string()),
    ("concept_confidence", pa.float64()),
    ("other_concepts", pa.list_(pa.struct([("concept", pa.string()), ("votes", pa.int32())]))),
]
_SCHEMA = pa.schema(
    {
        "document": pa.string(),
        "text": pa.string(),
        "sections": pa.list_(pa.struct([*_EXTENT, ("label", pa.string())])),
        "sentences": pa.list_(pa.struct(_EXTENT)),
        "spans": pa.list_(pa.struct(_SPAN)),
    }
)
_ROWS_AT_ONCE = 64
_MAX_BATCH_BYTES = 4 * MAX_DOCUMENT_BYTES


@FORMATS.register("parquet")
class Parquet(Format):
    """A document with its spans in each row, for data frames and Hugging Face datasets."""

    label = "Parquet"
    position = 90
    priority = 95
    endings = (".parquet",)
    is_compressed = True
    holds_parts = True

    @classmethod
    def recognises(cls, stream: Stream) -> bool:
        # A text file may start with the gene PAR1 too. In Parquet the next byte starts a page's header or the
        # footer.
        return stream.start.startswith(b"PAR1\x15")

    def read(self, stream: Stream, log: ProblemLog, request: ReadRequest) -> Iterator[RawDocument]:
        with stream.spooled() as file:
            yield from documents_of(((row, None) for row in _rows(file, stream.allowance)), log, request)

    def write(self, documents: Iterable[tuple[Document, list[Row]]], file: IO[bytes]) -> None:
        import pyarrow.parquet as pq

        records = (as_record(document, rows) for document, rows in documents)
        with pq.ParquetWriter(file, _SCHEMA, compression="zstd") as writer:
            while batch := list(islice(records, SHARD_SIZE)):
                writer.write_table(pa.Table.from_pylist(batch, _SCHEMA))


class _PageWantedError(Exception):
    pass


class _WithoutPages(io.BytesIO):
    """A file of some size that stops Arrow as soon as it wants to read."""

    def __init__(self, size: int) -> None:
        self._size = size

    def seek(self, position: int, whence: int = os.SEEK_SET) -> int:
        return super().seek(self._size if whence == os.SEEK_END else position)

    def read(self, size: int | None = -1) -> bytes:
        raise _PageWantedError


def _rows(file: IO[bytes], allowance: Allowance) -> Iterator[Record]:
    import pyarrow.parquet as pq  # Only here, because few commands need it and all would wait for it.

    try:
        metadata = pq.read_metadata(file)
        # Strings in lists are read as dictionaries. Otherwise Arrow would copy one for each item that repeats
        # it, and fill the memory before the size could be checked.
        nested = [column.path for column in metadata.schema if column.max_repetition_level]
        table = pq.ParquetFile(file, read_dictionary=nested, buffer_size=CHUNK, pre_buffer=False)
        size = os.fstat(file.fileno()).st_size
        footer = pq.ParquetFile(_WithoutPages(size), metadata=metadata, buffer_size=CHUNK, pre_buffer=False)
        for number in range(metadata.num_row_groups):
            # On a damaged footer `column` aborts the process, while starting to read raises an error.
            with suppress(_PageWantedError):
                next(footer.iter_batches(1, [number], use_threads=False), None)
            group = metadata.row_group(number)
            values = sum(max(group.column(place).num_values, 0) for place in range(group.num_columns))
            allowance.spend(values + max(group.total_byte_size, 0))
            for batch in table.iter_batches(_ROWS_AT_ONCE, [number], use_threads=False):
                batch.validate(full=True)
                columns = [_plain(column, allowance) for column in batch.columns]
                rows = pa.RecordBatch.from_arrays(columns, batch.schema.names).to_pylist()
                yield from with_tag_names(rows, table.schema_arrow.metadata)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise refusal(
            "bad-parquet", f"The file is damaged or cut short: {quoted(str(error), 100)}."
        ) from None


def _plain(array: Any, allowance: Allowance) -> Any:
    """The array with its dictionaries spelled out, unless that takes too much memory."""
    import pyarrow.compute as pc

    if pa.types.is_dictionary(array.type):
        size = pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    else:
        size = len(array) if array.type.num_fields else array.nbytes
    if size > _MAX_BATCH_BYTES:
        message = f"A column takes more than {_MAX_BATCH_BYTES >> 20} MiB in {_ROWS_AT_ONCE} rows."
        raise refusal("too-large", message)
    allowance.spend(size)
    if pa.types.is_dictionary(array.type):
        return array.dictionary_decode()
    if pa.types.is_struct(array.type):
        fields = [_plain(field, allowance) for field in array.flatten()]
        return pa.StructArray.from_arrays(fields, array.type.names, mask=array.is_null())
    if pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        return type(array).from_arrays(array.offsets, _plain(array.values, allowance))
    if array.type.num_fields:
        raise refusal("bad-parquet", f"A column of the type {quoted(str(array.type))} cannot be read.")
    return array
