"""A table with one span a row, separated by tabs, commas, semicolons or bars."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, groupby, islice
from operator import itemgetter

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import Document
from harmonizer.core.problems import Problem, ProblemLog, quoted, refusal
from harmonizer.io.format import FORMATS, Format, Loss, TextFormat
from harmonizer.io.labels import listed_concepts, parse_columns
from harmonizer.io.offsets import on_one_line, whole_number
from harmonizer.io.provenance import FIELDS, provenance_fields, with_provenance
from harmonizer.io.raw import RawDocument, RawMention, ReadRequest
from harmonizer.io.streams import Stream

_COLUMNS = ("document", "start", "end", "group", "text", "concepts")
_REQUIRED = _COLUMNS[:3]
_SEPARATORS = "\t,;|"
# What other programs call the columns, without spaces, hyphens and underscores. The first one present counts.
_OTHER_NAMES = {
    "document": ("documentid", "docid", "pmid", "doc"),
    "start": ("begin", "startoffset", "startchar"),
    "end": ("stop", "endoffset", "endchar"),
    "group": ("semanticgroup", "label", "entitytype", "type"),
    "text": ("mention",),
    "concepts": ("concept", "conceptid", "identifier", "cui"),
}
_NAME_FILLER = re.compile(r'[\s"#_-]')
_ROWS_AT_ONCE = 1000
_TAB_CELL = re.compile(r'\t(?: *"((?:[^"]|"")*+)" *(?![^\t])|([^\t]*))')
# An id can start with # too, as a spreadsheet's #N/A does, so a line with offsets is no comment.
_COMMENT = re.compile(r'#(?!.*[\t,;|][ "]*[\d.]+[ "]*[\t,;|][ "]*\d)')
# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@]")


@FORMATS.register("csv")
class Csv(Format):
    """A span in each row, as a spreadsheet saves it. The separator is found from the header."""

    label = "Span table, CSV"
    position = 150

    def read(self, stream: Stream, log: ProblemLog, request: ReadRequest) -> Iterator[RawDocument]:
        for id, rows in groupby(_mentions(stream, log, request), key=itemgetter(0)):
            while mentions := [mention for _, mention in islice(rows, _ROWS_AT_ONCE)]:
                yield RawDocument(id, mentions[0].line, mentions=mentions)


@FORMATS.register("tsv")
class Tsv(Csv, TextFormat):
    """A span in each row, with tabs between the columns."""

    label = "Span table, TSV"
    position = 140
    priority = 60
    endings = (".tsv",)
    lacks = (Loss.EMPTY_DOCUMENTS,)
    can_omit_text = True
    header = "\t".join([*_COLUMNS, *FIELDS]) + "\n"

    @classmethod
    def recognises(cls, stream: Stream) -> bool:
        return any(map(_header, stream.head_lines))

    def render(self, document: Document, rows: list[Row]) -> str:
        output = io.StringIO()
        writer = csv.writer(output, dialect="excel-tab", lineterminator="\n")
        for row in rows:
            start, end, group, concepts, *_ = row
            cells = (
                document.id,
                str(start),
                str(end),
                group,
                on_one_line(document.text[start:end]),
                listed_concepts(concepts),
                *provenance_fields(row).values(),
            )
            writer.writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells)
        return output.getvalue()


def _header(line: str) -> tuple[str, list[str]] | None:
    if "start" not in (line := line.lower()) and "begin" not in line:
        return None
    for separator in _SEPARATORS:
        names = [_NAME_FILLER.sub("", name) for name in line.split(separator)]
        for column, others in _OTHER_NAMES.items():
            chosen = next((name for name in (column, *others) if name in names), None)
            names = [column if name == chosen else name for name in names]
        if set(_REQUIRED) <= set(names):
            return separator, names
    return None


def _own_columns(lines: list[str]) -> tuple[str, list[str]]:
    """A table without a header has our own columns, in their order."""
    first = next((line for line in lines if line.strip() and not _COMMENT.match(line)), "")
    separator = next((s for s in _SEPARATORS if first.count(s) >= 2), "\t")
    return separator, list(_REQUIRED) if first.count(separator) == 2 else [*_COLUMNS, *FIELDS]


def _rows(stream: Stream, log: ProblemLog) -> Iterator[tuple[int, dict[str, str]]]:
    """Tables that were sorted or joined have headers among their rows. Each holds until the next."""
    header = next(filter(None, map(_header, head := stream.head_lines)), None)
    (separator, names), may_be_title = header or _own_columns(head), header is not None
    numbered = enumerate(stream.lines(), start=1)
    for number, line in numbered:
        if header := _header(line):
            (separator, names), may_be_title = header, False
            if repeated := [name for name in _COLUMNS if names.count(name) > 1]:
                message = f"The header names the column {quoted(repeated[0])} twice."
                raise refusal("bad-line", message, line=number)
            continue
        if _COMMENT.match(line) or (may_be_title and not _has_offsets(line.split(separator), names)):
            continue
        try:
            cells = _cells(line, map(itemgetter(1), numbered), separator)
        except csv.Error as error:
            log.error(Problem("bad-line", f"The quotation marks in this row are amiss: {error}.", number))
            continue
        if not any(cells):
            continue
        if any(cells[len(names) :]) or "group" in names[len(cells) :]:
            message = f"The row {quoted(line)} has {len(cells)} cells, and the header has {len(names)}."
            log.error(Problem("bad-line", message, number))
        else:
            yield number, dict(zip(names, cells, strict=False))


def _has_offsets(cells: list[str], names: list[str]) -> bool:
    numbers = sum(whole_number(cell.replace('"', "")) is not None for cell in cells)
    return numbers >= 2 and len(cells) > max(map(names.index, _REQUIRED))


def _mentions(stream: Stream, log: ProblemLog, request: ReadRequest) -> Iterator[tuple[str, RawMention]]:
    for number, row in _rows(stream, log):
        id, first, last, group, text, concepts = (row.get(name, "") for name in _COLUMNS)
        start, end = whole_number(first), whole_number(last)
        if not id:
            log.error(Problem("missing-id", "This row names no document.", number))
        elif start is None or end is None:
            message = f"Start {quoted(first)} and end {quoted(last)} must be whole numbers."
            log.error(Problem("bad-offsets", message, number, id))
        else:
            label_set = parse_columns(group, concepts)
            label_set = with_provenance(label_set, row) if request.provenance else label_set
            yield id, RawMention(start, end, text, label_set, number)


def _cells(line: str, later_lines: Iterator[str], separator: str) -> list[str]:
    if separator == "\t":
        # Most programs write tabs without quoting, so a stray quotation mark must stay text.
        found = _TAB_CELL.findall("\t" + line.rstrip("\n"))
        cells = [inside.replace('""', '"') or plain.strip() for inside, plain in found]
    else:
        lines = chain([line], later_lines)
        cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), [])
    return [(c[1:] if c.startswith("'") and _FORMULA.match(c) else c).strip() for c in cells]
