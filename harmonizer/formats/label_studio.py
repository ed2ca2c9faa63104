"""Label Studio's exports JSON and JSON-MIN."""

from collections.abc import Iterator
from typing import Any

from harmonizer.core.problems import Problem, ProblemLog, quoted, refusal
from harmonizer.formats.shared.shapes import DOCUMENT_KEYS, ShapedJson, every, first
from harmonizer.io.format import FORMATS
from harmonizer.io.json_records import Record, objects, scalar
from harmonizer.io.raw import RawDocument, RawMention

_NO_TEXT_KEYS = (*DOCUMENT_KEYS, "id", "created_at", "updated_at", "annotator")


@FORMATS.register("label-studio")
class LabelStudio(ShapedJson):
    """Label Studio's tasks with their annotations or, where a task has none, its predictions."""

    label = "Label Studio"
    position = 220
    keys = ("data", "annotations", "annotation_id")
    telling = ("annotation_id",)
    id_keys = tuple(f"{holder}{key}" for holder in ("data.", "data.meta_info.", "") for key in DOCUMENT_KEYS)
    row_id_keys = ("data.id", "id")
    labels = ("labels",)
    mention_text = ("text",)

    def fit(self, record: Record) -> int:
        is_task = isinstance(record.get("data"), dict)
        is_minimal = "tokens" not in record and any(map(_lists_regions, record.values()))
        return self.LIKELY if is_task or is_minimal else super().fit(record)

    def text_of(self, record: Record) -> str | None:
        """A project may call its text anything."""
        data = record["data"] if isinstance(record.get("data"), dict) else record
        texts = {key: value for key, value in data.items() if isinstance(value, str)}
        shown = scalar(first(record, ("annotations.0.result.0.to_name", "predictions.0.result.0.to_name")))
        if key := next((key for key in ("text", shown) if key in texts), None):
            return texts[key]
        return max((text for key, text in texts.items() if key not in _NO_TEXT_KEYS), key=len, default=None)

    def mentions_in(self, record: Record, document: RawDocument, log: ProblemLog) -> Iterator[RawMention]:
        if isinstance(record.get("data"), dict):
            results = objects(_chosen(record, document, log), "result")
            # Other results are relations, choices or notes.
            regions = [result.get("value") for result in results if _is_labelled(result)]
        else:
            regions = [region for value in record.values() if _lists_regions(value) for region in value]
        for region in regions:
            mention = self.mention(region, document.line)
            # It writes a line break inside a mention as a backslash and an n.
            yield mention._replace(text=mention.text.replace("\\n", "\n"))


def _lists_regions(value: Any) -> bool:
    region = value[0] if isinstance(value, list) and value else None
    return isinstance(region, dict) and "labels" in region and "start" in region


def _is_labelled(result: Record) -> bool:
    kind = scalar(result.get("type")).lower() or "labels"
    if kind != "labels" and kind.endswith("labels"):
        raise refusal("bad-json", f"Only labels on plain text can be read, and this task has {quoted(kind)}.")
    return kind == "labels"


def _chosen(task: Record, document: RawDocument, log: ProblemLog) -> Record:
    """One person's or one model's work, since several together would be nobody's."""
    done = [*objects(task, "annotations"), *objects(task, "completions")]
    done = [own for own in done if not own.get("was_cancelled")]
    # An export may list predictions by their ids alone.
    predicted = [own for own in every(task, ("predictions.*",)) if isinstance(own, dict)]
    offered = [own for own in done if own.get("ground_truth")] or done or predicted
    if len(offered) > 1:
        message = f"The task has {len(offered)} {'annotations' if done else 'predictions'}; the last is read."
        log.warn(Problem("other-annotations", message, document.line, document.id or None))
    return offered[-1] if offered else {}
