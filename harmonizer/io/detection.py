"""The formats that can be read, and telling them apart by their content."""

from collections.abc import Callable, Iterator

from harmonizer.core.problems import InputError, ProblemLog, quoted, refusal
from harmonizer.formats import bc2gm, brat, parquet, pubtator, table
from harmonizer.formats.conll import reader as conll
from harmonizer.io import json_format as json_documents
from harmonizer.io import xml_format as xml_records
from harmonizer.io.raw import RawDocument, ReadRequest
from harmonizer.io.streams import Stream

FORMATS: dict[str, Callable[[Stream, ProblemLog, ReadRequest], Iterator[RawDocument]]] = {
    **dict.fromkeys(xml_records.KINDS, xml_records.read_xml),
    **dict.fromkeys(json_documents.KINDS, json_documents.read_json),
    "parquet": parquet.read_parquet,
    "pubtator": pubtator.read_pubtator,
    "brat": brat.refuse_nameless,
    "conll": conll.read_conll,
    "bc2gm": bc2gm.read_bc2gm,
    "tsv": table.read_table,
    "csv": table.read_table,
}
# The most telling signs come first: a CoNLL line with offsets also looks like a PubTator mention.
_SIGNS: list[tuple[str, Callable[[list[str]], bool]]] = [
    ("pubtator", pubtator.has_text),
    ("tsv", table.recognises),
    ("brat", brat.recognises),
    ("bc2gm", bc2gm.has_mentions),
    ("conll", conll.recognises),
    ("pubtator", pubtator.has_mentions),
    ("bc2gm", bc2gm.has_sentences),
]


def detect(stream: Stream) -> str | None:
    """A format whose reader fits. The readers of XML and JSON tell each document's kind themselves."""
    if parquet.recognises(stream.start):
        return "parquet"
    if stream.head.lstrip().startswith("<") and not conll.starts_with_token(stream.head):
        return "iexml"
    if json_documents.recognises(stream.head):
        return "jsonl"
    lines = stream.head.splitlines()
    return next((format for format, recognises in _SIGNS if recognises(lines)), None)


def unknown_format(stream: Stream) -> InputError:
    message = (
        f"The file starts with {quoted(stream.head.lstrip())}. It is not XML or JSON, and it has no lines of "
        "PubTator, CoNLL or BioCreative II and no header with the columns document, start and end."
    )
    return refusal("unknown-format", message, line=1)
