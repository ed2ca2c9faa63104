"""Checking mentions that are given by offsets against the text that they are said to cover."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from harmonizer.core.arrays import Ints
from harmonizer.core.corpus import Section
from harmonizer.core.parts import Parts
from harmonizer.core.problems import Problem, ProblemLog, quoted, refusal
from harmonizer.core.tokens import code_points, is_space
from harmonizer.io.raw import LabelSet, RawDocument, RawMention

CODE_POINTS = "code-points"
UNITS = (CODE_POINTS, "bytes", "utf-16")
# BioCreative II counts only the characters that are not white space.
_VISIBLE = "visible"
_NEARBY = 3
_MAX_EXTRA_SPACE = 1000
_SHOWN = 60
SAMPLED_MENTIONS = 1000
_PADDING = re.compile(r"[ \t]{0,200}\n\s{0,200}")
_WHOLE_NUMBER = re.compile(r"\s*([0-9]{1,12})(?:[.,]0{1,2})?\s*")
_LINE_BREAKS = str.maketrans(dict.fromkeys("\t\n\r\x85\u2028\u2029", " "))


def whole_number(text: str) -> int | None:
    """Also as a data frame or a spreadsheet writes one, with zero decimals."""
    if text.isdecimal() and text.isascii() and len(text) <= 12:
        return int(text)
    found = _WHOLE_NUMBER.fullmatch(text)
    return int(found[1]) if found else None


def on_one_line(text: str) -> str:
    return text.translate(_LINE_BREAKS)


def as_counted(text: str, mentions: list[RawMention]) -> str:
    """The text, with line feeds for its CRLFs if more of the mentions then fit.

    Windows tools add carriage returns after offsets were counted, and Python's `open` drops them before.
    """
    if "\r\n" not in text:
        return text

    def fitting(text: str) -> int:
        return sum(text.startswith(own.text.strip(), own.start) for own in mentions if own.text.strip())

    return max(text, text.replace("\r\n", "\n"), key=fitting)


class Placed(NamedTuple):
    """A document's mentions in its text, as `RawDocument` has those whose place is certain."""

    marks: Ints
    label_sets: list[LabelSet]
    parts: dict[int, Parts]


class _Text:
    """A text that offsets in any unit can be read against."""

    def __init__(self, text: str, sections: list[Section]) -> None:
        self.text = text
        self._origins = [0, *(section.start for section in sections[1:])]

    @cached_property
    def _unit_positions(self) -> dict[str, list[int]]:
        return {
            "bytes": list(accumulate((len(c.encode(errors="replace")) for c in self.text), initial=0)),
            "utf-16": list(accumulate((2 if c > "\uffff" else 1 for c in self.text), initial=0)),
        }

    @cached_property
    def _visible(self) -> Ints:
        return np.flatnonzero(~is_space(code_points(self.text)))

    def extent(self, mention: RawMention, unit: str) -> tuple[int, int]:
        origin = self._origins[mention.section] + mention.origin
        if unit == _VISIBLE:
            if not mention.start < mention.end <= len(self._visible):
                return len(self.text), len(self.text)
            return int(self._visible[mention.start]), int(self._visible[mention.end - 1]) + 1
        if unit == CODE_POINTS or self.text.isascii():
            return origin + mention.start, origin + mention.end
        positions = self._unit_positions[unit]
        origin = positions[origin]
        return bisect_left(positions, origin + mention.start), bisect_left(positions, origin + mention.end)

    def parts(self, mention: RawMention, unit: str, extent: tuple[int, int]) -> Parts:
        """The mention's parts, moved as far as it was moved to reach `extent`."""
        shift = extent[0] - self.extent(mention, unit)[0]
        found = (self.extent(mention._replace(start=start, end=end), unit) for start, end in mention.parts)
        return tuple((min(start + shift, extent[1]), min(end + shift, extent[1])) for start, end in found)

    def spells(self, start: int, end: int, stated: str) -> bool:
        """White space aside. The work depends on the stated text, however far apart the offsets are."""
        if end - start > 2 * len(stated) + _MAX_EXTRA_SPACE:
            return False
        found = self.text[start:end]
        return found == stated or "".join(found.split()) == "".join(stated.split())

    def fits(self, start: int, end: int, mention: RawMention) -> bool:
        if not mention.has_gaps or not (words := mention.text.split()):
            return self.spells(start, end, mention.text)
        # Tools join the parts of a mention in different ways, so only its ends can be compared.
        return self.text.startswith(words[0], start, end) and self.text.endswith(words[-1], start, end)

    def holds(self, mention: RawMention, unit: str) -> bool:
        return self.fits(*self.extent(mention, unit), mention)

    def shown(self, start: int, end: int) -> str:
        return quoted(self.text[start : min(end, start + _SHOWN + 1)], _SHOWN)

    def unpadded(self, mention: RawMention, unit: str) -> RawMention:
        """Pretty-printing may have put a line break and an indent before the text that offsets count in."""
        padding = _PADDING.match(self.text, self._origins[mention.section] + mention.origin)
        if not padding or not mention.text.strip() or self.holds(mention, unit):
            return mention
        moved = mention._replace(origin=mention.origin + len(padding[0]))
        return moved if self.holds(moved, unit) else mention

    def extents_near(self, start: int, end: int, mention: RawMention) -> list[tuple[int, int]]:
        places, stated = range(max(start - _NEARBY, 0), start + _NEARBY + 1), mention.text.strip()
        if mention.has_gaps:
            return [(p, p + end - start) for p in places if self._fits_within(p, p + end - start, mention)]
        return [(p, p + len(stated)) for p in places if self.text.startswith(stated, p)]

    def _fits_within(self, start: int, end: int, mention: RawMention) -> bool:
        return start < end <= len(self.text) and self.fits(start, end, mention)

    def is_token_edge(self, position: int) -> bool:
        return not 0 < position < len(self.text) or not self.text[position - 1 : position + 1].isalnum()


def outer_extent_used(source: RawDocument, shown: str, line: int | None) -> Problem:
    return source.problem("discontinuous", f"The mention has gaps; its outer extent {shown} is used.", line)


@dataclass(frozen=True)
class OffsetEvidence:
    """By how many mentions each other unit fits better, and a warning if most of those sampled cut words."""

    lead: dict[str, int]
    sampled: int
    cut_words: Problem | None


class OffsetChecker:
    """Places the stated mentions of one file, and notices if the file counts in another unit."""

    def __init__(self, unit: str, log: ProblemLog) -> None:
        if unit not in UNITS:
            raise refusal("bad-setting", f"Offsets count {', '.join(UNITS)}, not {quoted(unit)}.")
        self._unit, self._log = unit, log
        self._explained: dict[str, list[Problem]] = {other: [] for other in UNITS if other != unit}
        self._lead = dict.fromkeys(self._explained, 0)
        self._unchecked, self._inside_words = 0, list[Problem]()

    def marks(self, source: RawDocument, content: str) -> Placed:
        """The source's marks, with its stated mentions added."""
        text, marks, label_sets = _Text(content, source.sections), [], list(source.label_sets)
        unit, has_lines, parts = self._unit_of(source), "\n" in content, dict(source.parts)
        for mention in source.mentions:
            mention = text.unpadded(mention, unit) if has_lines else mention
            if mention.text.strip() and not content.isascii() and unit == self._unit:
                self._weigh_units(text, mention, source)
            if extent := self._place(text, mention, unit, source):
                if mention.parts:
                    parts[len(label_sets)] = text.parts(mention, unit, extent)
                elif mention.has_gaps and not text.spells(*extent, mention.text):
                    self._log.warn(outer_extent_used(source, text.shown(*extent), mention.line))
                marks.append((*extent, mention.line or 0))
                label_sets.append(mention.label_set)
        return Placed(np.concatenate([source.marks, marks]) if marks else source.marks, label_sets, parts)

    def _unit_of(self, source: RawDocument) -> str:
        if source.offsets_skip_spaces:
            return _VISIBLE
        # A tool may keep what a file says of its unit and count otherwise, so the user's word comes first.
        return source.offset_unit if source.offset_unit and self._unit == CODE_POINTS else self._unit

    @property
    def evidence(self) -> OffsetEvidence:
        cuts_words = len(self._inside_words) > max(self._unchecked / 2, 1)
        return OffsetEvidence(
            dict(self._lead), self._unchecked, self._inside_words[0] if cuts_words else None
        )

    def check_unit(self) -> None:
        """Refuse the file if another unit fits more of its mentions; one lucky fit proves nothing."""
        for unit, lead in sorted(self._lead.items(), key=lambda item: -item[1]):
            if lead > 0:
                self._log.error(self._explained[unit][0])
                return

    def _note_edges(
        self, text: _Text, start: int, end: int, mention: RawMention, source: RawDocument
    ) -> None:
        """Where a file states no mentions, only cut words betray offsets that count in another way."""
        self._unchecked += 1
        if not (text.is_token_edge(start) and text.is_token_edge(end)):
            message = f"Most spans start or end inside a word, as {text.shown(start, end)} does."
            self._inside_words.append(source.problem("inside-words", message, mention.line))

    def _weigh_units(self, text: _Text, mention: RawMention, source: RawDocument) -> None:
        holds = text.holds(mention, self._unit)
        for unit, examples in self._explained.items():
            lead = text.holds(mention, unit) - holds
            self._lead[unit] += lead
            if lead > 0 and not examples:
                message = f"{quoted(mention.text)} and others fit the text only if offsets count {unit}."
                examples.append(source.problem("offset-unit", message, mention.line))

    def _place(
        self, text: _Text, mention: RawMention, unit: str, source: RawDocument
    ) -> tuple[int, int] | None:
        start, end = text.extent(mention, unit)
        stated = mention.text.strip()
        is_inside = mention.start >= 0 and start < end <= len(text.text)
        if is_inside and (not stated or text.fits(start, end, mention)):
            if not stated and self._unchecked < SAMPLED_MENTIONS:
                self._note_edges(text, start, end, mention, source)
            return start, end
        stated_end = mention.end - 1 if unit == _VISIBLE else mention.end
        content = f"hold {text.shown(start, end)}" if is_inside else "are out of range"
        seen = f"{mention.start}-{stated_end} {content}"
        seen = f"The offsets {seen}" + (f", not {quoted(stated)}" if stated else "")
        if stated and len(nearby := text.extents_near(start, end, mention)) == 1:
            message = f"{seen}; the span was moved to where that stands."
            self._log.warn(source.problem("offsets-moved", message, mention.line))
            return nearby[0]
        if is_inside and text.is_token_edge(start) and text.is_token_edge(end):
            self._log.warn(source.problem("mention-differs", f"{seen}; the offsets were kept.", mention.line))
            return start, end
        self._log.leave_out(source.problem("bad-offsets", f"{seen}; the mention was left out.", mention.line))
        return None
