"""Inline IeXML."""

import re
from typing import Any

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import Document, Shard
from harmonizer.core.spans import Spans
from harmonizer.disk.streams import Stream
from harmonizer.formats.base.format import FORMATS, TextFormat
from harmonizer.formats.iexml.citations import CITATIONS, CitationFormat
from harmonizer.formats.iexml.standoff import standoff_adder
from harmonizer.formats.iexml.writer import citation
from harmonizer.formats.shared.xml.escaping import XML_DECLARATION
from harmonizer.formats.shared.xml.format import Adder
from harmonizer.formats.shared.xml.frame import split_trimming_instruction, with_trimming_instruction

_OWN_CITATION = re.compile(r"<PubmedArticle><MedlineCitation><PMID>[^<]*</PMID><Article>\n<ArticleTitle")


@FORMATS.register("iexml")
class Iexml(CitationFormat, TextFormat):
    """CALBC's own format: PubMed citations with `<e>` around each mention.

    It also reads the stand-off kind.
    """

    label = "IeXML"
    position = 10
    endings = (".xml", ".iexml")
    elements = (*CITATIONS, "document")
    header = f"{XML_DECLARATION}<PubmedArticleSet>\n"
    footer = "</PubmedArticleSet>\n"
    holds_parts = True
    holds_trimming = True

    @classmethod
    def is_own(cls, stream: Stream) -> bool:
        head = split_trimming_instruction(stream.head)[1]
        return head.startswith(cls.header) and bool(_OWN_CITATION.match(head, len(cls.header)))

    @classmethod
    def trimming_in(cls, stream: Stream) -> str:
        return split_trimming_instruction(stream.head)[0]

    @property
    def opening(self) -> str:
        return with_trimming_instruction(self.header, self.trimming)

    def adder(self, element: Any, *, is_named: bool) -> Adder | None:
        return super().adder(element, is_named=is_named) or standoff_adder(element)

    def render(self, document: Document, rows: list[Row]) -> str:
        return citation(document, rows)

    def render_shard(self, shard: Shard, spans: Spans, *, text: bool = True) -> str:
        if text and type(self).render is Iexml.render:
            from harmonizer.formats.iexml.shard_writer import citations  # Only here: it loads Arrow.

            return citations(shard, spans)
        return super().render_shard(shard, spans, text=text)
