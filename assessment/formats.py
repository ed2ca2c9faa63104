"""The forms in which a release is handed out."""

from typing import NamedTuple


class Format(NamedTuple):
    label: str
    # It picks the harmonizer's writer.
    suffix: str
    has_text: bool


# A viewer's default is the first that they may have.
FORMATS = {
    "iexml": Format("Gzipped IeXML", ".xml.gz", has_text=True),
    "spans": Format("Gzipped span table, without text", "-spans.tsv.gz", has_text=False),
}
