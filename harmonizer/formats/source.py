"""What every reader hands to the aligner: documents as the file has them."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from harmonizer.arrays import Ints
from harmonizer.corpus import Section

NO_MARKS: Ints = np.empty((0, 3), np.int64)


class Claim(NamedTuple):
    """One alternative of what a mention is."""

    label: str = ""
    namespace: str = ""
    identifier: str = ""
    types: tuple[str, ...] = ()


@dataclass(eq=False, slots=True)
class Meaning:
    """A mention's alternatives. Readers reuse one object for equal labels, so it is hashed by identity."""

    claims: tuple[Claim, ...]


class Stated(NamedTuple):
    """A mention given by offsets, which may be wrong. They count from the start of `section`."""

    start: int
    end: int
    text: str
    meaning: Meaning
    line: int | None
    section: int = 0


@dataclass(slots=True)
class SourceDocument:
    """`text` is None in a file that lists only spans.

    `marks` has the start, end and line of each mention whose place is certain, and `meanings` what it is.
    `lines` gives the line on which each section starts.
    """

    id: str
    line: int | None
    text: str | None = None
    sections: list[Section] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    sentences: Ints = field(default_factory=lambda: NO_MARKS[:, :2])
    marks: Ints = field(default_factory=lambda: NO_MARKS)
    meanings: list[Meaning] = field(default_factory=list)
    stated: list[Stated] = field(default_factory=list)

    def line_at(self, position: int) -> int | None:
        for section, line in zip(reversed(self.sections), reversed(self.lines), strict=True):
            if self.text and line and section.start <= position:
                return line + self.text.count("\n", section.start, position)
        return self.line


def claim(label: str = "", namespace: str = "", identifier: str = "", types: tuple[str, ...] = ()) -> Claim:
    namespace, identifier = "".join(namespace.split()), identifier.strip()
    # Ontologies often repeat their prefix, as in CHEBI:CHEBI:15365.
    if ":" in identifier and identifier.casefold().startswith(f"{namespace.casefold()}:"):
        identifier = identifier[len(namespace) + 1 :]
    return Claim(label.strip(), namespace, "" if identifier in ("-", "-1") else identifier, types)
