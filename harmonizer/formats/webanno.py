"""WebAnno TSV 3, which INCEpTION exports: a token on each line, and a column for each feature of a layer."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from harmonizer.core.problems import ProblemLog, quoted, refusal
from harmonizer.disk.streams import MAX_DOCUMENT_BYTES, Stream, oversized
from harmonizer.formats.base.format import FORMATS, Format
from harmonizer.formats.base.labels import parse_columns
from harmonizer.formats.base.raw import RawDocument, ReadRequest
from harmonizer.formats.base.values import utf16_length
from harmonizer.formats.shared.features import holds_mentions, label_and_concept, layer_label
from harmonizer.formats.shared.tags import TokenText

_FORMAT_LINE = re.compile(r'\s*"?#FORMAT=WebAnno TSV 3')
_LAYER = re.compile(r'"?#T_(SP|CH|RL)=([^"\t]*)')
_TOKEN_LINE = re.compile(r'"?(\d+)-\d+(\.\d+)?"?\t"?(\d{1,9})-(\d{1,9})"?\t(.*)')
_ESCAPE = re.compile(r"\\(.)")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r"}
# Annotations on one token are separated by bars. One that covers several tokens has a number in brackets.
_VALUE = re.compile(r"((?:[^\\|\[]|\\.)++)(?:\[(\d{1,9})\])?")
# A feature that links to other spans has a column for its roles, and then one for their places.
_LINK_PREFIX = "ROLE_"


class _Layer(NamedTuple):
    """A layer of mentions. Its columns are counted from the one after the token."""

    name: str
    first: int
    label: int | None
    concept: int | None


class _Unread(NamedTuple):
    """A column that is only counted. `*` is an annotation there, or else a feature without a value."""

    kind: str
    column: int
    counts_stars: bool = True


@FORMATS.register("webanno")
class WebAnno(Format):
    """The named entities and custom span layers of WebAnno TSV 3, as INCEpTION exports it."""

    label = "WebAnno TSV"
    position = 270
    priority = 75

    @classmethod
    def recognises(cls, stream: Stream) -> bool:
        return any(map(_FORMAT_LINE.match, stream.head_lines[:20]))

    def read(self, stream: Stream, log: ProblemLog, request: ReadRequest) -> Iterator[RawDocument]:
        reader, size = None, 0
        for number, line in enumerate(stream.lines(), start=1):
            if _FORMAT_LINE.match(line):
                if reader:
                    yield reader.finished(stream)
                reader, size = _Reader(number, log), 0
            elif reader:
                if (size := size + len(line)) > MAX_DOCUMENT_BYTES:
                    raise oversized(number)
                reader.add(line.rstrip("\n"), number)
        if reader is None:
            raise refusal("unknown-format", "The file has no line “#FORMAT=WebAnno TSV 3”.", line=1)
        yield reader.finished(stream)


class _Reader:
    """The text comes from the tokens and their offsets, which count UTF-16 units."""

    def __init__(self, line: int, log: ProblemLog) -> None:
        self.text, self._log = TokenText(RawDocument("", line)), log
        self._layers, self._unread, self._columns = list[_Layer](), list[_Unread](), 0
        self._counted = set[tuple[int, str]]()
        self._sentence, self._numbered = "", dict[tuple[str, str], list[int]]()
        # Of the last whole token: its start in code points, and its start and end as stated.
        self._start, self._stated = 0, (0, 0)
        self._positions: list[int] | None = None

    def add(self, line: str, number: int) -> None:
        if found := _TOKEN_LINE.match(line):
            self._add_row(found, number)
        elif found := _LAYER.match(line):
            self._add_layer(found[1], *found[2].strip().split("|"))
        elif line.strip() and not line.startswith(("#", '"#')):
            message = f"{quoted(line)} does not start like a token's line, with 1-1, a tab and 0-4."
            raise refusal("bad-line", f"{message} A spreadsheet may turn those into dates.", line=number)

    def finished(self, stream: Stream) -> RawDocument:
        # A few bytes can state a gap of millions of spaces.
        stream.allowance.spend(self.text.size)
        return self.text.finished()

    def _add_layer(self, kind: str, name: str, *features: str) -> None:
        """Layers of all kinds have their columns in the order of their lines."""
        first, self._columns = self._columns, self._columns + max(len(features), 1)
        if kind == "RL":
            self._unread.append(_Unread("relations", first))
        elif kind == "CH":
            column = features.index("referenceRelation") if "referenceRelation" in features else 0
            self._unread.append(_Unread("links of chains", first + column))
        elif not holds_mentions(name):
            self._unread.append(_Unread(f"spans of the layer {quoted(name.rpartition('.')[2])}", first))
        else:
            links = {place for place, feature in enumerate(features) if feature.startswith(_LINK_PREFIX)}
            plain = ["" if {place, place - 1} & links else feature for place, feature in enumerate(features)]
            read = label_and_concept(plain)
            self._layers.append(
                _Layer(name, first, *(None if place is None else first + place for place in read))
            )
            self._unread += (
                _Unread("relations" if place in links else "attributes", first + place, counts_stars=False)
                for place, feature in enumerate(plain)
                if place in links or (feature and place not in read)
            )

    def _add_row(self, found: re.Match[str], line: int) -> None:
        sentence, is_piece, first, last = found[1], found[2], int(found[3]), int(found[4])
        token, *cells = found[5].split("\t")
        token = _unescaped(token)
        if utf16_length(token) != last - first:
            token = _unquoted(token)
        if is_piece:
            is_in_place = self._stated[0] <= first <= last <= self._stated[1]
        else:
            is_in_place = self._stated[1] <= first <= last
        if not is_in_place or len(cells) < self._columns:
            fault = (
                f"needs {self._columns + 3} columns" if is_in_place else "has offsets that are out of order"
            )
            raise refusal("bad-line", f"{quoted(found[0])} {fault}.", line=line)
        if is_piece:
            start, end = (
                self._start + _in_code_points(self._positions, edge - self._stated[0])
                for edge in (first, last)
            )
        else:
            if sentence != self._sentence:
                self.text.end_sentence()
            start = self.text.add_token(token, first - self._stated[1], line)
            end, self._positions = self.text.size, _unit_positions(token)
            self._sentence, self._start, self._stated = sentence, start, (first, last)
        for unread in self._unread:
            self._count(unread, _unquoted(cells[unread.column].strip()))
        for layer in self._layers:
            self._add_annotations(layer, cells, [start, min(end, self.text.size), line])

    def _count(self, unread: _Unread, cell: str) -> None:
        for value, number in _VALUE.findall(cell) if cell != "_" else ():
            # A link of a chain is known by the 1-2 after its arrow, and any other long span by its number.
            number = number or value.partition("->")[2]
            if (unread.counts_stars or value != "*") and (unread.column, number) not in self._counted:
                self._log.skip(unread.kind)
            if number:
                self._counted.add((unread.column, number))

    def _add_annotations(self, layer: _Layer, cells: list[str], mark: list[int]) -> None:
        if (cell := _unquoted(cells[layer.first if layer.label is None else layer.label].strip())) == "_":
            return
        concepts = [] if layer.concept is None else _VALUE.findall(_unquoted(cells[layer.concept].strip()))
        for place, (label, number) in enumerate(_VALUE.findall(cell)):
            if earlier := self._numbered.get((layer.name, number)):
                earlier[:2] = min(earlier[0], mark[0]), max(earlier[1], mark[1])
                continue
            concept = concepts[place][0] if place < len(concepts) else "*"
            label = layer_label(layer.name, "" if label == "*" or layer.label is None else label)
            self.text.marks.append(list(mark))
            self.text.label_sets.append(
                parse_columns(_unescaped(label), "" if concept in ("*", "_") else _unescaped(concept))
            )
            if number:
                self._numbered[layer.name, number] = self.text.marks[-1]


def _unit_positions(token: str) -> list[int] | None:
    """How many units lie before each code point, or None if each is one unit."""
    return (
        None if utf16_length(token) == len(token) else list(accumulate(map(utf16_length, token), initial=0))
    )


def _in_code_points(positions: list[int] | None, units: int) -> int:
    return units if positions is None else bisect_left(positions, units)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _CONTROLS.get(found[1], found[1]), text)


def _unquoted(cell: str) -> str:
    """A spreadsheet quotes some cells."""
    return cell[1:-1].replace('""', '"') if len(cell) > 2 and cell[0] == cell[-1] == '"' else cell
