"""A short cut for the citations that nearly all large XML files consist of.

Building a tree, visiting it and writing its elements out again for `scan` takes over a third of a validation.
So lxml only checks that a block of the file is well-formed, and `scan` gets the file's own bytes. A block
with anything unusual, such as a comment or a citation without a title, is left to the parser.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from lxml import etree

from harmonizer.core.arrays import Ints, expand_ranges, ints
from harmonizer.formats.base.labels import CACHED_LABELS
from harmonizer.formats.base.raw import RawDocument
from harmonizer.formats.iexml.markup import Markup, brackets, scan_at, tag_attributes, tag_name
from harmonizer.formats.iexml.reader import MAX_DEPTH, Scanned, joint_of
from harmonizer.formats.shared.xml.format import Blocks, Bypassed, XmlReader
from harmonizer.formats.shared.xml.frame import Frame

_BLOCK_BYTES = 2**20
# Each try that fails is work done twice, so a file with few plain blocks soon gets no more tries.
_SPARE_TRIES = 2
_OTHER, _CITATION, _PMID, _TITLE, _ABSTRACT, _OTHER_ABSTRACT, _MENTION, _UNUSUAL = range(8)
_ROLES = {
    "MedlineCitation": _CITATION,
    "PMID": _PMID,
    "ArticleTitle": _TITLE,
    "AbstractText": _ABSTRACT,
    "e": _MENTION,
    "PassageList": _UNUSUAL,
}
# A start tag whose attributes `tag_attributes` reads as a parser would. Only a tree's builder checks xml:id.
_PLAIN_TAG = re.compile(
    r'<[^\s/>]+(?: (?!xml:id=)[^\s=]+="(?:[^"&\t\n]|&(?:amp|lt|gt|quot|apos|#9|#10|#13);)*+")*+ ?/?>'
)


class _NoTree:
    """A parser's target that asks for no events, so that the parser only checks."""

    def close(self) -> None:
        return


def with_plain_blocks_read(
    chunks: Iterator[bytes], frame: Frame, line: int, elements: frozenset[str], reader: XmlReader
) -> Blocks:
    """The bytes after the frame's opening, which start on `line`, with the plain blocks read already.

    `elements` are the names of all that can be a document.
    """
    target: Any = _NoTree()
    parser = etree.XMLParser(target=target, resolve_entities=False, no_network=True)
    others, tries, rest = elements - {"MedlineCitation"}, _SPARE_TRIES, b""
    while tries:
        block, end, rest = _next_block(rest, chunks).rpartition(frame.record_end)
        block += end
        # A block that is well-formed alone also ends outside any record, comment or CDATA section.
        if not block or not _is_well_formed(b"".join([frame.root_tag, block, frame.closing]), parser):
            yield block
            break
        lines = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        citations = _citations(block, line, others, reader)
        yield block if citations is None else Bypassed(lines, citations, citations.documents[-1].line)
        line, tries = line + lines, tries + (-1 if citations is None else 1)
    yield rest
    yield from chunks


def _next_block(start: bytes, chunks: Iterator[bytes]) -> bytes:
    read, size = [start], 0
    while size < _BLOCK_BYTES and (chunk := next(chunks, b"")):
        read.append(chunk)
        size += len(chunk)
    return b"".join(read)


def _is_well_formed(content: bytes, parser: Any) -> bool:
    try:
        etree.fromstring(content, parser)
    except etree.XMLSyntaxError:
        return False
    return not len(parser.error_log)


@lru_cache(CACHED_LABELS)
def _role(tag: str, other_documents: frozenset[str]) -> int:
    name = tag_name(tag).rpartition(":")[2]
    if name in other_documents or not _PLAIN_TAG.fullmatch(tag):
        return _UNUSUAL
    return _OTHER_ABSTRACT if name.endswith("OtherAbstract") else _ROLES.get(name, _OTHER)


def _plain_markup(block: bytes) -> Markup | None:
    if b"\r" in block and b"\r" in (block := block.replace(b"\r\n", b"\n")):
        return None
    raw = np.frombuffer(block, np.uint8)
    edges = brackets(raw)
    starts = edges[::2]
    # Each < of well-formed XML has its >, so only a > that ends no tag can keep them from taking turns.
    if len(edges) % 2 or (raw[starts] != ord("<")).any() or np.isin(raw[starts + 1], list(b"!?")).any():
        return None
    return scan_at(block, edges)


def _citations(block: bytes, line: int, other_documents: frozenset[str], reader: XmlReader) -> Scanned | None:
    """What `add_citation` would find in the block, or None if it is not plain."""
    if (markup := _plain_markup(block)) is None or markup.depth.max() > MAX_DEPTH:
        return None
    role = ints(_role(tag, other_documents) for tag in markup.tags)[markup.tag]
    if (role == _UNUSUAL).any() or (found := _pmids_and_sections(markup, role)) is None:
        return None
    pmids, sections = found
    ids = [text.strip() for text in markup.texts(pmids)]
    if not all(ids):
        return None
    attributes = {
        code: dict(tag_attributes(markup.tags[code]))
        for code in set(markup.tag[np.append(pmids, sections)].tolist())
    }
    of_pmids, of_sections = ([attributes[code] for code in markup.tag[rows].tolist()] for rows in found)
    lines, edges = (markup.newlines[sections] + line).tolist(), sections.searchsorted(pmids).tolist()
    documents = []
    for id, pmid_line, pmid, low, high in zip(
        ids, (markup.newlines[pmids] + line).tolist(), of_pmids, edges, [*edges[1:], None], strict=True
    ):
        is_revision = pmid.get("Version", "1") != "1"
        document = RawDocument(id, pmid_line, lines=lines[low:high], may_repeat=is_revision)
        if reader.request.is_corpus:
            document.joints = [
                joint_of(s.get("Separator"), s.get("xml:space")) for s in of_sections[low:high]
            ]
        documents.append(document)
    return Scanned(
        markup.only(sections), documents, [section.get("Label", "") for section in of_sections], reader
    )


def _pmids_and_sections(markup: Markup, role: Ints) -> tuple[Ints, Ints] | None:
    """Their rows, if each citation starts with its PMID, has its one title first, and no stray mention."""
    citations, translations = np.flatnonzero(role == _CITATION), np.flatnonzero(role == _OTHER_ABSTRACT)
    texts = np.flatnonzero((role == _TITLE) | (role == _ABSTRACT))
    if not len(citations) or any(_are_nested(markup, rows) for rows in (citations, translations, texts)):
        return None
    pmids = citations + 1
    if (markup.stop[citations] == pmids).any() or (role[pmids] != _PMID).any():
        return None
    translation = _holders(markup, translations, texts)
    translated, sections = texts[translation >= 0], texts[translation < 0]
    citation = _holders(markup, citations, sections)
    titles = np.flatnonzero(role[sections] == _TITLE)
    is_plain = (
        (markup.stop[pmids] == pmids + 1).all()
        and (role[translated] == _ABSTRACT).all()
        and (markup.depth[translated] == markup.depth[translation[translation >= 0]] + 1).all()
        and (citation >= 0).all()
        and np.array_equal(citation[titles], citations)
        and np.array_equal(titles, sections.searchsorted(citations))
        and (role[expand_ranges(sections, markup.stop[sections])[1]] == _MENTION).sum()
        == (role == _MENTION).sum()
    )
    return (pmids, sections) if is_plain else None


def _are_nested(markup: Markup, rows: Ints) -> bool:
    return bool((markup.stop[rows[:-1]] > rows[1:]).any())


def _holders(markup: Markup, outer: Ints, rows: Ints) -> Ints:
    """For each row, the one of the `outer` rows that it lies in, or -1."""
    before = np.append(-1, outer)[outer.searchsorted(rows)]
    return np.where(rows < markup.stop[before], before, -1)
