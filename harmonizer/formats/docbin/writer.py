"""Writing a DocBin. spaCy packs each shard, and their columns are joined on disk to keep memory flat."""

import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any

from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab
from srsly import msgpack

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import SHARD_SIZE, Document
from harmonizer.core.problems import refusal
from harmonizer.disk.streams import CHUNK
from harmonizer.formats.base.format import Documents
from harmonizer.formats.base.labels import listed_concepts
from harmonizer.formats.base.layout import without_overlaps
from harmonizer.formats.shared.tags import tagged_sentences

_ATTRIBUTES = ("ORTH", "ENT_IOB", "ENT_TYPE", "ENT_KB_ID", "SENT_START")
_BINARIES = ("tokens", "spaces", "lengths")
_LISTS = ("cats", "flags", "span_groups", "user_data")
_MAX_BINARY_BYTES = 2**32 - 1
_LARGE_BINARY = b"\xc6"
# The span group that spaCy's span categoriser reads by default.
_ALL_SPANS = "sc"


def write_docbin(
    documents: Documents, file: IO[bytes], more_user_data: Callable[[Document], Mapping[str, Any]]
) -> None:
    packer, compressor = msgpack.Packer(use_bin_type=True), zlib.compressobj()
    with ExitStack() as stack:
        columns = {key: stack.enter_context(TemporaryFile()) for key in (*_BINARIES, *_LISTS)}
        documents, strings, count = iter(documents), set[str](), 0
        while batch := list(islice(documents, SHARD_SIZE)):
            vocab = Vocab()
            docs = (_doc(vocab, document, rows, more_user_data(document)) for document, rows in batch)
            shard = DocBin(_ATTRIBUTES, store_user_data=True, docs=docs)
            packed = msgpack.loads(zlib.decompress(shard.to_bytes()), raw=False)
            for key, column in columns.items():
                column.writelines([packed[key]] if key in _BINARIES else map(packer.pack, packed[key]))
            if columns["tokens"].tell() > _MAX_BINARY_BYTES:
                most = _MAX_BINARY_BYTES // (8 * len(_ATTRIBUTES))
                raise refusal("too-large", f"A DocBin has no room for more than {most:,} tokens.")
            strings.update(shard.strings)
            count += len(batch)
        file.writelines(map(compressor.compress, _message(packer, columns, strings, count)))
        file.write(compressor.flush())


def _message(packer: Any, columns: Mapping[str, IO[bytes]], strings: set[str], count: int) -> Iterator[bytes]:
    empty = DocBin(_ATTRIBUTES)
    common = {"version": empty.version, "attrs": empty.attrs, "strings": sorted(strings)}
    yield packer.pack_map_header(len(common) + len(columns))
    for key, value in common.items():
        yield packer.pack(key) + packer.pack(value)
    for key, column in columns.items():
        yield packer.pack(key)
        yield (
            _LARGE_BINARY + column.tell().to_bytes(4) if key in _BINARIES else packer.pack_array_header(count)
        )
        column.seek(0)
        yield from iter(partial(column.read, 16 * CHUNK), b"")


def _doc(vocab: Any, document: Document, rows: list[Row], user_data: Mapping[str, Any]) -> Any:
    """The same text, with white space other than single spaces as tokens, as spaCy has it."""
    text, entities = document.text, without_overlaps(rows)
    extents, spaces, sentence_starts = list[tuple[int, int]](), list[bool](), list[bool]()

    def add_space_before(position: int) -> None:
        start = extents[-1][1] if extents else 0
        if extents and start < position and text[start] == " ":
            spaces[-1], start = True, start + 1
        if start < position:
            add(start, position, is_first=not extents)

    def add(start: int, end: int, *, is_first: bool) -> None:
        extents.append((start, end))
        spaces.append(False)
        sentence_starts.append(is_first)

    for sentence in tagged_sentences(
        document, entities, [edge for row in rows for edge in (row.start, row.end)]
    ):
        for place, (start, end, _) in enumerate(sentence):
            add_space_before(start)
            add(start, end, is_first=place == 0)
    add_space_before(len(text))

    words = [text[start:end] for start, end in extents]
    doc = Doc(
        vocab, words, spaces, user_data={"document": document.id, **user_data}, sent_starts=sentence_starts
    )
    firsts = {start: token for token, (start, _) in enumerate(extents)}
    lasts = {end: token for token, (_, end) in enumerate(extents)}

    def span(row: Row) -> Any:
        return Span(
            doc, firsts[row.start], lasts[row.end] + 1, row.group, kb_id=listed_concepts(row.concepts)
        )

    doc.set_ents(list(map(span, entities)))
    doc.spans[_ALL_SPANS] = list(map(span, rows))
    return doc
