"""A table with one span a row, separated by tabs, commas, semicolons or bars."""

import csv
import io
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, islice
from operator import itemgetter
from typing import ClassVar, NamedTuple

from pydantic import Field, field_validator

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import Document, Shard
from harmonizer.core.parts import text_of
from harmonizer.core.problems import Problem, ProblemLog, quoted, refusal
from harmonizer.core.spans import Spans
from harmonizer.disk.streams import Stream
from harmonizer.formats.base.format import FORMATS, Format, Loss, TextFormat
from harmonizer.formats.base.labels import listed_concepts, parse_columns
from harmonizer.formats.base.provenance import (
    FIELDS,
    NOTE_FIELDS,
    SUPPORT_FIELDS,
    note_fields,
    provenance_fields,
    with_provenance,
)
from harmonizer.formats.base.raw import RawDocument, RawMention, ReadRequest
from harmonizer.formats.base.trimming_record import TRIMMING_KEY
from harmonizer.formats.base.values import on_one_line, whole_number
from harmonizer.formats.shared.cells import FORMULA, SEPARATORS, cells_of
from harmonizer.formats.shared.predictions import Prediction, mentions_of
from harmonizer.formats.table.columns import REQUIRED, ROLES, Columns, chosen_columns, header, parse_choice

_ROWS_AT_ONCE = 1000
# A table without ids takes its file's name only if it gives one document.
_UNNAMED_ROWS_AT_ONCE = 100_000
# An id can start with # too, as a spreadsheet's #N/A does, so a line with offsets is no comment.
_COMMENT = re.compile(r'#(?!.*[\t,;|][ "]*[\d.]+[ "]*[\t,;|][ "]*\d)')
_FILE_ENDING = re.compile(r"\.(?:txt|ann)$")
# A discontinuous span lists the starts of its parts in one cell, and their ends in the next.
PART_SEPARATOR = ";"
_MAY_NEED_QUOTES = re.compile(r'["\t\r\n]')
_TRIMMING_HEADING = re.compile(rf'(trimmed[ _-]?words)=([^"{SEPARATORS}]*)', re.IGNORECASE)
_TITLE_LINES = 20
_CACHED_CELLS = 2**14
# Headings come without underscores. A data frame's index has none.
_PROVENANCE_HEADINGS = {name: name.replace("_", "") for name in FIELDS}
_READ_HEADINGS = frozenset([*ROLES, *_PROVENANCE_HEADINGS.values(), ""])
_NO_CODE = ("NO_CODE", "NOMAP")

_Cells = tuple[int, dict[str, str], Columns]


class TableRow(NamedTuple):
    id: str
    parts: list[tuple[int, int]]
    cells: dict[str, str]
    line: int
    is_prediction: bool
    headings: list[str]


@FORMATS.register("csv")
class Csv(Format):
    """A span in each row, as a spreadsheet saves it. The separator is found from the header."""

    label = "Span table, CSV"
    position = 150

    columns: str = Field(
        default="",
        description="Which columns hold what, by heading or number, as in document=file,start=4,end=5. "
        f"The roles are {', '.join(ROLES)}.",
    )

    @field_validator("columns")
    @classmethod
    def _checked(cls, text: str) -> str:
        return ",".join(f"{role}={column}" for role, column in parse_choice(text).items())

    def read(self, stream: Stream, log: ProblemLog, request: ReadRequest) -> Iterator[RawDocument]:
        return read_table(stream, log, request, self.columns)


@FORMATS.register("tsv")
class Tsv(Csv, TextFormat):
    """A span in each row, with tabs between the columns."""

    label = "Span table, TSV"
    position = 140
    priority = 60
    endings = (".tsv",)
    lacks = (Loss.EMPTY_DOCUMENTS,)
    can_omit_text = True
    holds_parts = True
    holds_trimming = True
    header = "\t".join([*ROLES, *SUPPORT_FIELDS]) + "\n"
    _has_notes: ClassVar[bool] = False

    @classmethod
    def recognises(cls, stream: Stream) -> bool:
        return any(map(header, stream.head_lines))

    @classmethod
    def is_own(cls, stream: Stream) -> bool:
        return stream.head.startswith(cls.header.rstrip())

    @classmethod
    def trimming_in(cls, stream: Stream) -> str:
        for line in stream.head_lines[:_TITLE_LINES]:
            if (found := _TRIMMING_HEADING.search(line)) and header(line):
                # What changed the key's case has changed that of the words too.
                return (found[2] if found[1].islower() else found[2].lower()).strip()
        return ""

    @property
    def opening(self) -> str:
        """The record is the heading of an empty column: tools take that, and it outlasts any row."""
        return f"{self.header.rstrip()}\t{TRIMMING_KEY}={self.trimming}\n" if self.trimming else self.header

    @property
    def _row_end(self) -> str:
        return "\t\n" if self.trimming else "\n"

    def with_notes(self) -> Format:
        return _TsvWithNotes()

    def render(self, document: Document, rows: list[Row]) -> str:
        id, text, lines, row_end = _cell(document.id), document.text, [], self._row_end
        for row in rows:
            if parts := row.parts:
                start, end = (PART_SEPARATOR.join(map(str, edges)) for edges in zip(*parts, strict=True))
                place = f"{start}\t{end}\t{_group_and_text(row.group, text_of(text, parts))}"
            else:
                place = f"{row.start}\t{row.end}\t{_group_and_text(row.group, text[row.start : row.end])}"
            lines.append(f"{id}\t{place}\t{_last_cells(_unplaced(row), self._has_notes)}{row_end}")
        return "".join(lines)

    def render_shard(self, shard: Shard, spans: Spans, *, text: bool = True) -> str:
        if text or spans.parts is not None or self._has_notes or type(self).render is not Tsv.render:
            return super().render_shard(shard, spans, text=text)
        from harmonizer.formats.table.shard_writer import shard_lines  # Only here: it loads Arrow.

        return self._row_end.join([*shard_lines(shard, spans, _cell), ""])


class _TsvWithNotes(Tsv):
    """Only a table that needs them has these columns, so that other tables stay as programs know them."""

    header = "\t".join([*ROLES, *FIELDS]) + "\n"
    _has_notes: ClassVar[bool] = True


def _cell(text: str) -> str:
    if FORMULA.match(text):
        text = f"'{text}"
    if not _MAY_NEED_QUOTES.search(text):
        return text
    csv.writer(output := io.StringIO(), dialect="excel-tab", lineterminator="\n").writerow([text])
    return output.getvalue().removesuffix("\n")


def _unplaced(row: Row) -> Row:
    return Row(0, 0, "", row.concepts, row.teams, row.confidence, (), row.notes)


# Most spans have the text, or the concepts and teams, of an earlier one.
@lru_cache(_CACHED_CELLS)
def _group_and_text(group: str, text: str) -> str:
    return f"{_cell(group)}\t{_cell(on_one_line(text))}"


@lru_cache(_CACHED_CELLS)
def _last_cells(row: Row, with_notes: bool) -> str:
    cells = [listed_concepts(row.concepts), *provenance_fields(row).values()]
    if with_notes:
        notes = note_fields(row)
        cells += [notes.get(name, "") for name in NOTE_FIELDS]
    return "\t".join(map(_cell, cells))


def read_table(stream: Stream, log: ProblemLog, request: ReadRequest, choice: str) -> Iterator[RawDocument]:
    """`choice` says which column holds what. Without it the header does."""
    rows = _chosen_rows(stream, log, chosen_columns(stream, choice)) if choice else _rows(stream, log)
    for (id, is_prediction), spans in groupby(_spans(rows, log), lambda span: (span.id, span.is_prediction)):
        if is_prediction:
            mentions = mentions_of(map(_prediction, spans))
        else:
            mentions = (_mention(span, log, request) for span in spans)
        while batch := list(islice(mentions, _ROWS_AT_ONCE if id else _UNNAMED_ROWS_AT_ONCE)):
            yield RawDocument(id, batch[0].line, mentions=batch)


def table_rows(stream: Stream, log: ProblemLog) -> Iterator[TableRow]:
    """For tables that say more of a span than a run does."""
    return _spans(_rows(stream, log), log)


def _own_columns(lines: list[str]) -> Columns:
    """A table without a header has our own columns, in their order."""
    first = next((line for line in lines if line.strip() and not _COMMENT.match(line)), "")
    separator = next((s for s in SEPARATORS if first.count(s) >= 2), "\t")
    return Columns(
        separator, list(REQUIRED) if first.count(separator) == 2 else [*ROLES, *SUPPORT_FIELDS], []
    )


def _rows(stream: Stream, log: ProblemLog) -> Iterator[_Cells]:
    """Tables that were sorted or joined have headers among their rows. Each holds until the next."""
    found = next(filter(None, map(header, head := stream.head_lines)), None)
    columns, may_be_title = found or _own_columns(head), found is not None
    numbered = enumerate(stream.lines(), start=1)
    for number, line in numbered:
        if found := header(line):
            columns, may_be_title = found, False
            if repeated := [name for name in ROLES if columns.names.count(name) > 1]:
                message = f"The header names the column {quoted(repeated[0])} twice."
                raise refusal("bad-line", message, line=number)
            continue
        names = columns.names
        if _COMMENT.match(line) or (may_be_title and not _has_offsets(line.split(columns.separator), names)):
            continue
        if not any(cells := _cells(line, number, numbered, columns, log)):
            continue
        if any(cells[len(names) :]) or "group" in names[len(cells) :]:
            message = f"The row {quoted(line)} has {len(cells)} cells, and the header has {len(names)}."
            log.error(Problem("bad-line", message, number))
        else:
            yield number, dict(zip(names, cells, strict=False)), columns


def _chosen_rows(stream: Stream, log: ProblemLog, columns: Columns) -> Iterator[_Cells]:
    """Rows without two numbers at the top are a title or a header, which may come again further down."""
    numbered, last_heading, has_rows = enumerate(stream.lines(), start=1), list[str](), False
    for number, line in numbered:
        if _COMMENT.match(line) or not any(cells := _cells(line, number, numbered, columns, log)):
            continue
        if not has_rows and _count_numbers(cells) < 2:
            last_heading = cells
        elif "group" in columns.names[len(cells) :]:
            log.error(Problem("bad-line", f"The row {quoted(line)} has only {len(cells)} cells.", number))
        elif cells != last_heading:
            has_rows = True
            yield number, dict(zip(columns.names, cells, strict=False)), columns
    if not has_rows:
        raise refusal("no-documents", "No row of the table has a start and an end.")


def _cells(
    line: str, number: int, later: Iterator[tuple[int, str]], columns: Columns, log: ProblemLog
) -> list[str]:
    try:
        return cells_of(line, map(itemgetter(1), later), columns.separator)
    except csv.Error as error:
        log.error(Problem("bad-line", f"The quotation marks in this row are amiss: {error}.", number))
        return []


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(_numbers(cell.replace('"', ""))) for cell in cells)


def _has_offsets(cells: list[str], names: list[str]) -> bool:
    return _count_numbers(cells) >= 2 and set(REQUIRED).isdisjoint(names[len(cells) :])


def _spans(rows: Iterator[_Cells], log: ProblemLog) -> Iterator[TableRow]:
    for number, cells, columns in rows:
        id, first, last = (cells.get(name, "") for name in REQUIRED)
        if columns.heading_of("document").startswith("file"):
            id = _FILE_ENDING.sub("", id)
        if columns.heading_of("concepts") == "code":
            # A composite's parts are joined by a plus, and a part may have no code.
            codes = cells.get("concepts", "").split("+")
            cells["concepts"] = "+".join(code for code in codes if code not in _NO_CODE)
        if not id and "document" in columns.names:
            log.error(Problem("missing-id", "This row names no document.", number))
        elif not (parts := _parts(first, last)):
            message = f"Start {quoted(first)} and end {quoted(last)} must be whole numbers."
            log.error(Problem("bad-offsets", message, number, id or None))
        else:
            yield TableRow(id, parts, cells, number, columns.has_predictions, columns.names)


def _parts(starts: str, ends: str) -> list[tuple[int, int]]:
    """Empty if the cells are not offsets."""
    if (start := whole_number(starts)) is not None and (end := whole_number(ends)) is not None:
        return [(start, end)]
    firsts, lasts = _numbers(starts), _numbers(ends)
    return list(zip(firsts, lasts, strict=True)) if len(firsts) == len(lasts) else []


def _numbers(cell: str) -> list[int]:
    texts = cell.split(PART_SEPARATOR)
    numbers = [number for number in map(whole_number, texts) if number is not None]
    return numbers if len(numbers) == len(texts) else []


def _mention(span: TableRow, log: ProblemLog, request: ReadRequest) -> RawMention:
    cells = span.cells
    for heading in sorted(cells.keys() - _READ_HEADINGS):
        if cells[heading]:
            log.skip(f"values under {quoted(heading)}")
    label_set = parse_columns(cells.get("group", ""), cells.get("concepts", ""))
    if request.provenance:
        label_set = with_provenance(
            label_set, {name: cells.get(heading, "") for name, heading in _PROVENANCE_HEADINGS.items()}
        )
    return RawMention.in_parts(span.parts, cells.get("text", ""), label_set, span.line)


def _prediction(span: TableRow) -> Prediction:
    cells, is_token = span.cells, "group" not in span.cells
    word, label = cells.get("word", cells.get("text", "")), cells.get("entity" if is_token else "group", "")
    index, concepts = whole_number(cells.get("index", "")), cells.get("concepts", "")
    return Prediction(*span.parts[0], word, label, is_token, index if is_token else None, concepts, span.line)
