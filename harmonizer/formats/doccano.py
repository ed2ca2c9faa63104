"""doccano's JSON Lines for sequence labelling."""

from typing import Literal

from pydantic import Field

from harmonizer.core.problems import ProblemLog
from harmonizer.formats.shared.shapes import DOCUMENT_KEYS, ShapedJson
from harmonizer.io.format import FORMATS
from harmonizer.io.json_records import Record
from harmonizer.io.raw import RawDocument, ReadRequest


@FORMATS.register("doccano")
class Doccano(ShapedJson):
    """doccano's export of a project for sequence labelling, with or without relations."""

    label = "doccano"
    position = 230
    keys = ("label", "labels", "entities", "annotations")
    telling = (
        *("entities.0.0", "entities.0.start_offset", "annotations.0.start_offset"),
        *("annotation_approver", "Comments"),
    )
    id_keys = (*DOCUMENT_KEYS, *(f"meta.{key}" for key in DOCUMENT_KEYS))
    row_id_keys = ("id",)
    text = ("text", "data")
    mentions = ("label.*", "labels.*", "entities.*", "annotations.*")
    start = ("start_offset", "0")
    end = ("end_offset", "1")
    labels = ("label", "2")

    counts: Literal["utf-16", "code-points"] = Field(
        default="utf-16", description="What offsets count. doccano counts UTF-16 units; a script may not."
    )

    def fit(self, record: Record) -> int:
        has_labels = isinstance(record.get("label", record.get("labels")), list) and "tokens" not in record
        has_no_entities = record.get("entities") == [] and "relations" in record
        return self.LIKELY if has_labels or has_no_entities else super().fit(record)

    def fill(self, document: RawDocument, record: Record, log: ProblemLog, request: ReadRequest) -> None:
        super().fill(document, record, log, request)
        document.offset_unit = self.counts
