"""One group's tagger: a CRF, then rules that keep a document consistent, then a dictionary of concepts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from harmonizer.baseline.features import TAGS, Column, extents_of, known_column
from harmonizer.baseline.names import NameFinder, abbreviations
from harmonizer.baseline.text import Extent, Name, Text
from harmonizer.core.arrays import Floats, ints
from harmonizer.core.name_lists import NameLists
from harmonizer.core.spans import Spans
from harmonizer.methods.totum.crf import viterbi

_ByTag = Annotated[list[float], Field(min_length=len(TAGS), max_length=len(TAGS))]
_EncodedConcept = Annotated[str, Field(pattern=r"^[^:]*:[^:]+:[^:]*$")]


class Tagger(BaseModel):
    """`weights` are by feature and tag. `names` has each known name, its words joined by spaces."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    weights: dict[str, _ByTag]
    transitions: Annotated[list[_ByTag], Field(min_length=len(TAGS), max_length=len(TAGS))]
    names: list[Annotated[str, Field(pattern=r"^\S")]]
    concepts: dict[str, _EncodedConcept]

    def tag(self, text: Text, columns: Sequence[Column], group: str) -> Spans:
        finder = NameFinder(tuple(name.split(" ")) for name in self.names)
        known = (extent for document in text.documents() for extent in finder.find(text.lower, document))
        scores = sum(map(self._scores, [*columns, known_column(text, known)]), np.zeros((1, len(TAGS))))
        found = extents_of(viterbi(scores, np.array(self.transitions), text.sentences), text)
        firsts, extents, concepts = ints(first for first, _ in found), list[Extent](), list[list[str]]()
        for document in text.documents():
            here = found[slice(*firsts.searchsorted([document.start, document.stop]))]
            defined = list(abbreviations(text, document))
            extents += (here := _consistent(text, document, here, defined))
            concepts += self._concepts(text, here, defined)
        return replace(text.spans(extents, group), concepts=NameLists.from_lists(concepts))

    def _scores(self, column: Column) -> Floats:
        by_kind = np.zeros((len(column.features), len(TAGS)))
        for kind, features in enumerate(column.features):
            if weights := [self.weights[feature] for feature in features if feature in self.weights]:
                by_kind[kind] = np.sum(weights, axis=0)
        return by_kind[column.kind]

    def _concepts(
        self, text: Text, extents: list[Extent], defined: list[tuple[Extent, Extent]]
    ) -> list[list[str]]:
        """An abbreviation means what its document says, and only failing that what it meant in training."""
        long_forms = {text.name(short): text.name(long) for long, short in defined}
        found = []
        for name in map(text.name, extents):
            concept = self.concepts.get(concept_key(long_forms.get(name, name)))
            concept = concept or self.concepts.get(concept_key(name))
            found.append([concept] if concept else [])
        return found


def concept_key(name: Name) -> str:
    """The same for `IL-2` and `IL2`."""
    return "".join(word for word in name if word.isalnum()) or "".join(name)


def _consistent(
    text: Text, document: range, found: list[Extent], defined: list[tuple[Extent, Extent]]
) -> list[Extent]:
    """An abbreviation is a mention if its long form ends in one. A name found once is found everywhere."""

    def spelling(extent: Extent) -> Name:
        return tuple(text.words[slice(*extent)])

    found = [extent for extent in found if _is_balanced(spelling(extent))]
    ends = {stop for _, stop in found}
    accepted = {spelling(short) for long, short in defined if long[1] in ends}
    rejected = {spelling(short) for _, short in defined} - accepted
    found = [extent for extent in found if spelling(extent) not in rejected]
    taken = {token for extent in found for token in range(*extent)}
    repeats = NameFinder(accepted | set(map(spelling, found))).find(text.words, document)
    return found + [extent for extent in repeats if taken.isdisjoint(range(*extent))]


def _is_balanced(words: Name) -> bool:
    return all(words.count(opening) == words.count(closing) for opening, closing in ("()", "[]"))
