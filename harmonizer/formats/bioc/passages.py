"""What BioC's XML and JSON share: passages and sentences, with offsets that count through the document."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from pydantic import Field

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import Document
from harmonizer.core.parts import text_of
from harmonizer.formats.base.format import TextFormat
from harmonizer.formats.base.labels import listed_concepts
from harmonizer.formats.base.layout import clusters, passages_around
from harmonizer.formats.base.provenance import provenance_fields
from harmonizer.formats.base.trimming_record import TRIMMING_KEY

Infons = dict[str, str]
UNIT_KEY = "offset_unit"
"""The infon, of the collection and of each document, that says what offsets count."""


class Annotation(NamedTuple):
    """`locations` are offsets with lengths."""

    infons: Infons
    locations: list[tuple[int, int]]
    text: str
    line: int | None = None


class Passage(NamedTuple):
    """A sentence is a passage without sentences of its own. Its `relations` are only counted."""

    infons: Infons
    offset: int
    text: str
    annotations: list[Annotation]
    sentences: Sequence["Passage"] = ()
    line: int | None = None
    relations: int = 0

    @property
    def with_sentences(self) -> "tuple[Passage, ...]":
        return self, *self.sentences


class BiocFormat(TextFormat):
    holds_parts = True
    holds_trimming = True

    unit: Literal["code-points", "bytes"] = Field(
        default="code-points", description="What written offsets count. The file states it."
    )

    @property
    def collection_infons(self) -> Infons:
        return ({TRIMMING_KEY: self.trimming} if self.trimming else {}) | {UNIT_KEY: self.unit}

    def infons_of(self, document: Document) -> Infons:
        return {**dict(document.infons), UNIT_KEY: self.unit}

    def passages_of(self, document: Document, rows: list[Row]) -> Iterator[Passage]:
        text, waiting, offset = document.text, deque(rows), self._offsets(document.text)
        for start, end, passage_infons in passages_around(document, clusters(rows)):
            annotations = []
            while waiting and start < end and waiting[0].start < end:
                row = waiting.popleft()
                labels = {"type": row.group, "identifier": listed_concepts(row.concepts)}
                infons = {key: value for key, value in labels.items() if value} | provenance_fields(row)
                locations = [(offset(low), offset(high) - offset(low)) for low, high in row.extents]
                annotations.append(Annotation(infons, locations, text_of(text, row.extents)))
            yield Passage(dict(passage_infons), offset(start), text[start:end], annotations)

    def _offsets(self, text: str) -> Callable[[int], int]:
        if self.unit == "code-points" or text.isascii():
            return int
        sizes = list(accumulate((len(character.encode()) for character in text), initial=0))
        # An empty passage may lie beyond the end of the text.
        return lambda position: sizes[min(position, len(text))] + max(position - len(text), 0)
