"""The ways in which programs count offsets, and where a mention stands under each."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from harmonizer.core.arrays import Ints
from harmonizer.core.corpus import Document, Section
from harmonizer.core.tokens import code_points, is_space
from harmonizer.formats.base.raw import RawMention

CODE_POINTS = "code-points"
UNITS = (CODE_POINTS, "bytes", "utf-16")
# BioCreative II counts only the characters that are not white space.
VISIBLE = "visible"
# Each is tried for every mention.
_MOST_ORIGINS = 500
_SPACE = re.compile(r"\s*")

Extent = tuple[int, int]

_UNITS = {CODE_POINTS: "count code points", "bytes": "count bytes", "utf-16": "count UTF-16 units"}
_EDGES: dict[str, tuple[str, Callable[[int, int], Extent]]] = {
    "inclusive-from-one": ("count from 1 and include the end", lambda start, end: (start - 1, end)),
    "from-one": ("count from 1", lambda start, end: (start - 1, end - 1)),
    "inclusive": ("include the end", lambda start, end: (start, end + 1)),
    "length": ("give a length for the end", lambda start, end: (start, start + end)),
    "exchanged": ("have start and end exchanged", lambda start, end: (end, start)),
}
_LINE_ENDS = {
    "crlf-as-one": "count CRLF as one character",
    "lf-as-two": "count a line break as two characters",
}
# In the order of their widths, from 0.
_TITLE_GAPS = {
    "no-gap": "count nothing between title and abstract",
    "single-gap": "count one character between title and abstract",
    "double-gap": "count two characters between title and abstract",
}
_ORIGINS = {
    "document": "count from the start of the document",
    "abstract": "count from the start of the abstract",
    "title-or-abstract": "start anew in the title and in the abstract",
    "section": "start anew in each section",
    "sentence": "start anew in each sentence",
}
_LAYOUTS = _LINE_ENDS | _TITLE_GAPS | _ORIGINS


class Counting(NamedTuple):
    """How a file departs from what its format, or its user, says. An empty field means that it does not."""

    unit: str = ""
    edges: str = ""
    layout: str = ""

    def __str__(self) -> str:
        """It goes on from "The offsets"."""
        phrases = (
            _UNITS.get(self.unit),
            _EDGES[self.edges][0] if self.edges else "",
            _LAYOUTS.get(self.layout),
        )
        return ", and ".join(filter(None, phrases))

    @property
    def moves_most(self) -> bool:
        """Otherwise it differs only after a line break or a character outside ASCII."""
        return bool(self.edges or (self.layout and self.layout not in _LINE_ENDS))

    @property
    def has_origins(self) -> bool:
        return self.layout in _ORIGINS

    @property
    def has_one_origin(self) -> bool:
        return self.layout in ("document", "abstract")

    @property
    def needs_texts(self) -> bool:
        """With this many origins to choose from, most offsets meet the edges of some word."""
        return self.layout in ("section", "sentence")

    @property
    def is_slip(self) -> bool:
        """No program counts like this, so the other columns are in doubt too."""
        return self.edges == "exchanged"


AS_STATED = Counting()
COUNTINGS = sorted(
    (
        counting
        for counting in map(Counting._make, product(["", *_UNITS], ["", *_EDGES], ["", *_LAYOUTS]))
        if not (counting.layout and counting.edges in ("length", "exchanged"))
    ),
    key=lambda counting: sum(map(bool, counting)),
)
"""The simpler come first, and win a tie."""


def visible_places(text: str) -> Ints:
    """Those of the characters that are not white space."""
    return np.flatnonzero(~is_space(code_points(text)))


class CountedText:
    """A text that offsets can be read against, however they count.

    `sections` and `unit` are those of the file. `document` gives the corpus's, which is seldom needed.
    """

    def __init__(
        self, text: str, sections: list[Section], unit: str, document: Callable[[], Document]
    ) -> None:
        self.text, self._sections, self._unit, self._document = text, sections, unit, document
        self._positions: dict[tuple[str, str], Ints | None] = {}
        self._origins: dict[str, list[Extent]] = {}

    def simplified(self, counting: Counting) -> Counting:
        """Two countings that come to the same in this text mostly give the same here."""
        unit, layout = counting.unit or self._unit, counting.layout
        if unit != VISIBLE and self.text.isascii():
            unit = CODE_POINTS
        return Counting(
            unit, counting.edges, "" if layout in _LINE_ENDS and "\n" not in self.text else layout
        )

    def origin(self, mention: RawMention) -> int:
        return mention.origin + (self._sections[mention.section].start if mention.section else 0)

    def readings(self, mention: RawMention, counting: Counting) -> list[RawMention]:
        """The mention with half-open offsets from 0, once for each origin that it may have."""
        if counting.edges:
            move = _EDGES[counting.edges][1]
            parts = [move(*part) for part in mention.parts] or [move(mention.start, mention.end)]
            start, end = min(start for start, _ in parts), max(end for _, end in parts)
            mention = mention._replace(start=start, end=end, parts=tuple(parts) if mention.parts else ())
        if not counting.has_origins:
            return [mention]
        if counting.layout not in self._origins:
            self._origins[counting.layout] = self._find_origins(counting.layout)
        if mention.start < 0:
            return []
        readings = (
            (mention._replace(section=0, origin=low), high) for low, high in self._origins[counting.layout]
        )
        return [reading for reading, high in readings if self.extent(reading, counting)[1] <= high]

    def extent(self, reading: RawMention, counting: Counting) -> Extent:
        """It is empty, reversed or beyond the text if the offsets are."""
        origin, unit = self.origin(reading), counting.unit or self._unit
        if reading.start < 0 or (not counting.layout and unit == CODE_POINTS):
            return origin + reading.start, origin + reading.end
        if unit == VISIBLE:
            if not reading.start < reading.end <= len(self._visible):
                return len(self.text), len(self.text)
            return int(self._visible[reading.start]), int(self._visible[reading.end - 1]) + 1
        if (key := (unit, "" if counting.has_origins else counting.layout)) not in self._positions:
            self._positions[key] = self._count(*key)
        if (positions := self._positions[key]) is None or not 0 <= origin < len(positions):
            return origin + reading.start, origin + reading.end
        origin = int(positions[origin])
        start, end = positions.searchsorted((origin + reading.start, origin + reading.end)).tolist()
        return start, end

    @cached_property
    def _visible(self) -> Ints:
        return visible_places(self.text)

    def _count(self, unit: str, layout: str) -> Ints | None:
        """How many units come before each character, and before the end. None if each is one."""
        if not layout and (unit == CODE_POINTS or self.text.isascii()):
            return None
        characters = np.frombuffer(self.text.encode("utf-32-le", "replace"), "<u4")
        widths = np.ones(len(characters), np.int8)
        for limit in {"bytes": (0x7F, 0x7FF, 0xFFFF), "utf-16": (0xFFFF,)}.get(unit, ()):
            widths += characters > limit
        if layout in _LINE_ENDS:
            is_feed = characters == ord("\n")
            if layout == "lf-as-two":
                widths += is_feed
            widths[:-1][(characters[:-1] == ord("\r")) & is_feed[1:]] = 0
        elif layout and self._title_end < self._abstract_start < len(widths):
            widths[self._title_end : self._abstract_start] = 0
            widths[self._title_end] = list(_TITLE_GAPS).index(layout)
        if (widths == 1).all():
            return None
        return np.concatenate([[0], np.cumsum(widths, dtype=np.int64)])

    @cached_property
    def _layout(self) -> tuple[Sequence[Section], Sequence[Extent]]:
        """The sections and the sentences."""
        document = self._document()
        if len(document.text) == len(self.text):
            return document.sections, document.sentences
        return self._sections, ()

    @cached_property
    def _title_end(self) -> int:
        return next((section.end for section in self._layout[0]), len(self.text))

    @cached_property
    def _abstract_start(self) -> int:
        return self._after_space(self._title_end)

    def _after_space(self, position: int) -> int:
        return _SPACE.match(self.text, position).end()  # type: ignore[union-attr]

    def _find_origins(self, layout: str) -> list[Extent]:
        """The stretches of the text in which a count starts anew."""
        (sections, sentences), abstract = self._layout, (self._abstract_start, len(self.text))
        if layout == "document":
            return [(0, len(self.text))]
        if layout == "abstract":
            return [abstract]
        if layout == "title-or-abstract":
            return [(0, self._title_end), abstract]
        stretches = (sections if layout == "section" else sentences)[:_MOST_ORIGINS]
        return [(self._after_space(start), end) for start, end, *_ in stretches]
