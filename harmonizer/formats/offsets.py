"""Checking mentions that are given by offsets against the text that they claim to cover."""

import re
from bisect import bisect_left
from functools import cached_property
from itertools import accumulate

import numpy as np

from harmonizer.arrays import Ints
from harmonizer.corpus import Section
from harmonizer.formats.source import Meaning, SourceDocument, Stated
from harmonizer.problems import Problem, ProblemLog, quoted, refusal

CODE_POINTS = "code-points"
UNITS = (CODE_POINTS, "bytes", "utf-16")
_NEARBY = 3
_WHOLE_NUMBER = re.compile(r"\s*([0-9]{1,12})(?:[.,]0{1,2})?\s*")
_LINE_BREAKS = str.maketrans(dict.fromkeys("\t\n\r\x85\u2028\u2029", " "))


def whole_number(text: str) -> int | None:
    """Also as a data frame or a spreadsheet writes one, with zero decimals."""
    found = _WHOLE_NUMBER.fullmatch(text)
    return int(found[1]) if found else None


def on_one_line(text: str) -> str:
    return text.translate(_LINE_BREAKS)


def _same(one: str, other: str) -> bool:
    return one == other or "".join(one.split()) == "".join(other.split())


class _Text:
    """A text that offsets in any unit can be read against."""

    def __init__(self, text: str, sections: list[Section]) -> None:
        self.text = text
        self._origins = [section.start for section in sections] or [0]

    @cached_property
    def _unit_positions(self) -> dict[str, list[int]]:
        return {
            "bytes": list(accumulate((len(c.encode(errors="replace")) for c in self.text), initial=0)),
            "utf-16": list(accumulate((1 + (c > "\uffff") for c in self.text), initial=0)),
        }

    def extent(self, mention: Stated, unit: str) -> tuple[int, int]:
        origin = self._origins[mention.section]
        if unit == CODE_POINTS or self.text.isascii():
            return origin + mention.start, origin + mention.end
        positions = self._unit_positions[unit]
        origin = positions[origin]
        return bisect_left(positions, origin + mention.start), bisect_left(positions, origin + mention.end)

    def holds(self, mention: Stated, unit: str) -> bool:
        return _same(self.text[slice(*self.extent(mention, unit))], mention.text)

    def places_near(self, start: int, mention: str) -> list[int]:
        return [
            p for p in range(max(start - _NEARBY, 0), start + _NEARBY + 1) if self.text.startswith(mention, p)
        ]

    def is_token_edge(self, position: int) -> bool:
        return not 0 < position < len(self.text) or not self.text[position - 1 : position + 1].isalnum()


class OffsetChecker:
    """Places the stated mentions of one file, and notices if the file counts in another unit."""

    def __init__(self, unit: str, log: ProblemLog) -> None:
        if unit not in UNITS:
            raise refusal("bad-setting", f"Offsets count {', '.join(UNITS)}, not {quoted(unit)}.")
        self._unit, self._log = unit, log
        self._explained: dict[str, list[Problem]] = {other: [] for other in UNITS if other != unit}
        self._lead = dict.fromkeys(self._explained, 0)

    def marks(self, source: SourceDocument, content: str) -> tuple[Ints, list[Meaning]]:
        """The source's marks and meanings, with its stated mentions added."""
        text, marks, meanings = _Text(content, source.sections), [], list(source.meanings)
        for mention in source.stated:
            if mention.text.strip() and not content.isascii():
                self._weigh_units(text, mention, source.id)
            if extent := self._place(text, mention, source.id):
                marks.append((*extent, mention.line or 0))
                meanings.append(mention.meaning)
        return np.concatenate([source.marks, marks]) if marks else source.marks, meanings

    def finish(self) -> None:
        """Refuse the file if another unit fits more of its mentions; one lucky fit proves nothing."""
        for unit, lead in sorted(self._lead.items(), key=lambda item: -item[1]):
            if lead > 0:
                self._log.error(self._explained[unit][0])
                return

    def _weigh_units(self, text: _Text, mention: Stated, id: str) -> None:
        holds = text.holds(mention, self._unit)
        for unit, examples in self._explained.items():
            lead = text.holds(mention, unit) - holds
            self._lead[unit] += lead
            if lead > 0 and not examples:
                message = f"{quoted(mention.text)} and others fit the text only with --offsets {unit}."
                examples.append(Problem("offset-unit", message, mention.line, id))

    def _place(self, text: _Text, mention: Stated, id: str) -> tuple[int, int] | None:
        start, end = text.extent(mention, self._unit)
        stated, found = mention.text.strip(), text.text[start:end]
        is_inside = 0 <= start < end <= len(text.text)
        if is_inside and (not stated or _same(found, stated)):
            return start, end
        seen = f"{mention.start}-{mention.end} " + (
            f"hold {quoted(found)}" if is_inside else "are out of range"
        )
        seen = f"The offsets {seen}" + (f", not {quoted(stated)}" if stated else "")
        if stated and len(places := text.places_near(start, stated)) == 1:
            message = f"{seen}; the span was moved to where that stands."
            self._log.warn(Problem("offsets-moved", message, mention.line, id))
            return places[0], places[0] + len(stated)
        if is_inside and text.is_token_edge(start) and text.is_token_edge(end):
            self._log.warn(Problem("mention-differs", f"{seen}; the offsets were kept.", mention.line, id))
            return start, end
        self._log.leave_out(Problem("bad-offsets", f"{seen}; the mention was left out.", mention.line, id))
        return None
