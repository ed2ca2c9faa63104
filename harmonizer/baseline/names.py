"""Finding known names in a text, and abbreviations with their long forms."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence

from harmonizer.baseline.text import Extent, Name, Text

_LONGEST_NAME = 16
_LONGEST_ABBREVIATION = 4


class NameFinder:
    def __init__(self, names: Iterable[Name]) -> None:
        self._names = {name for name in names if len(name) <= _LONGEST_NAME}
        self._lengths = defaultdict[str, set[int]](set)
        for name in self._names:
            self._lengths[name[0]].add(len(name))

    def find(self, words: Sequence[str], document: range, ignored: Container[Name] = ()) -> Iterator[Extent]:
        """From the left, the longest name each time."""
        stop = document.start
        for first in document:
            if first < stop or words[first] not in self._lengths:
                continue
            for length in sorted(self._lengths[words[first]], reverse=True):
                name = tuple(words[first : first + length])
                if first + length <= document.stop and name in self._names and name not in ignored:
                    stop = first + length
                    yield first, stop
                    break


def abbreviations(text: Text, document: range) -> Iterator[tuple[Extent, Extent]]:
    """Each long form with its short one, as in "acute renal failure (ARF)"."""
    for bracket in document:
        if text.words[bracket] != "(" or text.is_joined[bracket]:
            continue
        inside = text.words[bracket + 1 : min(bracket + _LONGEST_ABBREVIATION + 2, document.stop)]
        length = next((place for place, word in enumerate(inside) if word in (")", ";", ",")), 0)
        short = "".join(inside[:length])
        has_capital = any(letter.isalpha() and letter.isupper() for letter in short)
        if 2 <= len(short) <= 10 and has_capital and text.is_joined[bracket + 2 :][:length].all():
            first = _long_form_start(text, short, range(document.start, bracket))
            if first is not None:
                yield (first, bracket), (bracket + 1, bracket + 1 + length)


def _long_form_start(text: Text, short: str, before: range) -> int | None:
    """Schwartz and Hearst's rule: it has the short form's letters in order, the first at a word's start."""
    initial, *letters = filter(str.isalnum, short.lower())
    for place in reversed(before[-2 * len(short) - 2 :]):
        word = text.lower[place]
        for character in reversed(word[1:]):
            if letters and character == letters[-1]:
                letters.pop()
        if not letters and word[0] == initial:
            return place
        if letters and word[0] == letters[-1]:
            letters.pop()
    return None
