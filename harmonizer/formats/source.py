"""What every reader hands to the aligner: documents as the file has them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from harmonizer.concepts import Concept
from harmonizer.corpus import Section


class Claim(NamedTuple):
    """One alternative of what a mention is."""

    label: str = ""
    concept: Concept | None = None
    types: tuple[str, ...] = ()
    namespace: str = ""


@dataclass(frozen=True, eq=False)
class Meaning:
    """A mention's alternatives. Readers reuse one object for equal labels, so it is hashed by identity."""

    claims: tuple[Claim, ...]


class Stated(NamedTuple):
    """A mention given by offsets, which count from `origin` and may be wrong."""

    start: int
    end: int
    text: str
    meaning: Meaning
    line: int | None
    origin: int = 0


@dataclass(slots=True)
class SourceDocument:
    """`text` is None in a file that lists only spans.

    `marks` is flat, with four items for each mention whose place is certain: start, end, line and meaning.
    `lines` gives the line on which each section starts.
    """

    id: str
    line: int | None
    text: str | None = None
    sections: list[Section] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    sentences: list[tuple[int, int]] = field(default_factory=list)
    marks: list[Any] = field(default_factory=list)
    stated: list[Stated] = field(default_factory=list)

    def line_at(self, position: int) -> int | None:
        for section, line in zip(reversed(self.sections), reversed(self.lines), strict=True):
            if self.text and line and section.start <= position:
                return line + self.text.count("\n", section.start, position)
        return self.line


def claim(label: str = "", namespace: str = "", identifier: str = "", types: tuple[str, ...] = ()) -> Claim:
    namespace, identifier = "".join(namespace.split()), identifier.strip()
    # Ontologies often repeat their prefix, as in CHEBI:CHEBI:15365.
    if namespace and identifier.casefold().startswith(f"{namespace.casefold()}:"):
        identifier = identifier[len(namespace) + 1 :]
    concept = None if identifier in ("", "-", "-1") else Concept(namespace, identifier, types)
    return Claim(label.strip(), concept, types, namespace)
