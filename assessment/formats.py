"""The forms in which a release is handed out, and in which files are taken in."""

from typing import NamedTuple

from harmonizer.formats import detection
from harmonizer.formats.writing import download_ending


class Format(NamedTuple):
    label: str
    writer: str
    has_text: bool = True

    @property
    def suffix(self) -> str:
        return "-spans" * (not self.has_text) + download_ending(self.writer)

    @property
    def media_type(self) -> str:
        return "application/gzip" if self.suffix.endswith(".gz") else "application/vnd.apache.parquet"


# A viewer's default is the first that they may have.
ALWAYS_WRITTEN = {
    "iexml": Format("Gzipped IeXML", "iexml"),
    "spans": Format("Gzipped span table, without text", "tsv", has_text=False),
}
# The others are written when they are first asked for, since each takes minutes for a big corpus.
FORMATS = ALWAYS_WRITTEN | {
    "standoff": Format("Stand-off IeXML", "standoff"),
    "tsv": Format("Span table with each mention's text", "tsv"),
    "pubtator": Format("PubTator", "pubtator"),
    "bioc": Format("BioC XML", "bioc"),
    "bioc-json": Format("BioC JSON", "bioc-json"),
    "brat": Format("brat", "brat"),
    "conll": Format("CoNLL", "conll"),
    "jsonl": Format("JSON Lines", "jsonl"),
    "parquet": Format("Parquet", "parquet"),
}

UPLOAD_HELP = (
    "Your tool's output: IeXML, PubTator, BioC, brat, CoNLL and more; plain, gzipped or in a zip or tar."
)
_UPLOAD_LABELS = {
    "iexml": "IeXML",
    "pubmed": "PubMed XML",
    "whatizit": "Whatizit",
    "pubannotation": "PubAnnotation JSON",
    "bc2gm": "BioCreative II gene mention",
    "tsv": "Span table, TSV",
    "csv": "Span table, CSV",
}
UPLOAD_FORMATS = {key: _UPLOAD_LABELS.get(key) or FORMATS[key].label for key in detection.FORMATS}
