"""Telling which format each document of a JSON file is in."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from harmonizer.core.problems import InputError, ProblemLog, quoted, refusal
from harmonizer.formats import jsonl, pubannotation
from harmonizer.formats.bioc import as_json as bioc_json
from harmonizer.io.json_records import Record, json_records, scalar
from harmonizer.io.raw import RawDocument, ReadRequest
from harmonizer.io.streams import Stream

# For each format: the keys that tell it, the keys that hold the id, and what fills in a document.
KINDS = {
    "bioc-json": (("passages",), ("id", "pmid"), bioc_json.fill),
    "pubannotation": (("denotations", "tracks"), ("sourceid", "id"), pubannotation.fill),
    "jsonl": (("spans", "start"), ("document", "id", "pmid", "doc_id"), jsonl.fill),
}
_LAYOUT_KEYS = ("sections", "sentences", "divisions", "blocks", "namespaces", "meta", "metadata")
_JSON = re.compile(r"""\s*(?:(?:\[\s*)*\{\s*(?:["'}]|$)|\[\s*\]\s*$)""")


def recognises(head: str) -> bool:
    return bool(_JSON.match(head))


def read_json(stream: Stream, log: ProblemLog, request: ReadRequest) -> Iterator[RawDocument]:
    return documents_of(json_records(stream), log, request)


def documents_of(
    records: Iterable[tuple[Record, int | None]], log: ProblemLog, request: ReadRequest
) -> Iterator[RawDocument]:
    document = None
    for record, line in records:
        document = RawDocument("", line)
        try:
            _, id_keys, fill = KINDS[_kind(record, request.format)]
            document.id = next((scalar(record[key]) for key in id_keys if key in record), "")
            fill(document, record, log, request)
        except InputError as error:
            log.error(replace(error.problems[0], line=line, document=document.id or None))
        else:
            yield document
    if document is None:
        raise refusal("no-documents", "The file holds no document.")


def _kind(record: Record, format: str | None) -> str:
    """A record whose mentions may lie under some other key must not pass for one that has none."""
    allowed = [format] if format in KINDS else list(KINDS)
    for kind in allowed:
        if any(key in record for key in KINDS[kind][0]):
            return kind
    others = [key for key, value in record.items() if key not in _LAYOUT_KEYS and _has_items(value)]
    if not others and any(key in record for key in ("text", "sourceid")):
        return format if format in KINDS else "pubannotation" if "sourceid" in record else "jsonl"
    wanted = " or ".join(KINDS[kind][0][0] for kind in allowed)
    raise refusal(
        "unknown-format", f"A document needs {wanted}, and this has {quoted(', '.join(record), 100)}."
    )


def _has_items(value: object) -> bool:
    return isinstance(value, list | dict) and bool(value)
