"""The options with which a file of annotations is read."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from harmonizer.core.annotations import Annotations
from harmonizer.core.groups import NOUN_PHRASE, SemanticGroups
from harmonizer.core.problems import quoted, refusal
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.formats.base.counting import CODE_POINTS
from harmonizer.formats.base.format import FORMATS, Format
from harmonizer.formats.base.raw import ReadRequest

UNLISTED = ("empty", "unseen")


@dataclass(frozen=True, eq=False, kw_only=True)
class ReadingRules:
    """Those that `validate` explains."""

    groups: SemanticGroups | None = None
    stop_words: Collection[str] = STOP_WORDS
    offsets: str = CODE_POINTS
    format: str | Format | None = None
    provenance: bool = False
    unlisted: str | None = None
    outer_extents: bool = False
    valid_ids: Collection[str] | None = None
    reference: Annotations | None = None
    spells_as_format_1: bool = False
    """Only for verifying a stored correction of format 1, when concepts had no standard spelling."""

    def __post_init__(self) -> None:
        if self.unlisted not in (None, *UNLISTED):
            message = f"Unlisted documents are empty or unseen, not {quoted(str(self.unlisted))}."
            raise refusal("bad-setting", message)

    @cached_property
    def scored_groups(self) -> SemanticGroups:
        return self.groups or SemanticGroups()

    def named_format(self) -> Format | None:
        return None if self.format is None else FORMATS.create(self.format)

    def request(self) -> ReadRequest:
        named, chunks = self.named_format(), NOUN_PHRASE in self.scored_groups.names
        return ReadRequest(None if named is None else str(named), chunks=chunks, provenance=self.provenance)

    def settings(self, *, has_gaps: bool) -> dict[str, Any]:
        """These change what is read from the same bytes, so signatures have to show them."""
        named = self.named_format()
        options = {
            "format": str(named) if named is not None and str(named) != named.name else None,
            "unlisted": self.unlisted,
            "outer_extents": self.outer_extents and has_gaps,
        }
        return self.scored_groups.settings | {name: value for name, value in options.items() if value}
