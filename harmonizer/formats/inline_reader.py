"""Inline IeXML: the text, sentences and mentions of a citation. Plain PubMed XML is the same, untagged."""

from typing import Any

from harmonizer.corpus import Section
from harmonizer.formats.identifiers import Tagging, WordList, parse_mention, parse_whatizit
from harmonizer.formats.source import SourceDocument
from harmonizer.problems import Problem, ProblemLog, quoted

_MENTION, _SENTENCE, _WORD, _WHATIZIT, _MARKUP = range(5)
_KINDS = {"e": _MENTION, "s": _SENTENCE, "sent": _SENTENCE, "w": _WORD}
_LAST_EXACT_LINE = 65535


def local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def line_of(element: Any) -> int:
    line: int = element.sourceline or 0
    # Past this line libxml2 answers with the line on which the element's first text ends.
    return line - (element.text or "").count("\n") if line > _LAST_EXACT_LINE else line


class InlineReader:
    """Gathers one document at a time from elements whose content is its text."""

    def __init__(self, log: ProblemLog) -> None:
        self.log = log
        self._kinds: dict[str, int] = {}
        self.begin("", None)

    def begin(self, id: str, line: int | None) -> SourceDocument:
        self._document = SourceDocument(id, line)
        self._pieces: list[str] = []
        self._words: list[tuple[str, int, int, Any]] = []
        self._size = 0
        return self._document

    def add_section(self, element: Any, label: str = "") -> Section:
        if self._size:
            self._pieces.append(" ")
            self._size += 1
        start = self._size
        self._size = self._walk(element, start)
        section = Section(start, self._size, label)
        self._document.sections.append(section)
        self._document.lines.append(line_of(element))
        return section

    def finish(self) -> SourceDocument:
        self._document.text = "".join(self._pieces)
        return self._document

    def read_citation(self, citation: Any) -> SourceDocument | None:
        # Only the direct child counts: a citation also holds the PMIDs of its references.
        pmid = next(citation.iterchildren("{*}PMID"), None)
        if pmid is None or not (id := (pmid.text or "").strip()):
            self.log.error(Problem("missing-id", "This citation has no PMID.", line_of(citation)))
            return None
        document = self.begin(id, line_of(pmid))
        for part in list(citation.iter("{*}ArticleTitle", "{*}AbstractText")):
            if local_name(part.getparent()) == "OtherAbstract":
                continue
            if not document.sections and local_name(part) == "AbstractText":
                document.sections.append(Section(0, 0))
                document.lines.append(0)
            self.add_section(part, part.get("Label", ""))
            part.clear()
        for stray in citation.iter("{*}e"):
            message = f"{quoted(''.join(stray.itertext()))} is outside the title and the abstract."
            self.log.leave_out(Problem("outside-text", message, line_of(stray), id))
        return self.finish()

    def _walk(self, element: Any, position: int) -> int:
        """Take in an element's content, which starts at `position`; return where it ends."""
        # This loop is most of the cost of validation, so the common case makes no call of our own.
        add_text, kinds, marks = self._pieces.append, self._kinds, self._document.marks
        if text := element.text:
            add_text(text)
            position += len(text)
        for child in element:
            start = position
            if len(child):
                position = self._walk(child, position)
            elif text := child.text:
                add_text(text)
                position += len(text)
            kind = kinds.get(child.tag)
            if kind is None:
                kind = kinds[child.tag] = _kind_of(child)
            if kind == _MENTION:
                tagging = parse_mention(tuple(child.items()))
                if tagging.parts:
                    self._mark_words(child, start, position, tagging)
                if tagging.whole:
                    marks += (start, position, child.sourceline, tagging.whole)
            elif kind == _SENTENCE:
                self._document.sentences.append((start, position))
            elif kind == _WORD:
                owner = next(child.iterancestors("{*}e"), None)
                self._words.append((child.get("id", "").strip(), start, position, owner))
            elif kind == _WHATIZIT:
                tagging = parse_whatizit(local_name(child), tuple(child.items()))
                marks += (start, position, child.sourceline, tagging.whole)
            if text := child.tail:
                add_text(text)
                position += len(text)
        return position

    def _mark_words(self, element: Any, start: int, end: int, tagging: Tagging) -> None:
        first = len(self._words)
        while first and self._words[first - 1][1] >= start:
            first -= 1
        words = self._words[first:]
        # An <e> inside this one numbers its words for itself, so this one's own ids come first.
        own = _places_by_id([word[0] if word[3] is element else None for word in words])
        places = _places_by_id([word[0] for word in words]) | own
        line = line_of(element)
        for listed, meaning in tagging.parts:
            chosen = [places.get(id) for id in listed.ids]
            found = sorted({place for place in chosen if place is not None})
            text = "".join(element.itertext()) if None in chosen else ""
            if None not in chosen:
                extent = min(words[place][1] for place in found), max(words[place][2] for place in found)
                if not listed.is_range and found[-1] - found[0] >= len(found):
                    self.log.warn(
                        self._about(listed, "discontinuous", "has gaps; its outer extent is used", line)
                    )
            elif not words and len(set(listed.ids)) == len(text.split()):
                extent = start, end
                self.log.warn(self._about(listed, "implied-words", "has no <w>; the whole <e> is used", line))
            else:
                missing = listed.ids[chosen.index(None)]
                fault = f"of {quoted(text)} names the <w> {quoted(missing)}, which is missing or repeated"
                self.log.leave_out(self._about(listed, "missing-word", fault, line))
                continue
            self._document.marks.extend((*extent, line, meaning))

    def _about(self, listed: WordList, code: str, fault: str, line: int) -> Problem:
        return Problem(
            code, f"The token list {quoted(','.join(listed.ids))} {fault}.", line, self._document.id
        )


def _places_by_id(ids: list[str | None]) -> dict[str | None, int | None]:
    """Each id's place, or None for an id that stands twice."""
    places: dict[str | None, int | None] = {}
    for place, id in enumerate(ids):
        places[id] = None if id in places else place
    return places


def _kind_of(element: Any) -> int:
    tag = str(element.tag).lower()
    is_whatizit = element.prefix == "z" or "whatizit" in tag or "ebi.ac.uk/z}" in tag
    return _KINDS.get(local_name(element).lower(), _WHATIZIT if is_whatizit else _MARKUP)
