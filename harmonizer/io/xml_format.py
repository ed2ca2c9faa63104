"""Streaming through XML of any kind, one document's tree at a time."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from lxml import etree

from harmonizer.core.problems import InputError, ProblemLog, quoted, refusal
from harmonizer.formats.bioc.as_xml import add_bioc_document
from harmonizer.formats.standoff import add_standoff_document
from harmonizer.io.inline_reader import InlineReader, line_of, local_name
from harmonizer.io.raw import RawDocument, ReadRequest
from harmonizer.io.streams import MAX_DOCUMENT_BYTES, Stream

_BATCH_BYTES = 2**20
_CITATIONS = ("MedlineCitation", "BookDocument")
_PARSER_POSITION = re.compile(r",? line \d+, column \d+$")
# libxml2 ends these messages with advice that only a programmer can follow.
_PARSER_LIMIT = re.compile(r"(.*?),? (?:try|use|see) (?:XML_PARSE_HUGE|xmlCtxtSetMaxAmplification)")
_Adder = Callable[[InlineReader, Any], None]
# The kinds of document that each name of a format allows.
KINDS: dict[str, tuple[_Adder, ...]] = {
    "iexml": (InlineReader.add_citation, add_standoff_document),
    "standoff": (add_standoff_document,),
    "pubmed": (InlineReader.add_citation,),
    "whatizit": (InlineReader.add_citation, InlineReader.add_passages),
    "bioc": (add_bioc_document,),
}


def read_xml(stream: Stream, log: ProblemLog, request: ReadRequest) -> Iterator[RawDocument]:
    reader = InlineReader(log, request)
    for record, add in _records(stream, request.format):
        add(reader, record)
        if reader.pending_bytes > _BATCH_BYTES:
            reader.finish()
        if reader.finished:
            yield from reader.finished
            reader.finished.clear()
    reader.finish()
    yield from reader.finished


def _records(stream: Stream, format: str | None) -> Iterator[tuple[Any, _Adder]]:
    parser = etree.XMLPullParser(
        events=("end",),
        tag=[f"{{*}}{name}" for name in (*_CITATIONS, "document")],
        # False would silently drop an entity that stands inside an attribute.
        resolve_entities="internal",
        no_network=True,
        # Otherwise a text of 10 MB is an error. Before 2.11 this also turned off the check on entity bombs.
        huge_tree=etree.LIBXML_VERSION >= (2, 11),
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
                if (add := _adder(element, format)) and (format is None or add in KINDS[format]):
                    yield element, add
                    last = element
            if last is not None:
                pending, line = 0, line_of(last)
                _free_up_to(last)
        root = parser.close()
    except etree.XMLSyntaxError as error:
        raise _syntax_error(error, parser) from None
    if line is None:
        wanted = f"document in the format {format}" if format else "IeXML, PubMed or BioC document"
        raise refusal(
            "no-documents", f"The XML's root is {quoted(local_name(root))}, with no {wanted} inside."
        )


def _adder(element: Any, format: str | None) -> _Adder | None:
    """None for the `document` that inline files have as a mere wrapper of sentences."""
    if local_name(element) in _CITATIONS:
        return InlineReader.add_citation
    holder = "" if (parent := element.getparent()) is None else local_name(parent).lower()
    if holder == "collection" or (not holder and element.find("{*}passage") is not None):
        is_inline = format == "whatizit" or (format is None and _is_whatizit(element))
        return InlineReader.add_passages if is_inline else add_bioc_document
    is_standoff = holder == "corpus" or (not holder and element.find("{*}unit") is not None)
    return add_standoff_document if is_standoff else None


def _is_whatizit(document: Any) -> bool:
    if next(document.iter("{*}annotation", "{*}sentence"), None) is not None:
        return False
    # Whatizit may have found nothing to tag, and its passages need no offsets.
    tags = "{*}passage/{*}text" + "/*" * (document.find("{*}passage/{*}offset") is not None)
    return document.find(tags) is not None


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
    if limit := _PARSER_LIMIT.match(reason):
        message = f"The XML's entities or nesting go past a safety limit: {quoted(limit[1], 160)}."
        return refusal("bad-xml", message, line=line)
    return refusal("bad-xml", f"The XML is not well-formed: {quoted(reason, 160)}.", line=line)
