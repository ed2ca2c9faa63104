"""PubMed's own XML, whose citations inline IeXML adds its tags to."""

from typing import Any

from harmonizer.formats.base.format import FORMATS
from harmonizer.formats.shared.inline_reader import InlineReader, local_name
from harmonizer.formats.shared.xml.format import Adder, XmlFormat


@FORMATS.register("pubmed")
class Pubmed(XmlFormat):
    """Citations as PubMed hands them out."""

    label = "PubMed XML"
    position = 30
    elements = ("MedlineCitation", "BookDocument")

    def adder(self, element: Any, *, is_named: bool) -> Adder | None:
        return InlineReader.add_citation if local_name(element) in self.elements else None
