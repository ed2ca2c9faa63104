"""Reading a DocBin a document at a time.

`DocBin.from_bytes` expands a file of any size in memory, and hands its numbers unchecked to compiled code.
So the columns are read from a temporary file, and spaCy only turns their hashes back into strings.
"""

import os
import struct
import zlib
from collections.abc import Iterator
from itertools import accumulate, chain, repeat
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from spacy.attrs import ENT_IOB, ENT_KB_ID, ENT_TYPE, ORTH
from spacy.strings import StringStore
from srsly import msgpack

from harmonizer.core.problems import InputError, quoted, refusal
from harmonizer.formats.shared.shapes import DOCUMENT_KEYS
from harmonizer.io.labels import parse_columns
from harmonizer.io.raw import RawDocument
from harmonizer.io.streams import CHUNK, MAX_DOCUMENT_BYTES, Stream, oversized

# How many bytes state the size of a msgpack binary, by its first byte.
_SIZE_BYTES = {0xC4: 1, 0xC5: 2, 0xC6: 4}
_INSIDE, _BEGIN = 1, 3
# A span's id, concept and label as hashes, and then its tokens and its characters.
_SPAN = struct.Struct(">QQQllll")
_MAX_ATTRIBUTES = 100
_DAMAGE = (
    zlib.error,
    struct.error,
    msgpack.UnpackException,
    ValueError,
    LookupError,
    TypeError,
    OverflowError,
)

_Span = tuple[int, int, int, int]
"""Start and end in characters, and the hashes of the label and the concept."""


class _Cursor:
    """One of several places from which a file is read."""

    def __init__(self, file: IO[bytes], position: int) -> None:
        self._file, self.position = file, position

    def read(self, size: int) -> bytes:
        self._file.seek(self.position)
        self.position += len(data := self._file.read(size))
        return data

    def exactly(self, size: int) -> bytes:
        if len(data := self.read(size)) != size:
            raise ValueError("it ends too soon")
        return data

    def binary_size(self) -> int:
        """Moves to the content of the binary value that starts here."""
        return int.from_bytes(self.exactly(_SIZE_BYTES[self.exactly(1)[0]]))

    def unpacker(self) -> Any:
        return msgpack.Unpacker(self, raw=False, read_size=CHUNK, max_buffer_size=MAX_DOCUMENT_BYTES)

    def items(self) -> Iterator[Any]:
        unpacker = self.unpacker()
        for _ in range(unpacker.read_array_header()):
            yield unpacker.unpack()


def read_docbin(stream: Stream) -> Iterator[RawDocument]:
    try:
        with TemporaryFile() as file:
            _expand(stream, file)
            yield from _documents(_fields(file))
    except InputError:
        raise
    except _DAMAGE as error:
        raise refusal("bad-docbin", f"The file is damaged or cut short: {quoted(str(error), 100)}.") from None


def _expand(stream: Stream, file: IO[bytes]) -> None:
    expander = zlib.decompressobj()
    for chunk in stream.chunks():
        while chunk:
            if expander.eof:
                raise ValueError("something follows its end")
            stream.allowance.spend(file.write(expander.decompress(chunk, 16 * CHUNK)))
            chunk = expander.unconsumed_tail or expander.unused_data
    file.write(expander.flush())
    if not expander.eof:
        raise ValueError("it ends too soon")
    file.flush()


def _fields(file: IO[bytes]) -> dict[str, _Cursor]:
    """Where each value of the outer map starts."""
    fields, cursor, size = {}, _Cursor(file, 0), os.fstat(file.fileno()).st_size
    for _ in range(cursor.exactly(1)[0] & 0x0F):
        key = cursor.exactly(cursor.exactly(1)[0] & 0x1F).decode()
        start = cursor.position
        fields[key] = _Cursor(file, start)
        if _Cursor(file, start).exactly(1)[0] in _SIZE_BYTES:
            length = cursor.binary_size()
            cursor.position += length
        else:
            (unpacker := cursor.unpacker()).skip()
            cursor.position = start + unpacker.tell()
    if cursor.position != size:
        raise ValueError("its parts do not add up")
    return fields


def _documents(fields: dict[str, _Cursor]) -> Iterator[RawDocument]:
    attributes, strings = fields["attrs"].unpacker().unpack(), StringStore(fields["strings"].items())
    lengths, tokens, spaces = fields["lengths"], fields["tokens"], fields["spaces"]
    count, token_bytes, token_count = lengths.binary_size() // 4, tokens.binary_size(), spaces.binary_size()
    if not 0 < len(attributes) <= _MAX_ATTRIBUTES or token_bytes != 8 * len(attributes) * token_count:
        raise ValueError("its columns differ in length")
    groups, user_data = (
        chain(fields[key].items() if key in fields else (), repeat(None))
        for key in ("span_groups", "user_data")
    )
    if not count:
        raise refusal("no-documents", "The file holds no document.")
    for _ in range(count):
        length = int.from_bytes(lengths.exactly(4), "little")
        if (token_count := token_count - length) < 0:
            raise ValueError("it has too few tokens")
        if 8 * len(attributes) * length > 16 * MAX_DOCUMENT_BYTES:
            raise oversized(None)
        table = np.frombuffer(tokens.exactly(8 * len(attributes) * length), "<u8")
        columns = dict(zip(attributes, table.reshape(length, len(attributes)).T, strict=True))
        document = RawDocument(_id(next(user_data)), None)
        _fill(document, columns, spaces.exactly(length), next(groups), strings)
        yield document


def _fill(
    document: RawDocument, columns: dict[int, Any], spaces: bytes, groups: bytes | None, strings: Any
) -> None:
    words, size = list[str](), 0
    for hash in columns[ORTH].tolist():
        words.append(word := strings[hash])
        if (size := size + len(word)) > MAX_DOCUMENT_BYTES:
            raise oversized(None, document.id or None)
    spaced = [f"{word} " if space else word for word, space in zip(words, spaces, strict=True)]
    document.set_plain_text(text := "".join(spaced))
    starts = list(accumulate(map(len, spaced), initial=0))
    # An entity is often in a span group too.
    spans = dict.fromkeys([*_entities(columns, starts, words), *_grouped_spans(groups)])
    if not all(0 <= start <= end <= len(text) for start, end, _, _ in spans):
        raise ValueError("a span lies outside its text")
    document.marks = np.array([(start, end, 0) for start, end, _, _ in spans], np.int64).reshape(-1, 3)
    for _, _, label, concept in spans:
        # spaCy's linker writes NIL for no concept.
        listed = "" if strings[concept] == "NIL" else strings[concept]
        document.label_sets.append(parse_columns(strings[label], listed))


def _entities(columns: dict[int, Any], starts: list[int], words: list[str]) -> list[_Span]:
    if ENT_TYPE not in columns:
        return []
    labels = columns[ENT_TYPE]
    concepts, places = columns.get(ENT_KB_ID, 0 * labels), columns.get(ENT_IOB, np.full(len(labels), _INSIDE))
    spans: list[_Span] = []
    for token in np.flatnonzero(labels).tolist():
        end = starts[token] + len(words[token])
        if places[token] != _BEGIN and token and labels[token - 1] == labels[token]:
            spans[-1] = (spans[-1][0], end, *spans[-1][2:])
        else:
            spans.append((starts[token], end, int(labels[token]), int(concepts[token])))
    return spans


def _grouped_spans(packed: bytes | None) -> Iterator[_Span]:
    for group in msgpack.loads(packed, raw=False) if packed else ():
        for span in msgpack.loads(group, raw=False)["spans"]:
            _, concept, label, _, _, start, end = _SPAN.unpack(span)
            yield start, end, label, concept


def _id(packed: bytes | None) -> str:
    """From `Doc.user_data`, where the value of an extension such as `doc._.pmid` has a tuple as its key."""
    data = dict(msgpack.loads(packed, raw=False, use_list=False)) if packed else {}
    values = (data.get(key) for name in (*DOCUMENT_KEYS, "id") for key in (name, ("._.", name, None, None)))
    return next((str(value).strip() for value in values if isinstance(value, str | int)), "")
