"""PubMed's own XML, whose citations inline IeXML adds its tags to."""

from harmonizer.formats.base.format import FORMATS
from harmonizer.formats.iexml.citations import CitationFormat


@FORMATS.register("pubmed")
class Pubmed(CitationFormat):
    """Citations as PubMed hands them out."""

    label = "PubMed XML"
    position = 30
