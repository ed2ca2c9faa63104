"""What the CRF sees of each token. A change here needs a new format of the model's file."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from harmonizer.baseline.text import Extent, Text
from harmonizer.core.arrays import Ints, distinct_rows, numbered

TAGS = "OBIES"
OUTSIDE, BEGIN, INSIDE, END, SINGLE = range(len(TAGS))
_LONGEST_WORD = 40
_REPEATS = re.compile(r"(.)\1+")


class Column(NamedTuple):
    """Token i has the features `features[kind[i]]`. Each is then made once for all the tokens of a kind."""

    kind: Ints
    features: list[list[str]]


def text_columns(text: Text) -> list[Column]:
    word, words = numbered(word[:_LONGEST_WORD] for word in text.words)
    # The empty word stands beyond the edges of a sentence.
    beside = {step: _beside(text, word, step, len(words)) for step in (-2, -1, 1, 2)}
    words.append("")
    lower = [word.lower() for word in words]

    def each(kind: Ints, step: int, describe: Callable[[str], Iterable[str]]) -> Column:
        return Column(kind, [[f"{step} {feature}" for feature in describe(word)] for word in words])

    def pairs(step: int) -> Column:
        first, kind = distinct_rows(word, beside[step])
        both = zip(word[first].tolist(), beside[step][first].tolist(), strict=True)
        return Column(kind, [[f"{step} pair {lower[one]} {lower[other]}"] for one, other in both])

    spacing = text.is_joined + 2 * np.roll(text.is_joined, -1)
    return [
        each(word, 0, lambda word: chain(_as_neighbour(word), _spelling(word.lower()))),
        *(each(beside[step], step, _as_neighbour) for step in (-1, 1)),
        *(each(beside[step], step, lambda word: [f"word {word.lower()}"]) for step in (-2, 2)),
        *map(pairs, (-1, 1)),
        Column(spacing, [[f"spacing {kind}"] for kind in range(4)]),
    ]


def known_column(text: Text, known: Iterable[Extent]) -> Column:
    """Where the text has a name that was annotated in training."""
    return Column(tags_of(len(text), known), [[f"known {tag}"] for tag in TAGS])


def _beside(text: Text, word: Ints, step: int, edge: int) -> Ints:
    place = np.arange(len(text)) + step
    is_inside = (place >= text.sentences.start[text.sentence]) & (place < text.sentences.end[text.sentence])
    return np.where(is_inside, np.roll(word, -step), edge)


def _as_neighbour(word: str) -> list[str]:
    shape = "".join("0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in word)
    brief = _REPEATS.sub(r"\1\1", shape)
    return [f"word {word.lower()}", f"shape {brief}", f"ending {word[-3:].lower()}"]


def _spelling(word: str) -> Iterator[str]:
    marked = f"<{word}>"
    yield f"length {min(len(word), 12)}"
    for size in (2, 3, 4, 5):
        yield from (f"letters {marked[at : at + size]}" for at in range(len(marked) - size + 1))


def tags_of(size: int, extents: Iterable[Extent]) -> Ints:
    """Of mentions that overlap, the longest is tagged."""
    tags = np.zeros(size, np.int8)
    for first, stop in sorted(extents, key=lambda extent: (extent[0] - extent[1], extent)):
        if not tags[first:stop].any():
            tags[first:stop] = INSIDE
            tags[first], tags[stop - 1] = (BEGIN, END) if stop - first > 1 else (SINGLE, SINGLE)
    return tags


def extents_of(tags: Ints, text: Text) -> list[Extent]:
    """The mentions that tags mark. One that lacks its beginning or its end still counts."""
    continues = np.isin(tags, (INSIDE, END)) & np.isin(np.roll(tags, 1), (BEGIN, INSIDE))
    continues[text.sentences.start] = False
    first = np.flatnonzero((tags != OUTSIDE) & ~continues)
    last = np.flatnonzero((tags != OUTSIDE) & ~np.roll(continues, -1))
    return list(zip(first.tolist(), (last + 1).tolist(), strict=True))
