"""Whatizit's output: citations, or passages laid out like BioC's, with inline `z:` tags."""

from typing import Any

from harmonizer.core.problems import Problem
from harmonizer.formats.base.format import FORMATS
from harmonizer.formats.base.raw import RawDocument
from harmonizer.formats.iexml.citations import CITATIONS, CitationFormat
from harmonizer.formats.iexml.reader import add_inline
from harmonizer.formats.shared.xml.elements import is_document_in, line_of
from harmonizer.formats.shared.xml.format import Adder, XmlReader


@FORMATS.register("whatizit")
class Whatizit(CitationFormat):
    """The output of EMBL-EBI's Whatizit."""

    label = "Whatizit"
    position = 40
    elements = (*CITATIONS, "document")

    def adder(self, element: Any, *, is_named: bool) -> Adder | None:
        if is_document_in(element, parent="collection", child="passage"):
            return _add_passages if is_named or _is_whatizit(element) else None
        return super().adder(element, is_named=is_named)


def _is_whatizit(document: Any) -> bool:
    if next(document.iter("{*}annotation", "{*}sentence"), None) is not None:
        return False
    # Whatizit may have found nothing to tag, and its passages need no offsets.
    if document.find("{*}passage/{*}offset") is None:
        return document.find("{*}passage/{*}text") is not None
    return document.find("{*}passage/{*}text/*") is not None


def _add_passages(reader: XmlReader, document: Any) -> None:
    if (found := next(document.iter("{*}annotation", "{*}sentence"), None)) is not None:
        reader.log.error(Problem("unknown-format", "This is BioC, not Whatizit's output.", line_of(found)))
    elif id := document.findtext("{*}id", "").strip():
        add_inline(
            reader, RawDocument(id, line_of(document)), document.findall("{*}passage/{*}text") or [None]
        )
    else:
        reader.log.error(Problem("missing-id", "This <document> has no <id>.", line_of(document)))
