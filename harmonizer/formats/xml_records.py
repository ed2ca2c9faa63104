"""Streaming through IeXML of either kind, one document's tree at a time."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from lxml import etree

from harmonizer.formats.inline_reader import InlineReader, line_of, local_name
from harmonizer.formats.source import SourceDocument
from harmonizer.formats.standoff import add_standoff_document
from harmonizer.formats.streams import MAX_DOCUMENT_BYTES, Stream
from harmonizer.problems import InputError, ProblemLog, quoted, refusal

_BATCH_BYTES = 2**20
_CITATIONS = ("MedlineCitation", "BookDocument")
_PARSER_POSITION = re.compile(r",? line \d+, column \d+$")
_Adder = Callable[[InlineReader, Any], None]


def read_xml(stream: Stream, log: ProblemLog, *, chunks: bool = False) -> Iterator[SourceDocument]:
    reader = InlineReader(log, chunks=chunks)
    for record, add in _records(stream):
        add(reader, record)
        if reader.pending_bytes > _BATCH_BYTES:
            yield from reader.flush()
    yield from reader.flush()


def _records(stream: Stream) -> Iterator[tuple[Any, _Adder]]:
    parser = etree.XMLPullParser(
        events=("end",),
        tag=[f"{{*}}{name}" for name in (*_CITATIONS, "document")],
        # False would silently drop an entity that stands inside an attribute.
        resolve_entities="internal",
        no_network=True,
        load_dtd=False,
        remove_comments=True,
        remove_pis=True,
    )
    pending, line, root = 0, None, None
    try:
        for chunk in stream.chunks():
            pending += len(chunk)
            if pending > MAX_DOCUMENT_BYTES:
                message = f"The next {MAX_DOCUMENT_BYTES >> 20} MiB hold no complete document."
                raise refusal("too-large", message, line=line)
            parser.feed(chunk)
            last = None
            for _, element in parser.read_events():
                if add := _adder(element):
                    yield element, add
                    last = element
            if last is not None:
                pending, line = 0, line_of(last)
                _free_up_to(last)
        root = parser.close()
    except etree.XMLSyntaxError as error:
        raise _syntax_error(error, parser) from None
    if line is None:
        raise refusal(
            "no-documents", f"The XML's root is {quoted(local_name(root))}, with no IeXML document inside."
        )


def _adder(element: Any) -> _Adder | None:
    """None for the `document` that inline files have as a mere wrapper of sentences."""
    if local_name(element) in _CITATIONS:
        return InlineReader.add_citation
    if (parent := element.getparent()) is None:
        return None if element.find("{*}unit") is None else add_standoff_document
    if parent.getparent() is None and local_name(parent) == "collection":
        return InlineReader.add_passages
    return add_standoff_document if local_name(parent).lower() == "corpus" else None


def _free_up_to(element: Any) -> None:
    """Drop all that the parser has finished with, whatever its tag, so that memory stays flat."""
    while (parent := element.getparent()) is not None:
        del parent[: parent.index(element)]
        element = parent


def _syntax_error(error: etree.XMLSyntaxError, parser: Any) -> InputError:
    first = next(iter(parser.feed_error_log.filter_from_errors()), None)
    reason, line = (first.message, first.line) if first else (error.msg, error.lineno)
    reason = _PARSER_POSITION.sub("", reason or "")
    if error.code == etree.ErrorTypes.ERR_INVALID_ENCODING:
        return refusal("bad-encoding", "The bytes are not in the encoding that the file declares.", line=line)
    return refusal("bad-xml", f"The XML is not well-formed: {quoted(reason, 160)}.", line=line)
