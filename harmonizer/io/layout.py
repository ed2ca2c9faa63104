"""What the writers share: fitting a document's layout around its spans, and escaping."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from xml.sax import saxutils

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import Document, Section

XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


class Cluster(NamedTuple):
    """Spans that overlap one another, directly or through others."""

    start: int
    end: int
    rows: list[Row]


def xml_text(text: str) -> str:
    # A parser reads a bare carriage return as a line feed.
    return saxutils.escape(text, {"\r": "&#13;"})


def xml_attribute(value: str) -> str:
    return f'"{saxutils.escape(value, {chr(34): "&quot;", chr(10): "&#10;", chr(9): "&#9;"})}"'


def clusters(rows: Sequence[Row]) -> list[Cluster]:
    found: list[Cluster] = []
    for row in rows:
        if found and row[0] < found[-1].end:
            found[-1].rows.append(row)
            found[-1] = found[-1]._replace(end=max(found[-1].end, row[1]))
        else:
            found.append(Cluster(row[0], row[1], [row]))
    return found


def united(ranges: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Ranges that overlap become one; ranges that only touch stay apart."""
    found: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if found and start < found[-1][1]:
            found[-1] = found[-1][0], max(found[-1][1], end)
        else:
            found.append((start, end))
    return found


def sections_around(document: Document, groups: Sequence[Cluster]) -> list[Section]:
    """The sections, joined where a span runs from one into the next. The text stays the same."""
    labels = {section.start: section.label for section in document.sections}
    extents = united(extent[:2] for extent in (*document.sections, *groups))
    return [Section(start, end, labels[start]) for start, end in extents]


def without_overlaps(rows: list[Row]) -> list[Row]:
    """A token has one tag. The longer span wins, then the one further left, then the first group."""
    taken, kept = bytearray(max((row[1] for row in rows), default=0)), []
    for row in sorted(rows, key=lambda row: row[0] - row[1]):
        if taken.find(1, row[0], row[1]) < 0:
            taken[row[0] : row[1]] = b"\1" * (row[1] - row[0])
            kept.append(row)
    return sorted(kept)
