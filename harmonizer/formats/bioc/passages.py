"""What BioC's XML and JSON share: passages and sentences, with offsets that count through the document."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import Document, Section
from harmonizer.core.problems import Problem, ProblemLog, quoted
from harmonizer.io.labels import concepts_among, listed_concepts, parse_label
from harmonizer.io.layout import clusters, sections_around
from harmonizer.io.provenance import provenance_fields, with_provenance
from harmonizer.io.raw import RawDocument, RawMention, ReadRequest

Infons = dict[str, str]


class Annotation(NamedTuple):
    """`locations` are offsets with lengths."""

    infons: Infons
    locations: list[tuple[int, int]]
    text: str
    line: int | None = None


class Passage(NamedTuple):
    """A sentence is a passage without sentences of its own."""

    infons: Infons
    offset: int
    text: str
    annotations: list[Annotation]
    sentences: Sequence["Passage"] = ()
    line: int | None = None


class _Piece(NamedTuple):
    """The offset that the file states for a text, and its position in the document that we put together."""

    offset: int
    position: int


def fill(
    document: RawDocument,
    passages: list[Passage],
    annotations: list[Annotation],
    log: ProblemLog,
    request: ReadRequest,
) -> None:
    """`annotations` are those that lie in no passage."""
    placed = _lay_out(document, passages)
    pieces = sorted({piece for piece, _ in placed if piece} or [_Piece(0, 0)])
    offsets = [piece.offset for piece in pieces]
    for own, held in [*placed, (None, annotations)]:
        for annotation in held:
            infons = {key.strip().lower(): value for key, value in annotation.infons.items()}
            if fault := _fault(annotation, infons):
                log.leave_out(Problem(*fault, annotation.line or document.line, document.id))
                continue
            start = min(offset for offset, _ in annotation.locations)
            end = max(offset + length for offset, length in annotation.locations)
            first = own or pieces[max(bisect_right(offsets, start) - 1, 0)]
            last = own or pieces[max(bisect_right(offsets, end - 1) - 1, 0)]
            label_set = parse_label(infons.get("type", ""), concepts_among(infons))
            document.mentions.append(
                RawMention(
                    start - first.offset,
                    end - last.offset + last.position - first.position,
                    annotation.text,
                    with_provenance(label_set, infons) if request.provenance else label_set,
                    annotation.line or document.line,
                    origin=first.position,
                    has_gaps=len(annotation.locations) > 1,
                )
            )


def _fault(annotation: Annotation, infons: Infons) -> tuple[str, str] | None:
    if not annotation.locations:
        return "empty-mention", f"The annotation {quoted(annotation.text)} has no location."
    # BioCreative V CDR gives "ovarian and breast cancer" as one mention, and then each of its parts.
    if infons.get("compositerole") == "IndividualMention":
        return "mention-part", f"{quoted(annotation.text)} is a part of a composite mention."
    return None


def _lay_out(document: RawDocument, passages: list[Passage]) -> list[tuple[_Piece | None, list[Annotation]]]:
    """Give the document its text, and pair annotations with the text that holds them, if one does."""
    texts, sentences, size = list[str](), list[tuple[int, int]](), 0
    placed: list[tuple[_Piece | None, list[Annotation]]] = []
    if passages and passages[0].infons.get("type", "").strip().lower() == "abstract":
        document.sections, document.lines = [Section(0, 0)], [0]
    for passage in passages:
        start, stated_end = size, None
        # Some files have both the text of a passage and its sentences. Then the sentences only point into it.
        if passage.text.strip():
            texts.append(passage.text)
            size += len(passage.text)
        placed.append((_Piece(passage.offset, start) if size > start else None, passage.annotations))
        for sentence in passage.sentences:
            if passage.text.strip():
                position = start + sentence.offset - passage.offset
                if position >= start and passage.text.startswith(sentence.text, position - start):
                    sentences.append((position, position + len(sentence.text)))
                placed.append((_Piece(passage.offset, start), sentence.annotations))
                continue
            if stated_end not in (None, sentence.offset) and not texts[-1][-1:].isspace():
                texts.append(" ")
                size += 1
            placed.append((_Piece(sentence.offset, size) if sentence.text else None, sentence.annotations))
            sentences.append((size, size + len(sentence.text)))
            texts.append(sentence.text)
            size, stated_end = size + len(sentence.text), sentence.offset + len(sentence.text)
        document.sections.append(Section(start, size, passage.infons.get("label", "")))
        document.lines.append(passage.line or 0)
        texts.append(" ")
        size += 1
    document.text = "".join(texts[:-1])
    if sentences:
        document.sentences = np.array(sentences)
    if not document.text.strip() and (not passages or any(held for _, held in placed)):
        document.text, document.sections, document.lines = None, [], []
        return [(None, held) for _, held in placed]
    return placed


def passages_of(document: Document, rows: list[Row]) -> Iterator[Passage]:
    waiting = deque(rows)
    for number, (start, end, label) in enumerate(sections_around(document, clusters(rows))):
        annotations = []
        while waiting and waiting[0][0] < end:
            low, high, group, concepts, *_ = row = waiting.popleft()
            infons = {"type": group, "identifier": listed_concepts(concepts), **provenance_fields(row)}
            annotations.append(Annotation(_filled(infons), [(low, high - low)], document.text[low:high]))
        if start < end or not document.text:
            infons = {"type": "abstract" if number else "title", "label": label}
            yield Passage(_filled(infons), start, document.text[start:end], annotations)


def _filled(infons: Infons) -> Infons:
    return {key: value for key, value in infons.items() if value}
