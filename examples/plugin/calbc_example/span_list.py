"""A format: after a fixed first line, a span on each line, such as `PRGE at 0-4 in 12345`."""

import re
from collections.abc import Iterator

from pydantic import Field

from harmonizer import Document
from harmonizer.plugins import (
    FORMATS,
    PROVENANCE,
    Loss,
    RawDocument,
    RawMention,
    ReadRequest,
    Stream,
    TextFormat,
    parse_columns,
)
from harmonizer.problems import Problem, ProblemLog, quoted
from harmonizer.tables import Row

_LINE = re.compile(r"(\S+) at ([0-9]{1,9})-([0-9]{1,9}) in (\S+)")


@FORMATS.register("span-list")
class SpanList(TextFormat):
    """A span on each line, in words."""

    label = "Span list"
    endings = (".spans",)
    header = "%span-list\n"
    lacks = (Loss.CONCEPTS, Loss.EMPTY_DOCUMENTS, *PROVENANCE)
    can_omit_text = True

    origin: int = Field(default=0, ge=0, le=1, description="The offset of a document's first character.")

    @classmethod
    def recognises(cls, stream: Stream) -> bool:
        return stream.head.startswith(cls.header.strip())

    def read(self, stream: Stream, log: ProblemLog, request: ReadRequest) -> Iterator[RawDocument]:
        for number, line in enumerate(map(str.strip, stream.lines()), start=1):
            if found := _LINE.fullmatch(line):
                label, start, end, document = found.groups()
                edges = int(start) - self.origin, int(end) - self.origin
                mention = RawMention(*edges, text="", label_set=parse_columns(label, ""), line=number)
                yield RawDocument(document, number, mentions=[mention])
            elif line not in ("", self.header.strip()):
                log.error(Problem("bad-line", f"{quoted(line)} is not GROUP at START-END in ID.", number))

    def render(self, document: Document, rows: list[Row]) -> str:
        return "".join(
            f"{row.group} at {row.start + self.origin}-{row.end + self.origin} in {document.id}\n"
            for row in rows
        )
