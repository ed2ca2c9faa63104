"""The output of a Hugging Face token-classification pipeline, saved as JSON."""

from collections.abc import Iterator
from typing import Any

from harmonizer.core.problems import ProblemLog, quoted
from harmonizer.formats.base.format import FORMATS
from harmonizer.formats.base.raw import RawDocument, RawMention
from harmonizer.formats.base.values import whole_number
from harmonizer.formats.shared.json.records import Record, scalar
from harmonizer.formats.shared.json.shapes import ShapedJson, every, first, offset_at
from harmonizer.formats.shared.predictions import Prediction, mentions_of

_USUAL_KEYS = ("entities", "predictions", "ner", "results", "output", "outputs")


@FORMATS.register("transformers")
class Transformers(ShapedJson):
    """What a Hugging Face pipeline for token classification returns, aggregated or not."""

    label = "Hugging Face pipeline output"
    position = 240
    keys = ("entities",)
    pieces_key = "entities"
    telltale_paths = ("entities.0.score",)
    text = ("text", "inputs")
    labels = ("entity_group", "entity", "label", "type")
    concepts = ("concepts.*",)

    def fit(self, record: Record) -> int:
        if _is_prediction(record):
            # Our own JSON Lines may also have a record for each span, with its `start`.
            return self.CERTAIN if "word" in record else 0
        lists = [value for key, value in record.items() if isinstance(value, list)]
        is_empty = not any(lists) and any(record.get(key) == [] for key in _USUAL_KEYS)
        return self.LIKELY if is_empty or any(map(_lists_predictions, lists)) else super().fit(record)

    def is_piece(self, record: Record, id: str) -> bool:
        return _is_prediction(record)

    def mentions_in(self, record: Record, document: RawDocument, log: ProblemLog) -> Iterator[RawMention]:
        # The pipeline returns a bare list, so its name in a record is whatever the user chose.
        keys = [key for key, value in record.items() if _lists_predictions(value)]
        for key in keys[1:]:
            log.skip(f"spans under {quoted(key)}", len(record[key]))
        items = record[keys[0]] if keys else every(record, ("entities.*",))
        return mentions_of(self._prediction(item, document.line) for item in items)

    def _prediction(self, item: Any, line: int | None) -> Prediction:
        start, end = offset_at(item, self.start), offset_at(item, self.end)
        word, label = scalar(first(item, ("word", "text"))), scalar(first(item, self.labels))
        is_token = "entity" in item and "entity_group" not in item
        index = whole_number(str(item.get("index")))
        return Prediction(start, end, word, label, is_token, index, ";".join(self.concepts_of(item)), line)


def _is_prediction(item: Any) -> bool:
    return isinstance(item, dict) and "start" in item and ("entity_group" in item or "entity" in item)


def _lists_predictions(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and _is_prediction(value[0])
