"""CoNLL columns."""

from collections.abc import Iterator

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import Document
from harmonizer.core.problems import ProblemLog
from harmonizer.formats.conll import reader, writer
from harmonizer.io.format import FORMATS, PROVENANCE, Loss, TextFormat
from harmonizer.io.raw import RawDocument, ReadRequest
from harmonizer.io.streams import Stream


@FORMATS.register("conll")
class Conll(TextFormat):
    """A token and its tag on each line, as sequence taggers read and write them."""

    label = "CoNLL"
    position = 120
    priority = 40
    endings = (".conll", ".iob", ".bio")
    lacks = (Loss.OVERLAPS, Loss.CONCEPTS, *PROVENANCE)

    @classmethod
    def recognises(cls, stream: Stream) -> bool:
        return reader.recognises(stream.head_lines)

    def read(self, stream: Stream, log: ProblemLog, request: ReadRequest) -> Iterator[RawDocument]:
        return reader.read_conll(stream, log, request)

    def render(self, document: Document, rows: list[Row]) -> str:
        return writer.render(document, rows)
