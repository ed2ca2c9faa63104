"""Inline IeXML: the text, sentences and mentions of citations. Plain PubMed XML is the same, untagged."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from harmonizer.core.arrays import Ints, ints
from harmonizer.core.corpus import Infons, Passage, Section
from harmonizer.core.groups import NOUN_PHRASE
from harmonizer.core.problems import Problem, ProblemLog, quoted, refusal
from harmonizer.formats.base.labels import CACHED_LABELS
from harmonizer.formats.base.provenance import FIELDS
from harmonizer.formats.base.raw import Alternative, Joint, LabelSet, RawDocument
from harmonizer.formats.base.values import whole_number
from harmonizer.formats.iexml.attributes import Tagging, add_provenance, parse_mention, parse_whatizit
from harmonizer.formats.iexml.markup import Markup, scan, serialised, tag_attributes, tag_name
from harmonizer.formats.iexml.word_lists import Word, place_word_lists
from harmonizer.formats.shared.xml.elements import line_of
from harmonizer.formats.shared.xml.format import XmlReader

_MARKUP, _SENTENCE, _WORD, _MENTION, _MENTION_WITH_LISTS = range(5)
_MENTION_ATTRIBUTES = frozenset(["id", "cui", "ct", "grp", "src", "sub", "type", *FIELDS])
# A mention with word lists has to visit every element inside it, so deep nesting would multiply the work.
MAX_DEPTH = 256
# What other tools and scripts call the element around a mention. Any other element is taken for formatting.
_ANNOTATION_NAME = re.compile(
    "ent(ity)?|named.?entity|ne|enamex|mention|annotation|term|cons|category|concept"
    "|gene|protein|disease|chemical|drug|species|organism|prge|diso|ched|spe",
    re.IGNORECASE,
)
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


class _Tag(NamedTuple):
    kind: int
    tagging: Tagging = Tagging(None)
    word_id: str = ""
    unread_attributes: int = 0
    unread_name: str = ""


@lru_cache(CACHED_LABELS)
def classify(tag: str, chunks: bool = False, provenance: bool = False) -> _Tag:
    prefix, _, name = tag_name(tag).rpartition(":")
    if name in ("e", "E"):
        tagging = parse_mention(attributes := tag_attributes(tag))
        tagging = add_provenance(tagging, attributes) if provenance else tagging
        unread = sum(
            key.lower() not in _MENTION_ATTRIBUTES for key, _ in attributes if not key.startswith("xml")
        )
        return _Tag(
            _MENTION_WITH_LISTS if tagging.word_lists else _MENTION, tagging, unread_attributes=unread
        )
    if chunks and name in ("c", "C"):
        # Chunkers name the attribute in different ways, and some mark nothing but noun phrases.
        kinds = {value.strip().upper() for key, value in tag_attributes(tag) if key != "id"}
        if not kinds or NOUN_PHRASE in kinds:
            return _Tag(_MENTION, Tagging(LabelSet((Alternative(NOUN_PHRASE),))))
    if name.lower() in ("s", "sent"):
        return _Tag(_SENTENCE)
    if name in ("w", "W"):
        return _Tag(_WORD, word_id=dict(tag_attributes(tag)).get("id", "").strip())
    if prefix == "z":
        return _Tag(_MENTION, parse_whatizit(name, tag_attributes(tag)))
    return _Tag(_MARKUP, unread_name=name if _ANNOTATION_NAME.fullmatch(name) else "")


def add_inline(reader: XmlReader, document: RawDocument, sections: list[Any]) -> None:
    """Take a document with the elements of its text, and empty those. None stands for a missing title."""
    if not isinstance(reader.batch, _Unscanned):
        reader.finish_batch()
        reader.batch = _Unscanned(reader)
    reader.batch.add(document, sections)


class _Unscanned:
    """Documents with their sections as bytes, which are scanned all at once."""

    def __init__(self, reader: XmlReader) -> None:
        self._reader, self.size = reader, 0
        self._documents, self._labels, self._fragments = list[RawDocument](), list[str](), list[bytes]()

    def add(self, document: RawDocument, sections: list[Any]) -> None:
        self._documents.append(document)
        if self._reader.request.is_corpus and not document.joints:
            document.joints = list(map(_joint, sections))
        for section in sections:
            if section is None:
                fragment, label, line = b"<none/>", "", 0
            else:
                fragment, label, line = serialised(section), section.get("Label", ""), line_of(section)
                section.clear()
            self._fragments.append(fragment)
            self._labels.append(label)
            self.size += len(fragment)
            document.lines.append(line)

    def filled(self) -> list[RawDocument]:
        return Scanned(scan(self._fragments), self._documents, self._labels, self._reader).filled()


def add_citation(reader: XmlReader, citation: Any) -> None:
    pmid, titles, abstract = None, [], []
    for element in citation.iter("{*}PMID", "{*}ArticleTitle", "{*}AbstractText"):
        if (tag := element.tag).endswith("PMID"):
            # Only the direct child counts: a citation also holds the PMIDs of its references.
            pmid = element if pmid is None and element.getparent() is citation else pmid
        elif tag.endswith("Title"):
            titles.append(element)
        elif not element.getparent().tag.endswith("OtherAbstract"):
            abstract.append(element)
    if pmid is None or not (id := (pmid.text or "").strip()):
        reader.log.error(Problem("missing-id", "This citation has no PMID.", line_of(citation)))
        return
    # PubMed keeps each version of a revised citation under the same PMID.
    is_revision = pmid.get("Version", "1") != "1"
    document = RawDocument(id, line_of(pmid), may_repeat=is_revision)
    if reader.request.is_corpus and (listed := citation.find("{*}PassageList")) is not None:
        document.infons = _infons(listed)
        document.passages = list(map(_passage, listed.iterchildren("{*}Passage")))
    add_inline(reader, document, [*(titles or [None]), *abstract])
    for stray in citation.iter("{*}e"):
        message = f"{quoted(''.join(stray.itertext()))} is outside the title and the abstract."
        reader.log.leave_out(Problem("outside-text", message, line_of(stray), id))


def _joint(section: Any) -> Joint:
    return Joint() if section is None else joint_of(section.get("Separator"), section.get(_XML_SPACE))


def joint_of(separator: str | None, xml_space: str | None) -> Joint:
    """From a section's attributes."""
    return Joint(" " if separator is None or separator.strip() else separator, xml_space == "preserve")


def _infons(element: Any) -> Infons:
    return tuple((infon.get("key", ""), infon.get("value", "")) for infon in element.iterchildren("{*}Infon"))


def _passage(element: Any) -> Passage:
    start, length = (whole_number(element.get(name, "")) or 0 for name in ("offset", "length"))
    return Passage(start, start + length, _infons(element))


def _slices(edges: list[int]) -> Iterator[slice]:
    return map(slice, edges, edges[1:])


class Scanned:
    """Documents with their `lines`, and the markup and the label of each of their sections."""

    def __init__(
        self, markup: Markup, documents: list[RawDocument], labels: list[str], reader: XmlReader
    ) -> None:
        self._markup, self.documents, self._labels = markup, documents, labels
        self._log, self.size = reader.log, len(markup.text)
        self._tags = [classify(tag, reader.request.chunks, reader.request.provenance) for tag in markup.tags]
        self._kind = ints(tag.kind for tag in self._tags)[markup.tag]
        self._first_sections = list(accumulate((len(document.lines) for document in documents), initial=0))
        self._first_rows = np.append(markup.roots, len(markup.tag))[self._first_sections]
        self._document = np.repeat(np.arange(len(documents)), np.diff(self._first_rows))
        self._origins = markup.start[self._first_rows[:-1]]
        section_lines = ints(line for document in documents for line in document.lines)
        line = markup.newlines + np.repeat(
            section_lines - markup.newlines[markup.roots], markup.stop[markup.roots] - markup.roots
        )
        origin = self._origins[self._document]
        self._places = np.stack([markup.start - origin, markup.end - origin, line], axis=1)

    def filled(self) -> list[RawDocument]:
        markup, log = self._markup, self._log
        for row in np.flatnonzero(markup.depth > MAX_DEPTH)[:1]:
            message = f"The XML's elements are nested more than {MAX_DEPTH} deep."
            raise refusal("bad-xml", message, line=int(self._places[row, 2]))
        log.skip("attributes", int(ints(tag.unread_attributes for tag in self._tags)[markup.tag].sum()))
        wholes = [tag.tagging.whole for tag in self._tags]
        mentions = np.flatnonzero(np.array([whole is not None for whole in wholes])[markup.tag])
        label_sets: list[LabelSet] = np.array(wholes, dtype=object)[markup.tag[mentions]].tolist()
        marks, mark_slices = self._by_document(mentions)
        sentences, sentence_slices = self._by_document(np.flatnonzero(self._kind == _SENTENCE))
        sentences = sentences[:, :2]
        starts, ends, _ = self._places[markup.roots].T.tolist()
        sections = list(map(Section, starts, ends, self._labels))
        for document, origin, section_rows, sentence_rows, mark_rows in zip(
            self.documents,
            self._origins.tolist(),
            _slices(self._first_sections),
            sentence_slices,
            mark_slices,
            strict=True,
        ):
            document.sections = sections[section_rows]
            document.text = markup.text[origin : origin + ends[section_rows.stop - 1]]
            document.sentences = sentences[sentence_rows]
            document.marks, document.label_sets = marks[mark_rows], label_sets[mark_rows]
        self._add_word_lists(log)
        for tag, count in zip(self._tags, np.bincount(markup.tag).tolist(), strict=False):
            if tag.unread_name:
                log.skip(f"<{tag.unread_name}> elements", count, may_be_mentions=True)
        return self.documents

    def _by_document(self, rows: Ints) -> tuple[Ints, Iterator[slice]]:
        return self._places.take(rows, axis=0), _slices(rows.searchsorted(self._first_rows).tolist())

    def _add_word_lists(self, log: ProblemLog) -> None:
        listing = np.flatnonzero(self._kind == _MENTION_WITH_LISTS)
        found: dict[int, list[tuple[int, int, int]]] = {}
        for row, stop, number in zip(
            listing.tolist(),
            self._markup.stop[listing].tolist(),
            self._document[listing].tolist(),
            strict=True,
        ):
            document, places = self.documents[number], self._places[row:stop].tolist()
            tags = [self._tags[code] for code in self._markup.tag[row:stop].tolist()]
            words, inner_stop = [], 0
            for offset, tag in enumerate(tags[1:], start=1):
                if tag.kind >= _MENTION:
                    inner_stop = max(inner_stop, self._markup.stop[row + offset] - row)
                elif tag.kind == _WORD:
                    words.append(
                        Word(tag.word_id, places[offset][0], places[offset][1], offset >= inner_stop)
                    )
            for parts, label_set in place_word_lists(tags[0].tagging, places[0], words, document, log):
                found.setdefault(number, []).append((parts[0][0], parts[-1][1], places[0][2]))
                if len(parts) > 1:
                    document.parts[len(document.label_sets)] = parts
                document.label_sets.append(label_set)
        for number, marks in found.items():
            self.documents[number].marks = np.concatenate([self.documents[number].marks, marks])
