"""CoNLL columns."""

from collections.abc import Iterator

from pydantic import Field

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import Document
from harmonizer.core.problems import ProblemLog
from harmonizer.disk.streams import Stream
from harmonizer.formats.base.format import FORMATS, PROVENANCE, Loss, TextFormat
from harmonizer.formats.base.raw import RawDocument, ReadRequest
from harmonizer.formats.conll import layout, reader
from harmonizer.formats.shared.tags import tagged_sentences

# spaCy knows a document's start only by exactly this line, and takes a comment for a token.
_DOCUMENT_START = "-DOCSTART- -X- O O\n\n"


@FORMATS.register("conll")
class Conll(TextFormat):
    """A token and its tag on each line, as sequence taggers read and write them."""

    label = "CoNLL"
    position = 120
    priority = 40
    endings = (".conll", ".iob", ".bio")
    lacks = (Loss.OVERLAPS, Loss.CONCEPTS, *PROVENANCE)

    token_column: int | None = Field(
        default=None, ge=1, description="The column of the tokens, from 1. By default the content tells."
    )
    tag_column: int | None = Field(
        default=None, ge=1, description="The column of the tags, from 1. By default the content tells."
    )

    @classmethod
    def recognises(cls, stream: Stream) -> bool:
        return layout.recognises(stream.head_lines)

    @classmethod
    def is_own(cls, stream: Stream) -> bool:
        return stream.head.startswith(_DOCUMENT_START) and f"\t{layout.ID_PREFIX}" in stream.head

    def read(self, stream: Stream, log: ProblemLog, request: ReadRequest) -> Iterator[RawDocument]:
        return reader.read_conll(stream, log, request, token=self.token_column, tag=self.tag_column)

    def render(self, document: Document, rows: list[Row]) -> str:
        text, id = document.text, f"{layout.ID_PREFIX}{document.id}"
        sentences = (
            "".join(f"{text[start:end]}\t{start}\t{end}\t{id}\t{tag}\n" for start, end, tag in sentence)
            for sentence in tagged_sentences(document, rows)
        )
        return _DOCUMENT_START + "\n".join(sentences) + "\n"
