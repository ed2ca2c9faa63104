"""BioC as JSON."""

import json
from itertools import count

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import Document
from harmonizer.core.problems import ProblemLog, quoted, refusal
from harmonizer.formats.bioc import passages as bioc
from harmonizer.io.format import FORMATS, TextFormat
from harmonizer.io.json_format import JsonFormat
from harmonizer.io.json_records import Record, field, objects, offset, scalar
from harmonizer.io.raw import RawDocument, ReadRequest


@FORMATS.register("bioc-json")
class BiocJson(JsonFormat, TextFormat):
    """BioC's passages and annotations, as JSON."""

    label = "BioC JSON"
    position = 60
    endings = (".json",)
    keys = ("passages",)
    id_keys = ("id", "pmid")
    header = '{"source": "calbc", "date": "", "key": "", "infons": {}, "documents": [\n'
    separator = ",\n"
    footer = "\n]}\n"

    def fill(self, document: RawDocument, record: Record, log: ProblemLog, request: ReadRequest) -> None:
        if "passages" not in record:
            raise refusal("bad-json", "This BioC document has no “passages”.")
        passages = [
            _passage(passage)._replace(sentences=[_passage(s) for s in objects(passage, "sentences")])
            for passage in objects(record, "passages")
        ]
        bioc.fill(document, passages, _annotations(record), log, request)

    def render(self, document: Document, rows: list[Row]) -> str:
        numbers = count(1)
        passages = [
            {
                "infons": passage.infons,
                "offset": passage.offset,
                "text": passage.text,
                "sentences": [],
                "annotations": [
                    {
                        "id": str(next(numbers)),
                        "infons": infons,
                        "text": text,
                        "locations": [{"offset": start, "length": length}],
                    }
                    for infons, ((start, length),), text, _ in passage.annotations
                ],
                "relations": [],
            }
            for passage in bioc.passages_of(document, rows)
        ]
        return json.dumps(
            {"id": document.id, "infons": {}, "passages": passages, "annotations": [], "relations": []}
        )


def _passage(record: Record) -> bioc.Passage:
    if "annotations" not in record:
        for key, value in record.items():
            if value and isinstance(value, list) and key not in ("sentences", "relations"):
                raise refusal("bad-json", f"BioC has no list {quoted(key)}. Mentions are in “annotations”.")
    return bioc.Passage(
        _infons(record), offset(record, "offset"), field(record, "text", str), _annotations(record)
    )


def _annotations(record: Record) -> list[bioc.Annotation]:
    return [
        bioc.Annotation(
            _infons(annotation),
            [
                (offset(place, "offset"), offset(place, "length"))
                for place in objects(annotation, "locations")
            ],
            field(annotation, "text", str),
        )
        for annotation in objects(record, "annotations")
    ]


def _infons(record: Record) -> bioc.Infons:
    # Infons should be strings, but PubTator's also hold numbers, arrays and nulls.
    return {
        key: "|".join(map(str, value)) if isinstance(value, list) else scalar(value)
        for key, value in field(record, "infons", dict).items()
        if not isinstance(value, dict)
    }
