"""Telling a file's format from its content."""

from collections.abc import Iterator

from harmonizer.formats import pubtator, table
from harmonizer.formats.source import SourceDocument
from harmonizer.formats.streams import Stream
from harmonizer.formats.xml_records import read_xml
from harmonizer.problems import ProblemLog, quoted, refusal


def source_documents(stream: Stream, log: ProblemLog, *, chunks: bool = False) -> Iterator[SourceDocument]:
    head = stream.head.lstrip()
    if not head:
        raise refusal("no-documents", "The file is empty, or starts with nothing but white space.")
    if head.startswith("<"):
        return read_xml(stream, log, chunks=chunks)
    if table.recognises(head):
        return table.read_table(stream, log)
    if pubtator.recognises(head):
        return pubtator.read_pubtator(stream, log)
    raise refusal(
        "unknown-format",
        f"The file starts with {quoted(head)}. It is not XML, and it has neither PubTator lines nor a header "
        "with the columns document, start, end and group.",
        line=1,
    )
