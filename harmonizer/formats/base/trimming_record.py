"""How a file says that it is a silver standard, and which stop words were trimmed from its spans."""

import re
from collections.abc import Collection
from dataclasses import replace
from urllib.parse import quote, unquote

from harmonizer.core.annotations import Annotations
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.disk.streams import CHUNK

TRIMMING_KEY = "trimmed_words"
# Files name these lists, so they must never change.
_NAMED = {"calbc:en": STOP_WORDS, "calbc:none": frozenset[str]()}
_RESERVED = re.compile(r"[^\w']")
# Readers look for the record at the start of a file.
_MAX_BYTES = CHUNK // 4


def trimming_record(words: Collection[str]) -> str:
    """A text that needs no quoting in any format. It is empty if there are too many words."""
    for name, listed in _NAMED.items():
        if set(words) == listed:
            return name
    escaped = (_RESERVED.sub(lambda found: quote(found[0], safe=""), word) for word in sorted(set(words)))
    record = " ".join(escaped)
    return record if len(record.encode()) <= _MAX_BYTES else ""


def is_silver(annotations: Annotations) -> bool:
    return annotations.scored_groups is not None or bool(annotations.trimmed_words)


def as_silver(annotations: Annotations, trimmed_words: Collection[str]) -> Annotations:
    return replace(
        annotations, trimmed_words=frozenset(trimmed_words), scored_groups=tuple(annotations.counts)
    )


def as_recorded(annotations: Annotations, record: str) -> Annotations:
    """What was read from a file that has this record, which may be empty."""
    if not 0 < len(record) <= _MAX_BYTES:
        return annotations
    return as_silver(annotations, _NAMED[record] if record in _NAMED else set(map(unquote, record.split())))


def is_named(record: str) -> bool:
    return record in _NAMED


def record_after(opening: str, text: str) -> str:
    """The record that follows `opening` at the very start of a text, or else nothing."""
    found = re.match(rf"{re.escape(opening)}([\w'%:.~ -]*)", text)
    return found[1].strip() if found else ""
