"""Checking a file against a corpus, and storing its spans."""

from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple, cast

from harmonizer.core.annotations import Annotations
from harmonizer.core.corpus import Corpus, Progress, no_progress
from harmonizer.core.groups import SemanticGroups
from harmonizer.core.records import AnnotationsRecord, ReceiptRecord, read_record
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.io.format import Format
from harmonizer.io.offsets import CODE_POINTS
from harmonizer.io.reading import validate
from harmonizer.io.stored import Store, save_annotations
from harmonizer.io.streams import StrPath


class Validated(NamedTuple):
    annotations: AnnotationsRecord
    receipt: ReceiptRecord


@dataclass(frozen=True, eq=False)
class Validation:
    """`harmonizer.validate` as a step that ends in stored records.

    It has one part, since a file can only be read from its start. `progress` is told of the bytes read.
    """

    path: StrPath
    corpus: Corpus
    store: Store
    _: KW_ONLY
    groups: SemanticGroups | None = None
    stop_words: Collection[str] = STOP_WORDS
    offsets: str = CODE_POINTS
    format: str | Format | None = None
    provenance: bool = False
    unlisted: str | None = None
    outer_extents: bool = False
    standard_concepts: bool = True
    valid_ids: Collection[str] | None = None
    reference: Annotations | None = None
    progress: Progress = no_progress

    def plan(self) -> Sequence[int]:
        return [0]

    def work(self, index: int) -> Validated:
        annotations, receipt = validate(
            self.path,
            self.corpus,
            groups=self.groups,
            stop_words=self.stop_words,
            offsets=self.offsets,
            format=self.format,
            provenance=self.provenance,
            unlisted=self.unlisted,
            outer_extents=self.outer_extents,
            standard_concepts=self.standard_concepts,
            valid_ids=self.valid_ids,
            reference=self.reference,
            progress=self.progress,
        )
        return Validated(save_annotations(annotations, self.store), cast(ReceiptRecord, receipt.as_dict()))

    def combine(self, parts: Sequence[Validated]) -> Validated:
        ((annotations, receipt),) = parts
        return Validated(read_record(AnnotationsRecord, annotations), read_record(ReceiptRecord, receipt))
