"""Checking a file against a corpus, and storing its spans."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from harmonizer.core.annotations import Annotations
from harmonizer.core.corpus import Corpus, Progress, no_progress
from harmonizer.core.records import AnnotationsRecord, ReceiptRecord, ValidationPart, read_record
from harmonizer.core.signature import digest_of
from harmonizer.core.spans import Spans
from harmonizer.disk.scratch import Spill
from harmonizer.disk.streams import StrPath
from harmonizer.ingest.findings import Findings, add_up_exactly
from harmonizer.ingest.pieces import Piece, can_be_cut, read_piece
from harmonizer.ingest.reading import read_whole
from harmonizer.ingest.receipts import Receipt, conclude
from harmonizer.ingest.rules import ReadingRules
from harmonizer.ingest.shard_tables import ShardTables
from harmonizer.store.parquet import Store, StoredTables, save_annotations, save_spans

# A smaller part is read in about the time that it takes to hand it to another process.
_SMALLEST_PART_BYTES = 4 * 2**20
# Each part gunzips all that comes before it, so more of them gain little.
_MOST_PARTS = 16


class Validated(NamedTuple):
    annotations: AnnotationsRecord
    receipt: ReceiptRecord


def parts_for(size: int, workers: int) -> int:
    """In how many parts these workers best read a file of `size` bytes."""
    return max(min(workers, size // _SMALLEST_PART_BYTES, _MOST_PARTS), 1)


@dataclass(frozen=True, eq=False)
class Validation(ReadingRules):
    """`harmonizer.validate` as a step that ends in stored records, and holds one shard at a time.

    The result does not depend on the number of `parts`. If a file turns out not to be splittable, or has
    errors, `combine` reads it in one piece. `progress` is told of the bytes read.
    """

    path: StrPath
    corpus: Corpus
    store: Store
    _: KW_ONLY
    parts: int = 1
    progress: Progress = no_progress

    def can_be_split(self) -> bool:
        """False if the start of the file shows already that parts would be of no use."""
        return can_be_cut(self.path, self)

    def plan(self) -> Sequence[int]:
        return range(self.parts)

    def work(self, index: int) -> ValidationPart:
        piece: Piece | None
        if self.parts == 1:
            findings, tables = read_whole(self.path, self.corpus, self, Spill, self.progress)
            piece = Piece(findings, 0, 0)
        else:
            tables = ShardTables(self.corpus, Spill(), self.stop_words)
            piece = read_piece(
                self.path, self.corpus, self, tables, self.progress, index=index, pieces=self.parts
            )
        if piece is None:
            return {}
        return {
            "rules": self._digest_of_rules(),
            "start": piece.start,
            "end": piece.end,
            "findings": piece.findings.dumped(),
            "indices": tables.indices,
            "shards": [save_spans(tables.table(shard), self.store) for shard in tables.indices],
        }

    def combine(self, parts: Sequence[ValidationPart]) -> Validated:
        annotations, receipt = self.annotations_and_receipt(parts)
        return Validated(
            save_annotations(annotations, self.store), read_record(ReceiptRecord, receipt.as_dict())
        )

    def annotations_and_receipt(self, parts: Sequence[ValidationPart]) -> tuple[Annotations, Receipt]:
        """What `combine` gives, as `harmonizer.validate` does. The tables stay in the store."""
        parts = read_record(list[ValidationPart], list(parts))
        if len(parts) > 1 and not self._fit_together(parts):
            parts = [replace(self, parts=1).work(0)]
        digests = {
            i: digest for part in parts for i, digest in zip(part["indices"], part["shards"], strict=True)
        }
        empty = save_spans(Spans.stacked([]), self.store) if len(digests) < self.corpus.shard_count else ""
        tables = StoredTables([digests.get(i, empty) for i in range(self.corpus.shard_count)], self.store)
        return conclude([Findings.loaded(part["findings"]) for part in parts], tables, self.corpus, self)

    def _fit_together(self, parts: Sequence[ValidationPart]) -> bool:
        rules, indices = self._digest_of_rules(), (index for part in parts for index in part["indices"])
        return (
            all(part.get("rules") == rules for part in parts)
            and all(one["end"] == other["start"] for one, other in pairwise(parts))
            and all(one < other for one, other in pairwise(indices))
            and add_up_exactly([Findings.loaded(part["findings"]) for part in parts])
        )

    def _digest_of_rules(self) -> str:
        """On a server, a round's settings can change between one part and the next."""
        ids = None if self.valid_ids is None else sorted(self.valid_ids)
        inputs = self.corpus.digest, self.reference is None
        return digest_of([self.settings(has_gaps=True), sorted(self.stop_words), ids, inputs])
