"""PubMed's own XML, whose citations inline IeXML adds its tags to."""

from typing import Any

from harmonizer.io.format import FORMATS
from harmonizer.io.inline_reader import InlineReader, local_name
from harmonizer.io.xml_format import Adder, XmlFormat


@FORMATS.register("pubmed")
class Pubmed(XmlFormat):
    """Citations as PubMed hands them out."""

    label = "PubMed XML"
    position = 30
    elements = ("MedlineCitation", "BookDocument")

    def adder(self, element: Any, *, is_named: bool) -> Adder | None:
        return InlineReader.add_citation if local_name(element) in self.elements else None
