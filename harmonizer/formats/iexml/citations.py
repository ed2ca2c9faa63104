"""The formats that consist of PubMed's citations, with or without tags in their text."""

from collections.abc import Iterator
from typing import Any, ClassVar

from harmonizer.core.plugin import BUILT_IN
from harmonizer.formats.iexml.plain_citations import with_plain_blocks_read
from harmonizer.formats.iexml.reader import add_citation
from harmonizer.formats.shared.xml.elements import local_name
from harmonizer.formats.shared.xml.format import Adder, Blocks, XmlFormat, XmlReader, element_names
from harmonizer.formats.shared.xml.frame import Frame

CITATIONS = ("MedlineCitation", "BookDocument")


class CitationFormat(XmlFormat):
    elements: ClassVar[tuple[str, ...]] = CITATIONS

    def adder(self, element: Any, *, is_named: bool) -> Adder | None:
        return add_citation if local_name(element) in CITATIONS else None

    def read_ahead(self, chunks: Iterator[bytes], frame: Frame, line: int, reader: XmlReader) -> Blocks:
        elements = element_names(reader.formats)
        # Another package's format may read a citation in a way of its own.
        packages = {format.package for format in reader.formats if "MedlineCitation" in format.elements}
        if packages != {BUILT_IN} or frame.root in elements or frame.record_end in (b"", b"</document>"):
            return chunks
        return with_plain_blocks_read(chunks, frame, line, elements, reader)
