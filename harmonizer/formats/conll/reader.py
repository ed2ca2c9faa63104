"""CoNLL columns: a token and its tag on each line, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from harmonizer.core.corpus import Section
from harmonizer.core.problems import LISTED_WARNINGS_PER_CODE, Problem, ProblemLog, quoted
from harmonizer.io.labels import CACHED_LABELS, parse_label
from harmonizer.io.raw import LabelSet, RawDocument, ReadRequest
from harmonizer.io.streams import MAX_DOCUMENT_BYTES, Stream, oversized

_DOCUMENT_LINE = re.compile(
    r"\s*(?:-DOCSTART-(?:\s+\((\S+)\))?.*|###\s*MEDLINE:(.*)"
    r"|#\s*(?:doc[ _]?id|newdoc id)\s*[=:](.*)|# newdoc)\s*$",
    re.IGNORECASE,
)
_TAG = re.compile(r"O|([BIESLUM])(?:[-_](.+))?", re.IGNORECASE)
_SAME_PREFIX = {"L": "E", "U": "S", "M": "I"}
_TOKEN_HEADINGS = ("token", "tokens", "word", "words", "form", "text")
_SAMPLE_LINES = 2000
_MAX_GAP = 64


class _Layout(NamedTuple):
    """Which columns hold what. `offsets` is the column of the start, which the end follows."""

    columns: int
    token: int
    tags: list[int]
    offsets: int | None


def _cells(line: str) -> list[str]:
    # Where tabs separate the columns, a token may be white space or contain it.
    return line.rstrip().split("\t") if "\t" in line else line.split()


def _sample(lines: list[str]) -> list[list[str]]:
    content = (line for line in lines if line.strip() and not _DOCUMENT_LINE.match(line))
    rows = [_cells(line) for line in islice(content, _SAMPLE_LINES)]
    return [row for row in rows if not row[0].startswith("#")] or [row for row in rows if row[0] == "#"]


def _mostly(facts: list[bool]) -> bool:
    return 2 * sum(facts) > len(facts)


def _layout(sample: list[list[str]]) -> _Layout:
    columns = max(Counter(len(row) for row in sample if len(row) > 1).most_common(1) or [(2, 0)])[0]
    rows = [[cell.strip() for cell in row] for row in sample if len(row) == columns]
    by_column = [[row[column] for row in rows] for column in range(columns)]
    tags = [column for column in range(1, columns) if _holds_tags(by_column[column])]
    is_number = [_mostly([cell.isdecimal() for cell in cells]) for cells in by_column]
    # CoNLL-U numbers the tokens of a sentence in its first column.
    is_numbered = columns > 2 and by_column[0][:2] == ["1", "2"] and not is_number[1] and 1 not in tags
    token = int(is_numbered and is_number[0])
    offsets = next((c for c in range(token + 1, columns - 1) if is_number[c] and is_number[c + 1]), None)
    return _Layout(columns, token, tags, offsets)


def _holds_tags(cells: list[str]) -> bool:
    # In the IO scheme a tag may be a bare label without I-, so only an O shows which column has the tags.
    return _mostly([bool(_TAG.fullmatch(cell)) for cell in cells]) or 3 * cells.count("O") > len(cells)


def recognises(lines: list[str]) -> bool:
    if any(map(_DOCUMENT_LINE.match, lines)):
        return True
    layout = _layout(sample := _sample(lines))
    rows = [row for row in sample if len(row) == layout.columns]
    if not layout.tags or 2 * len(rows) < len(sample):
        return False
    # PubTator's "1, 0, 6, B-cell, ..." has its text fourth, where CoNLL with offsets has the tag.
    return not (
        layout.offsets == 1
        and layout.columns > 4
        and layout.tags[-1] == 3
        and _mostly([r[0].isdecimal() for r in rows])
    )


@lru_cache(CACHED_LABELS)
def _parse_tag(tag: str) -> tuple[str, LabelSet | None]:
    """The prefix as one of B, I, E, S and O, or empty for a label alone; and what the tag means."""
    if not (found := _TAG.fullmatch(tag := tag.strip())):
        return ("O", None) if tag in ("", "_") else ("", parse_label(tag))
    prefix = (found[1] or "O").upper()
    return _SAME_PREFIX.get(prefix, prefix), None if prefix == "O" else parse_label(found[2] or "")


class _Document:
    """Tokens put together again: as their offsets say, or else with one space between them."""

    def __init__(self, id: str, line: int) -> None:
        self.id, self.line = id, line
        self.pieces, self.size, self.stated_end = list[str](), 0, 0
        self.sentences, self.sentence_start = list[tuple[int, int]](), -1
        self.marks, self.label_sets = list[list[int]](), list[LabelSet]()
        self.open: LabelSet | None = None
        self.lines = list[tuple[int, int]]()

    def end_sentence(self) -> None:
        if self.sentence_start >= 0:
            self.sentences.append((self.sentence_start, self.size))
        self.sentence_start, self.open = -1, None

    def finished(self, *, is_sentence: bool = False) -> RawDocument:
        self.end_sentence()
        text, sentences = "".join(self.pieces), self.sentences
        source = RawDocument(self.id, self.line, text, may_repeat=True, is_sentence=is_sentence)
        # The first sentence is taken for the title, unless that would change the text.
        has_title = len(sentences) > 1 and sentences[1][0] - sentences[0][1] == 1
        extents = [sentences[0], (sentences[1][0], len(text))] if has_title else [(0, len(text))]
        source.sections, source.token_lines = [Section(*extent) for extent in extents], self.lines
        source.sentences = np.array(sentences, np.int64).reshape(-1, 2)
        source.marks, source.label_sets = np.array(self.marks, np.int64).reshape(-1, 3), self.label_sets
        return source


class _Reader:
    def __init__(self, layout: _Layout, log: ProblemLog) -> None:
        self._layout, self._log = layout, log
        self._tag = layout.tags[-1] if layout.tags else layout.columns - 1
        self._has_begin_tags, self._has_tokens = False, False
        self._strays, self._stray_count = list[Problem](), 0

    def documents(self, lines: Iterator[str], *, by_sentence: bool) -> Iterator[RawDocument]:
        document, columns = _Document("", 1), self._layout.columns
        for number, line in enumerate(lines, start=1):
            if line.isspace():
                document.end_sentence()
                if by_sentence and document.pieces:
                    yield document.finished(is_sentence=True)
                    document = _Document("", number + 1)
            elif line[0] in "#- " and (found := _DOCUMENT_LINE.match(line)):
                id, by_sentence = "".join(found.groups("")).strip(), False
                if document.pieces or (document.id and id):
                    yield document.finished()
                    document = _Document(id, number)
                else:
                    document = _Document(id or document.id, number)
            elif len(cells := _cells(line)) == columns and (line[0] != "#" or self._is_token(cells)):
                self._add_token(document, cells, number)
            elif line[0] != "#":
                message = f"{quoted(line)} has {len(cells)} columns, and most lines have {columns}."
                self._log.error(Problem("bad-line", message, number, document.id or None))
        if document.pieces or document.id:
            yield document.finished(is_sentence=by_sentence)
        self._report_strays()

    def _is_token(self, cells: list[str]) -> bool:
        """A line that starts with # is a comment, unless it has a tag in the right place."""
        is_bare_label = not self._has_begin_tags and self._has_tokens and len(cells[0]) > 1
        return is_bare_label or bool(_TAG.fullmatch(cells[self._tag].strip()))

    def _add_token(self, document: _Document, cells: list[str], line: int) -> None:
        token, (prefix, label_set) = cells[self._layout.token].strip(), _parse_tag(cells[self._tag])
        if not self._has_tokens and not prefix and token.lower() in _TOKEN_HEADINGS:
            return
        self._has_tokens, gap = True, 1
        if (column := self._layout.offsets) is not None:
            first, last = cells[column], cells[column + 1]
            if first.isdecimal() and last.isdecimal() and len(first) + len(last) < 24:
                gap, document.stated_end = int(first) - document.stated_end, int(last)
        if not document.size:
            gap = 0
        elif not 0 <= gap <= _MAX_GAP:
            gap = 1
        start = document.size + gap
        document.pieces.append(" " * gap + token)
        document.size = start + len(token)
        if document.size + len(document.pieces) > MAX_DOCUMENT_BYTES:
            raise oversized(line, document.id or None)
        document.lines.append((start, line))
        if document.sentence_start < 0:
            document.sentence_start = start
        if label_set is None:
            document.open = None
        else:
            self._add_tag(document, prefix, label_set, [start, document.size, line])

    def _add_tag(self, document: _Document, prefix: str, label_set: LabelSet, mark: list[int]) -> None:
        begins = prefix in ("B", "S")
        self._has_begin_tags |= begins
        if not begins and document.open and _same(document.open, label_set):
            document.marks[-1][1] = mark[1]
        else:
            document.marks.append(mark)
            document.label_sets.append(label_set)
            if not begins and prefix:
                self._note_stray(document, prefix, mark[2])
        document.open = None if prefix in ("E", "S") else label_set

    def _note_stray(self, document: _Document, prefix: str, line: int) -> None:
        self._stray_count += 1
        if len(self._strays) < LISTED_WARNINGS_PER_CODE:
            token = quoted(document.pieces[-1])
            message = f"The tag {prefix} of {token} continues nothing, so it starts a mention."
            self._strays.append(Problem("stray-tag", message, line, document.id or None))

    def _report_strays(self) -> None:
        # In the IO scheme, which has no B, every mention starts with I.
        if self._has_begin_tags:
            for place, problem in enumerate(self._strays):
                self._log.warn(problem, 1 if place else self._stray_count - len(self._strays) + 1)


def _same(one: LabelSet, other: LabelSet) -> bool:
    return one is other or str(one.alternatives).casefold() == str(other.alternatives).casefold()


def read_conll(stream: Stream, log: ProblemLog, request: ReadRequest) -> Iterator[RawDocument]:
    lines = stream.lines()
    head = list(islice(lines, len(stream.head.splitlines())))
    layout = _layout(_sample(head))
    if len(layout.tags) > 1:
        columns = " and ".join(str(column + 1) for column in layout.tags)
        log.warn(Problem("other-tags", f"Columns {columns} hold tags; only the last of them is read."))
    by_sentence = not request.file_is_document and not any(map(_DOCUMENT_LINE.match, head))
    return _Reader(layout, log).documents(chain(head, lines), by_sentence=by_sentence)
