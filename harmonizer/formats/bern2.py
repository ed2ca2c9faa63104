"""The replies of BERN2."""

from harmonizer.formats.base.format import FORMATS
from harmonizer.formats.shared.json.records import Record
from harmonizer.formats.shared.json.shapes import DOCUMENT_KEYS, ShapedJson


@FORMATS.register("bern2")
class Bern2(ShapedJson):
    """BERN2's reply for a text or for a list of PMIDs."""

    label = "BERN2"
    position = 260
    keys = ("annotations",)
    telltale_paths = ("annotations.0.span",)
    id_keys = (*DOCUMENT_KEYS, "_id", "id")
    # For a plain text this is a hash.
    row_id_keys = ("sourceid",)
    mentions = ("annotations.*",)
    start = ("span.begin",)
    end = ("span.end",)
    labels = ("obj",)
    mention_text = ("mention",)
    concepts = ("id.*",)
    no_concept = ("CUI-less",)

    def fit(self, record: Record) -> int:
        return self.LIKELY if record.get("annotations") == [] else super().fit(record)
