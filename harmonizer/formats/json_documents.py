"""Telling which format each document of a JSON file is in."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from harmonizer.formats import bioc_json, jsonl, pubannotation
from harmonizer.formats.json_records import Record, json_records, scalar
from harmonizer.formats.source import Request, SourceDocument
from harmonizer.formats.streams import Stream
from harmonizer.problems import InputError, ProblemLog, quoted, refusal

# For each format: the keys that tell it, the keys that hold the id, and what fills in a document.
KINDS = {
    "bioc-json": (("passages",), ("id", "pmid"), bioc_json.fill),
    "pubannotation": (("denotations", "tracks", "sourceid"), ("sourceid", "id"), pubannotation.fill),
    "jsonl": (("spans", "start"), ("document", "id"), jsonl.fill),
}
_JSON = re.compile(r"""\s*(?:(?:\[\s*)*\{\s*(?:["'}]|$)|\[\s*\]\s*$)""")


def recognises(head: str) -> bool:
    return bool(_JSON.match(head))


def read_json(stream: Stream, log: ProblemLog, request: Request) -> Iterator[SourceDocument]:
    return documents_of(json_records(stream), log, request)


def documents_of(
    records: Iterable[tuple[Record, int | None]], log: ProblemLog, request: Request
) -> Iterator[SourceDocument]:
    document = None
    for record, line in records:
        document = SourceDocument("", line)
        try:
            _, id_keys, fill = KINDS[request.format if request.format in KINDS else _kind(record)]
            document.id = next((scalar(record[key]) for key in id_keys if key in record), "")
            fill(document, record, log, request)
        except InputError as error:
            log.error(replace(error.problems[0], line=line, document=document.id or None))
        else:
            yield document
    if document is None:
        raise refusal("no-documents", "The file holds no document.")


def _kind(record: Record) -> str:
    for kind, (keys, _, _) in KINDS.items():
        if any(key in record for key in keys):
            return kind
    # A PubAnnotation document that has no mentions may have nothing but its text.
    if "text" in record and not any(isinstance(value, list | dict) and value for value in record.values()):
        return "jsonl"
    message = (
        f"A document needs passages, denotations or spans, and this has {quoted(', '.join(record), 100)}."
    )
    raise refusal("unknown-format", message)
