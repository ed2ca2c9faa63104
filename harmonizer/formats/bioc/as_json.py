"""BioC as JSON."""

import json
from itertools import count

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import Document
from harmonizer.core.problems import ProblemLog, quoted, refusal
from harmonizer.formats.base.format import FORMATS
from harmonizer.formats.base.raw import RawDocument, ReadRequest
from harmonizer.formats.base.trimming_record import TRIMMING_KEY
from harmonizer.formats.bioc import passages as bioc
from harmonizer.formats.bioc.reader import fill
from harmonizer.formats.shared.json.format import JsonFormat
from harmonizer.formats.shared.json.records import Record, field, objects, offset, scalar

_START = '{"source": "calbc", "date": "", "key": "", '


@FORMATS.register("bioc-json")
class BiocJson(JsonFormat, bioc.BiocFormat):
    """BioC's passages and annotations, as JSON."""

    label = "BioC JSON"
    position = 60
    endings = (".json",)
    keys = ("passages",)
    id_keys = ("id", "pmid")
    separator = ",\n"
    footer = "\n]}\n"
    own_start = _START
    before_trimming = f'{_START}"infons": {{"{TRIMMING_KEY}": "'

    @property
    def header(self) -> str:  # type: ignore[override]
        return f'{_START}"infons": {json.dumps(self.collection_infons, ensure_ascii=False)}, "documents": [\n'

    def fill(self, document: RawDocument, record: Record, log: ProblemLog, request: ReadRequest) -> None:
        if "passages" not in record:
            raise refusal("bad-json", "This BioC document has no “passages”.")
        passages = [
            _passage(passage)._replace(sentences=[_passage(s) for s in objects(passage, "sentences")])
            for passage in objects(record, "passages")
        ]
        document.other_ids = tuple(scalar(record[key]) for key in ("pmcid", "pmid") if record.get(key))
        fill(document, bioc.Passage(_infons(record), 0, "", _annotations(record)), passages, log, request)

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
                        "locations": [{"offset": start, "length": length} for start, length in locations],
                    }
                    for infons, locations, text, _ in passage.annotations
                ],
                "relations": [],
            }
            for passage in self.passages_of(document, rows)
        ]
        infons = self.infons_of(document)
        return json.dumps(
            {"id": document.id, "infons": infons, "passages": passages, "annotations": [], "relations": []}
        )


def _passage(record: Record) -> bioc.Passage:
    if "annotations" not in record:
        for key, value in record.items():
            if value and isinstance(value, list) and key not in ("sentences", "relations"):
                raise refusal("bad-json", f"BioC has no list {quoted(key)}. Mentions are in “annotations”.")
    text, relations = field(record, "text", str), len(field(record, "relations", list))
    return bioc.Passage(
        _infons(record), offset(record, "offset"), text, _annotations(record), relations=relations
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
