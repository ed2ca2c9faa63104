"""A table with one span a row, separated by tabs, commas or semicolons."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, groupby, islice
from operator import itemgetter

from harmonizer.annotations import Row
from harmonizer.concepts import escaped, shortened
from harmonizer.corpus import Document
from harmonizer.formats.identifiers import parse_columns
from harmonizer.formats.offsets import on_one_line, whole_number
from harmonizer.formats.source import SourceDocument, Stated
from harmonizer.formats.streams import Stream
from harmonizer.problems import Problem, ProblemLog, quoted, refusal

_COLUMNS = ("document", "start", "end", "group", "text", "concepts")
_REQUIRED = _COLUMNS[:4]
HEADER = "\t".join([*_COLUMNS, "teams", "votes", "confidence"]) + "\n"
_ROWS_AT_ONCE = 1000
_TAB_CELL = re.compile(r'\t(?: *"((?:[^"]|"")*+)" *(?![^\t])|([^\t]*))')
# An id can start with # too, as a spreadsheet's #N/A does, so a line with offsets is no comment.
_COMMENT = re.compile(r'#(?!.*[\t,;][ "]*[\d.]+[ "]*[\t,;][ "]*\d)')
# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@]")


def recognises(head: str) -> bool:
    return any(map(_header, head.splitlines()))


def _header(line: str) -> tuple[str, list[str]] | None:
    for separator in "\t,;":
        names = [name.strip().strip('"').strip().lower() for name in line.split(separator)]
        if set(_REQUIRED) <= set(names):
            return separator, names
    return None


def read_table(stream: Stream, log: ProblemLog) -> Iterator[SourceDocument]:
    for id, rows in groupby(_mentions(stream.lines(), log), key=itemgetter(0)):
        while mentions := [mention for _, mention in islice(rows, _ROWS_AT_ONCE)]:
            yield SourceDocument(id, mentions[0].line, stated=mentions)


def _mentions(lines: Iterator[str], log: ProblemLog) -> Iterator[tuple[str, Stated]]:
    numbered = enumerate(lines, start=1)
    number, (separator, names) = next((n, header) for n, line in numbered if (header := _header(line)))
    if repeated := [name for name in _COLUMNS if names.count(name) > 1]:
        raise refusal("bad-line", f"The header names the column {quoted(repeated[0])} twice.", line=number)
    for number, line in numbered:
        if _COMMENT.match(line):
            continue
        try:
            cells = _cells(line, map(itemgetter(1), numbered), separator)
        except csv.Error as error:
            log.error(Problem("bad-line", f"The quotation marks in this row are amiss: {error}.", number))
            continue
        if not any(cells) or _header(line):
            continue
        row = dict(zip(names, cells, strict=False))
        id, first, last, group, text, concepts = (row.get(name, "") for name in _COLUMNS)
        start, end = whole_number(first), whole_number(last)
        if any(cells[len(names) :]) or "group" not in row:
            message = f"The row {quoted(line)} has {len(cells)} cells, and the header has {len(names)}."
            log.error(Problem("bad-line", message, number))
        elif not id:
            log.error(Problem("missing-id", "This row names no document.", number))
        elif start is None or end is None:
            message = f"Start {quoted(first)} and end {quoted(last)} must be whole numbers."
            log.error(Problem("bad-offsets", message, number, id))
        else:
            yield id, Stated(start, end, text, parse_columns(group, concepts), number)


def _cells(line: str, later_lines: Iterator[str], separator: str) -> list[str]:
    if separator == "\t":
        # Most programs write tabs without quoting, so a stray quotation mark must stay text.
        found = _TAB_CELL.findall("\t" + line.rstrip("\n"))
        cells = [inside.replace('""', '"') or plain.strip() for inside, plain in found]
    else:
        lines = chain([line], later_lines)
        cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), [])
    return [(c[1:] if c.startswith("'") and _FORMULA.match(c) else c).strip() for c in cells]


def render(document: Document, rows: list[Row]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, dialect="excel-tab", lineterminator="\n")
    for start, end, group, concepts, teams, confidence in rows:
        cells = (
            document.id,
            str(start),
            str(end),
            group,
            on_one_line(document.text[start:end]),
            "|".join(shortened(concept) for concept, _ in concepts),
            ",".join(escaped(team) for team, _ in teams),
            "|".join(str(votes) for _, votes in concepts if votes),
            "" if confidence is None else str(confidence),
        )
        writer.writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells)
    return output.getvalue()
