"""Parsed elements as columns: their plain text, and where each element starts and ends in it.

Visiting every element from Python costs several times the parse itself. So lxml writes the parsed
elements out again, in a form where `<` and `>` stand only around tags, and NumPy finds those.
"""

import html
import re
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Any

import numpy as np
from lxml import etree

from harmonizer.core.arrays import Ints, expand_ranges, ints, numbered, order_by

Attributes = tuple[tuple[str, str], ...]
_ATTRIBUTE = re.compile(r' ([^ =]+)="([^"]*)"')
_TAG_NAME = re.compile(r"<([^ />]*)")
_ENTITIES = {b"lt": b"<", b"gt": b">", b"amp": b"&", b"quot": b'"', b"apos": b"'"}
# With Arrow a scan is five times as fast, but a small file should not wait for it to load.
_MANY_ELEMENTS = 500


def serialised(element: Any) -> bytes:
    return etree.tostring(element, encoding="utf-8", with_tail=False)


def tag_name(tag: str) -> str:
    return _TAG_NAME.split(tag, maxsplit=1)[1]


def tag_attributes(tag: str) -> Attributes:
    found = _ATTRIBUTE.findall(tag)
    return tuple((name, html.unescape(value)) for name, value in found) if "&" in tag else tuple(found)


@dataclass(frozen=True, eq=False)
class Markup:
    """A row for each element, in the order of the start tags. `tag` indexes the distinct start `tags`.

    A row's descendants are the rows after it, up to `stop`. `roots` are the rows of the fragments themselves,
    and `newlines` counts the line breaks in the text before a row.
    """

    text: str
    tags: list[str]
    tag: Ints
    start: Ints
    end: Ints
    stop: Ints
    newlines: Ints
    roots: Ints
    depth: Ints

    def texts(self, rows: Ints) -> list[str]:
        edges = zip(self.start[rows].tolist(), self.end[rows].tolist(), strict=True)
        return [self.text[start:end] for start, end in edges]

    def only(self, roots: Ints) -> "Markup":
        """As if these elements, of which none holds another, had been scanned alone."""
        root, rows = expand_ranges(roots, self.stop[roots])
        lengths, sizes = self.end[roots] - self.start[roots] + 1, self.stop[roots] - roots
        shift = (np.cumsum(lengths) - lengths - self.start[roots])[root]
        new_roots = np.cumsum(sizes) - sizes
        is_used = np.bincount(self.tag[rows], minlength=len(self.tags)) > 0
        return Markup(
            text=" ".join(self.texts(roots)),
            tags=list(compress(self.tags, is_used.tolist())),
            tag=(np.cumsum(is_used) - 1)[self.tag[rows]],
            start=self.start[rows] + shift,
            end=self.end[rows] + shift,
            stop=self.stop[rows] + (new_roots - roots)[root],
            newlines=self.newlines[rows],
            roots=new_roots,
            depth=self.depth[rows] - self.depth[roots][root] + 1,
        )


def scan(fragments: list[bytes]) -> Markup:
    """The markup of `serialised` elements, with one space between their texts."""
    content = b" ".join(fragments)
    return scan_at(content, brackets(np.frombuffer(content, np.uint8)))


def brackets(raw: Any) -> Ints:
    """The places of all < and > in an array of bytes."""
    return np.flatnonzero((raw | 2) == ord(">"))


def scan_at(content: bytes, places: Ints) -> Markup:
    """The markup of well-formed elements, whose `brackets` at these places all stand around tags."""
    raw = np.frombuffer(content, np.uint8)
    # Tags and the texts between them take turns.
    edges = places.copy()
    edges[1::2] += 1
    position = _characters_before(content, edges)

    closes, is_empty = raw[edges[::2] + 1] == ord("/"), raw[edges[1::2] - 2] == ord("/")
    opens = np.flatnonzero(~closes)
    level = np.cumsum(~closes & ~is_empty) - np.cumsum(closes) + closes
    # Among the tags of one level, each start tag is followed by its own end tag.
    paired = np.flatnonzero(~is_empty)
    paired = paired[order_by(level[paired])]
    partner = np.arange(len(closes))
    partner[paired[::2]] = paired[1::2]

    text, tag, tags = _text_and_tags(content, edges, opens)
    return Markup(
        text=_unescaped(text).decode(),
        tags=tags,
        tag=tag,
        start=position[opens],
        end=position[partner[opens]],
        stop=np.cumsum(~closes)[partner[opens]],
        newlines=np.flatnonzero(raw == ord("\n")).searchsorted(edges[2 * opens]),
        roots=np.flatnonzero((level + is_empty)[opens] == 1),
        depth=level[opens],
    )


def _text_and_tags(content: bytes, edges: Ints, opens: Ints) -> tuple[bytes, Ints, list[str]]:
    """All that stands between tags; each start tag's number; and the distinct start tags."""
    if len(opens) < _MANY_ELEMENTS:
        cut = [content[start:end] for start, end in pairwise(edges.tolist())]
        return b"".join(cut[1::2]), *numbered(cut[2 * row].decode() for row in opens.tolist())
    import pyarrow as pa

    def as_arrow(rows: Ints) -> pa.Array:
        # Not pa.array, whose first call imports pandas.
        return pa.Array.from_buffers(pa.int64(), len(rows), [None, pa.py_buffer(rows.astype(np.int64))])

    buffers = [None, *map(pa.py_buffer, (edges, content))]
    pieces = pa.Array.from_buffers(pa.large_string(), len(edges) - 1, buffers)
    texts = pieces.take(as_arrow(np.arange(1, len(pieces), 2)))
    distinct = pieces.take(as_arrow(2 * opens)).dictionary_encode()
    tag = np.frombuffer(distinct.indices.buffers()[1], np.int32, len(opens))
    return texts.buffers()[2].to_pybytes() if len(texts) else b"", tag, distinct.dictionary.to_pylist()


def _unescaped(text: bytes) -> bytes:
    # Splitting at one byte is many times faster than a regular expression's search.
    plain, *escaped = text.split(b"&")
    pieces = [plain]
    for after_ampersand in escaped:
        name, _, rest = after_ampersand.partition(b";")
        pieces += _ENTITIES.get(name) or _numbered_character(name), rest
    return b"".join(pieces)


def _numbered_character(reference: bytes) -> bytes:
    return chr(int(reference[2:], 16) if reference.startswith(b"#x") else int(reference[1:])).encode()


def _characters_before(content: bytes, edges: Ints) -> Ints:
    """For each tag, the length of the text before it: its bytes, less those that are no characters."""
    raw, sizes = np.frombuffer(content, np.uint8), np.append(0, edges[2::2] - edges[1:-1:2])
    trailing, escapes = np.flatnonzero(raw.view(np.int8) < -64), np.flatnonzero(raw == ord("&"))
    lengths = ints(content.index(b";", place) - place for place in escapes.tolist())
    for places, extra_bytes in ((trailing, 1), (escapes, lengths)):
        piece = edges.searchsorted(places, "right")
        np.subtract.at(sizes, piece // 2, np.where((piece % 2 == 0) & (piece > 0), extra_bytes, 0))
    return np.cumsum(sizes)
