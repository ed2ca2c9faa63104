"""What the writers share: fitting a document's layout around its spans."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import Document, Passage, Section

_NEW_LINE = re.compile(r"[ \t]*\n")


class Cluster(NamedTuple):
    """Spans that overlap one another, directly or through others."""

    start: int
    end: int
    rows: list[Row]


def clusters(rows: Sequence[Row]) -> list[Cluster]:
    found, end = list[Cluster](), 0
    for row in rows:
        if row.start < end:
            start, _, members = found[-1]
            members.append(row)
            found[-1] = Cluster(start, end := max(end, row.end), members)
        else:
            found.append(Cluster(row.start, end := row.end, [row]))
    return found


def united(ranges: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Ranges that overlap become one; ranges that only touch stay apart."""
    found, reach = list[tuple[int, int]](), 0
    for start, end in sorted(ranges):
        if start >= reach:
            found.append((start, reach := end))
        elif end > reach:
            found[-1] = found[-1][0], (reach := end)
    return found


def sections_around(document: Document, mentions: Sequence[Cluster]) -> list[Section]:
    """The sections, joined where a span runs from one into the next. The text stays the same."""
    labels = {section.start: section.label for section in document.sections}
    extents = united([extent[:2] for extent in (*document.sections, *mentions)])
    return [Section(start, end, labels[start]) for start, end in extents]


def with_white_space(text: str, sections: Sequence[Section]) -> list[Section]:
    """The sections widened to hold all of the text, but for a single space between two of them."""
    filled = [section for section in sections if section.start < section.end]
    if not filled:
        return [Section(0, len(text))]
    starts = [0, *(section.start for section in filled[1:])]
    ends = [a.end if text[a.end : b.start] == " " else b.start for a, b in pairwise(filled)] + [len(text)]
    empty_title = [] if sections[0] is filled[0] else [Section(0, 0)]
    return [*empty_title, *map(Section, starts, ends, (section.label for section in filled))]


def usual_passages(document: Document) -> tuple[Passage, ...]:
    """Those of a document that did not come as BioC."""
    passages = []
    for number, (start, end, label) in enumerate(with_white_space(document.text, document.sections)):
        infons = {"type": "abstract" if number else "title", "label": label}
        if start < end or not document.text:
            passages.append(Passage(start, end, tuple(pair for pair in infons.items() if pair[1])))
    return tuple(passages)


def passages_around(document: Document, mentions: Sequence[Cluster]) -> list[Passage]:
    """The passages, joined where a span runs from one into the next."""
    found, waiting, reach = list[Passage](), deque(mentions), 0
    for passage in document.passages or usual_passages(document):
        if passage.start < reach:
            found[-1] = found[-1]._replace(end=max(found[-1].end, passage.end))
        else:
            found.append(passage)
        while waiting and passage.start < passage.end and waiting[0].start < passage.end:
            reach = waiting.popleft().end
    return found


def is_indented(texts: Sequence[str]) -> bool:
    """Whether pretty-printing has put the texts of a document's elements on lines of their own."""
    return len(texts) > 1 and all(map(_NEW_LINE.match, texts))


def without_overlaps(rows: list[Row]) -> list[Row]:
    """A token has one tag. The longer span wins, then the one further left, then the first group."""
    taken, kept = bytearray(max((row.end for row in rows), default=0)), []
    for row in sorted(rows, key=lambda row: row.start - row.end):
        if taken.find(1, row.start, row.end) < 0:
            taken[row.start : row.end] = b"\1" * (row.end - row.start)
            kept.append(row)
    return sorted(kept)
