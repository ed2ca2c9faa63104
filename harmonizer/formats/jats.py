"""JATS, the XML in which PubMed Central hands out full text."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from harmonizer.core.corpus import Section
from harmonizer.formats.base.format import FORMATS
from harmonizer.formats.base.raw import RawDocument
from harmonizer.formats.shared.xml.elements import line_of, local_name
from harmonizer.formats.shared.xml.format import Adder, XmlFormat, XmlReader

_META = "{*}front/{*}article-meta"
_TEXT_PATHS = (f"{_META}/{{*}}abstract", "{*}body", "{*}back/{*}app-group", "{*}floats-group")
_BLOCKS = {
    *("p", "title", "sec", "abstract", "caption", "fig", "table-wrap", "tr", "list", "list-item", "def-item"),
    *("disp-quote", "disp-formula", "boxed-text", "preformat", "code", "fn", "supplementary-material"),
}
# Their edges separate words.
_SPACED = {"td", "th", "label", "term", "break"}
# Identifiers, references, and second spellings of formulas and figures.
_SKIPPED = {
    *("object-id", "ref-list", "permissions"),
    *("tex-math", "annotation", "annotation-xml", "alt-text", "long-desc"),
}


@FORMATS.register("jats")
class Jats(XmlFormat):
    """Full-text articles, as PubMed Central and Europe PMC hand them out."""

    label = "JATS full text"
    position = 35
    elements = ("article",)

    def adder(self, element: Any, *, is_named: bool) -> Adder | None:
        return _add_article if local_name(element) == "article" and element.find(_META) is not None else None


def _add_article(reader: XmlReader, article: Any) -> None:
    title = article.find(f"{_META}/{{*}}title-group/{{*}}article-title")
    texts = ["" if title is None else " ".join(_blocks(title))]
    texts += [text for path in _TEXT_PATHS for holder in article.iterfind(path) for text in _blocks(holder)]
    document = RawDocument(_id(article), line_of(article), "\n".join(texts).removeprefix("\n"))
    start = 0
    for text in texts:
        document.sections.append(Section(start, start + len(text)))
        start += len(text) + 1 if text else 0
    document.lines = [0] * len(texts)
    reader.add(document)


def _id(article: Any) -> str:
    found = article.iterfind(f"{_META}/{{*}}article-id")
    ids = {id.get("pub-id-type"): (id.text or "").strip() for id in found}
    if number := ids.get("pmcid") or ids.get("pmc"):
        return f"PMC{number.removeprefix('PMC')}"
    return ids.get("pmid") or ids.get("doi") or ""


def _blocks(holder: Any) -> Iterator[str]:
    """Headings, paragraphs, captions and table rows, in their order, with white space as it is displayed."""
    pieces: list[str] = []
    for event, element in (walk := etree.iterwalk(holder, events=("start", "end"))):
        name = local_name(element)
        if name in _BLOCKS or element is holder:
            # Not str.split, which would also take no-break and thin spaces.
            if text := b" ".join("".join(pieces).encode().split()).decode().strip():
                yield text
            pieces = []
        elif name in _SPACED:
            pieces.append(" ")
        if event == "end":
            pieces.append(element.tail or "")
        elif name in _SKIPPED:
            walk.skip_subtree()
        else:
            pieces.append(element.text or "")
