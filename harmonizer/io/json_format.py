"""The formats that are JSON. They share one parser, and each record's keys tell its format."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import ClassVar

from harmonizer.core.plugin import blaming
from harmonizer.core.problems import InputError, ProblemLog, quoted, refusal
from harmonizer.io.format import Format, formats_of
from harmonizer.io.json_records import Record, json_records, scalar
from harmonizer.io.raw import RawDocument, ReadRequest
from harmonizer.io.streams import Stream

_LAYOUT_KEYS = ("sections", "sentences", "divisions", "blocks", "namespaces", "meta", "metadata")
_JSON = re.compile(r"""\s*(?:(?:\[\s*)*\{\s*(?:["'}]|$)|\[\s*\]\s*$)""")


class JsonFormat(Format):
    """Unless a format is named, each record goes to the first JSON format that knows one of its keys."""

    priority = 80
    keys: ClassVar[tuple[str, ...]]
    """The keys that tell a record of this format."""
    keys_without_mentions: ClassVar[tuple[str, ...]] = ()
    """Those that tell it in a record that has nothing but a text and its layout."""
    id_keys: ClassVar[tuple[str, ...]] = ("id",)

    @classmethod
    def check_declaration(cls) -> None:
        super().check_declaration()
        cls._check_tuple("keys", str)

    @abstractmethod
    def fill(self, document: RawDocument, record: Record, log: ProblemLog, request: ReadRequest) -> None:
        """Give the document the record's text and mentions. An `InputError` is logged at its line."""

    @classmethod
    def recognises(cls, stream: Stream) -> bool:
        return bool(_JSON.match(stream.head))

    def read(self, stream: Stream, log: ProblemLog, request: ReadRequest) -> Iterator[RawDocument]:
        return documents_of(json_records(stream), log, request, self if request.format else None)


def documents_of(
    records: Iterable[tuple[Record, int | None]],
    log: ProblemLog,
    request: ReadRequest,
    named: JsonFormat | None = None,
) -> Iterator[RawDocument]:
    formats = formats_of(JsonFormat)  # type: ignore[type-abstract]
    document = None
    for record, line in records:
        document = RawDocument("", line)
        try:
            format = _format_of(record, formats, named)
            document.id = next((scalar(record[key]) for key in format.id_keys if key in record), "")
            with blaming(format):
                format.fill(document, record, log, request)
        except InputError as error:
            log.error(replace(error.problems[0], line=line, document=document.id or None))
        else:
            yield document
    if document is None:
        raise refusal("no-documents", "The file holds no document.")


def _format_of(record: Record, formats: list[JsonFormat], named: JsonFormat | None) -> JsonFormat:
    allowed = formats if named is None else [named]
    for format in allowed:
        if not record.keys().isdisjoint(format.keys):
            return format
    # A record whose mentions may lie under some other key must not pass for one that has none.
    if not any(_has_items(value) for key, value in record.items() if key not in _LAYOUT_KEYS):
        for format in formats:
            if not record.keys().isdisjoint(format.keys_without_mentions):
                return format if named is None else named
    wanted = " or ".join(format.keys[0] for format in allowed)
    raise refusal(
        "unknown-format", f"A document needs {wanted}, and this has {quoted(', '.join(record), 100)}."
    )


def _has_items(value: object) -> bool:
    return isinstance(value, list | dict) and bool(value)
