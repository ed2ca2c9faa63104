"""A table of texts, as DrugProt, ChemProt and CHEMDNER hand out their abstracts."""

import csv
import re
from collections.abc import Iterator
from operator import itemgetter

from harmonizer.core.corpus import Section
from harmonizer.core.problems import Problem, ProblemLog, quoted
from harmonizer.disk.streams import Stream
from harmonizer.formats.base.format import FORMATS, Format
from harmonizer.formats.base.raw import RawDocument, ReadRequest
from harmonizer.formats.shared.cells import exact_cells, first_lines, rows_of

_HEADER = re.compile(
    r'[\s"]*(?:id|pmid|pmcid|doc(?:ument)?(?:[ _]?id)?)[ "]*([\t,;])[ "]*'
    r'(?:title[ "]*\1[ "]*(?:abstract|text)|abstract|text)[\s",;]*$',
    re.IGNORECASE,
)
# After a comma, a space would mean prose.
_FIRST_CELL = re.compile(r' *"?[A-Z]{0,3}[0-9][A-Z0-9]*"?(?: *(?=\t))?(\t|[,;](?=\S))')
# An id can start with # too, as a spreadsheet's #N/A does.
_COMMENT = re.compile(r"#(?: |[^\t,;]*$)")
_WORDS_OF_AN_ABSTRACT = 5


@FORMATS.register("abstracts")
class Abstracts(Format):
    """Rows of id, title and abstract, to load as a corpus. With a header, id and text will do."""

    label = "Table of abstracts"
    position = 170
    priority = 45

    @classmethod
    def recognises(cls, stream: Stream) -> bool:
        """Prose that is taken for a table would lose its start, so every row must be like one."""
        lines = _content(stream)
        if any(map(_HEADER.match, lines[:5])):
            return True
        separators = {found and found[1] for found in map(_FIRST_CELL.match, lines)}
        if len(separators) != 1 or not (separator := separators.pop()):
            return False
        rows = rows_of(lines, separator)
        if len(rows) < len(lines) or any(len(row) < 2 or any(row[3:]) for row in rows):
            return False
        # A sentence may start with 1,25-dihydroxyvitamin D.
        titles = sum(separator == "\t" or row[1].lstrip('["')[:1].isupper() for row in rows)
        abstracts = sum(len(row) > 2 and len(row[2].split()) >= _WORDS_OF_AN_ABSTRACT for row in rows)
        return 2 * titles > len(rows) and 2 * abstracts >= len(rows)

    def read(self, stream: Stream, log: ProblemLog, request: ReadRequest) -> Iterator[RawDocument]:
        lines = _content(stream)
        header = next(filter(None, map(_HEADER.match, lines[:5])), None)
        found = header or next(filter(None, map(_FIRST_CELL.match, lines)), None)
        separator, is_above_header = found[1] if found else "\t", header is not None
        width = 2 if header and "title" not in header[0].lower() else 3
        numbered = enumerate(stream.lines(), start=1)
        for number, line in numbered:
            if _HEADER.match(line):
                is_above_header = False
            elif is_above_header and _FIRST_CELL.match(line) is None:
                continue
            elif line.strip(f" \n{separator}") and not _COMMENT.match(line):
                try:
                    cells = exact_cells(line, map(itemgetter(1), numbered), separator)
                except csv.Error as error:
                    log.error(Problem("bad-line", f"The row cannot be read: {error}.", number))
                    continue
                if len(cells) < 2 or not cells[0].strip() or "".join(cells[width:]).strip():
                    form = "an id, a title and an abstract" if width == 3 else "an id and a text"
                    log.error(Problem("bad-line", f"{quoted(line)} is not {form}.", number))
                else:
                    yield _document(number, *cells[:width])


def _content(stream: Stream) -> list[str]:
    return [line for line in first_lines(stream) if not _COMMENT.match(line)]


def _document(line: int, id: str, title: str, abstract: str = "") -> RawDocument:
    document = RawDocument(id.strip(), line)
    document.set_plain_text(title)
    if abstract:
        # Offsets count one character between the two.
        document.text = f"{title} {abstract}"
        document.sections = [Section(0, len(title)), Section(len(title) + 1, len(document.text))]
    return document
