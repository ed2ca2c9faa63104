"""JSON formats that differ only in where a record keeps its id, its text and its mentions.

A path names keys or list positions, separated by dots. `*` stands for every item of a list or an object.
"""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from harmonizer.core.problems import ProblemLog, quoted, refusal
from harmonizer.formats.base.labels import parse_columns
from harmonizer.formats.base.raw import LabelSet, RawDocument, RawMention, ReadRequest
from harmonizer.formats.shared.json.format import JsonFormat
from harmonizer.formats.shared.json.records import Record, offset, scalar

Paths = tuple[str, ...]
DOCUMENT_KEYS = ("document", "document_id", "doc_id", "pmid", "PMID", "pmcid")
"""What people call the id that a document has in the corpus."""


def _items(value: Any, step: str) -> Iterable[Any]:
    if isinstance(value, dict):
        return value.values() if step == "*" else [value.get(step)]
    if isinstance(value, list) and step.isdecimal():
        return value[int(step) : int(step) + 1]
    if isinstance(value, list):
        return value if step == "*" else []
    # Tools write a list of one as that value alone.
    return [value] if step == "*" else []


def every(record: Any, paths: Paths) -> list[Any]:
    """The values at all of the paths, without nulls."""
    found = []
    for path in paths:
        values = [record]
        for step in path.split("."):
            values = [item for value in values for item in _items(value, step) if item is not None]
        found += values
    return found


def first(record: Any, paths: Paths) -> Any:
    """The value at the first of the paths that has one, or None."""
    for path in paths:
        if values := every(record, (path,)):
            return values[0]
    return None


def offset_at(record: Any, paths: Paths) -> int:
    return offset({paths[0]: first(record, paths)}, paths[0])


def string_at(record: Any, paths: Paths) -> str | None:
    if (value := first(record, paths)) is not None and not isinstance(value, str):
        raise refusal("bad-json", f"{quoted(paths[0])} must be a string, not {quoted(str(value))}.")
    return value


class ShapedJson(JsonFormat):
    """A subclass sets the paths. Of several the first with a value counts, but for mentions and concepts."""

    telltale_paths: ClassVar[Paths] = ()
    """A record that has a value at one of these is of this format."""
    id_keys: ClassVar[Paths] = (*DOCUMENT_KEYS, "id")
    row_id_keys: ClassVar[Paths] = ()
    """The tool's own number for a record. It names the document only where the text cannot."""
    text: ClassVar[Paths] = ("text",)
    mentions: ClassVar[Paths] = ()

    # These count from a mention.
    start: ClassVar[Paths] = ("start",)
    end: ClassVar[Paths] = ("end",)
    labels: ClassVar[Paths] = ("label",)
    mention_text: ClassVar[Paths] = ()
    concepts: ClassVar[Paths] = ()
    no_concept: ClassVar[tuple[str, ...]] = ()
    """What the tool writes when it has found none."""

    def fit(self, record: Record) -> int:
        return self.LIKELY if first(record, self.telltale_paths) is not None else 0

    def id_of(self, record: Record, request: ReadRequest) -> str:
        if id := scalar(first(record, self.id_keys)):
            return id
        has_text = self.text_of(record) is not None
        return "" if has_text and not request.is_corpus else scalar(first(record, self.row_id_keys))

    def text_of(self, record: Record) -> str | None:
        return string_at(record, self.text)

    def set_text(self, document: RawDocument, record: Record) -> None:
        if (text := self.text_of(record)) is not None:
            document.set_plain_text(text)

    def fill(self, document: RawDocument, record: Record, log: ProblemLog, request: ReadRequest) -> None:
        self.set_text(document, record)
        document.is_listed = True
        if not request.is_corpus:
            document.mentions += self.mentions_in(record, document, log)

    def mentions_in(self, record: Record, document: RawDocument, log: ProblemLog) -> Iterator[RawMention]:
        return (self.mention(item, document.line) for item in every(record, self.mentions))

    def mention(self, item: Any, line: int | None) -> RawMention:
        start, end = offset_at(item, self.start), offset_at(item, self.end)
        return RawMention(start, end, string_at(item, self.mention_text) or "", self.label_set(item), line)

    def label_set(self, item: Any) -> LabelSet:
        labels = first(item, self.labels)
        listed = "|".join(map(scalar, labels)) if isinstance(labels, list) else scalar(labels)
        return parse_columns(listed, ";".join(c for c in self.concepts_of(item) if c not in self.no_concept))

    def concepts_of(self, item: Any) -> Iterable[str]:
        return filter(None, map(scalar, every(item, self.concepts)))
