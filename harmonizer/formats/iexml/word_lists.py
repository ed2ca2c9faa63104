"""Mentions that an `<e>` gives as lists of its `<w>` words."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from harmonizer.core.parts import Parts
from harmonizer.core.problems import Problem, ProblemLog, quoted
from harmonizer.formats.base.raw import LabelSet, RawDocument
from harmonizer.formats.iexml.attributes import Tagging, WordList


class Word(NamedTuple):
    """It `is_direct` unless it belongs to another `<e>` inside the one that lists it."""

    id: str
    start: int
    end: int
    is_direct: bool


def place_word_lists(
    tagging: Tagging, element: list[int], words: list[Word], document: RawDocument, log: ProblemLog
) -> Iterator[tuple[Parts, LabelSet]]:
    """The parts of each list. `element` is the start, end and line of the `<e>`."""
    start, end, line = element

    def problem(listed: WordList, code: str, fault: str) -> Problem:
        return Problem(code, f"The token list {quoted(','.join(listed.ids))} {fault}.", line, document.id)

    # An inner <e> numbers its words for itself, so this one's own ids come first.
    places = _places(enumerate(words)) | _places(pair for pair in enumerate(words) if pair[1].is_direct)
    for listed, label_set in tagging.word_lists:
        chosen = [places.get(id) for id in listed.ids]
        found = {place for place in chosen if place is not None}
        if None not in chosen:
            yield _parts(words, sorted(found), listed.is_range), label_set
            continue
        text = (document.text or "")[start:end]
        if not words and len(set(listed.ids)) == len(text.split()):
            log.warn(problem(listed, "implied-words", "has no <w>; the whole <e> is used"))
            yield ((start, end),), label_set
        else:
            missing = quoted(listed.ids[chosen.index(None)])
            fault = f"of {quoted(text)} names the <w> {missing}, which is missing or repeated"
            log.leave_out(problem(listed, "missing-word", fault))


def _parts(words: list[Word], places: list[int], is_range: bool) -> Parts:
    """Words that follow one another are one part, with whatever stands between them."""
    parts: list[tuple[int, int]] = []
    for number, place in enumerate(places):
        _, start, end, _ = words[place]
        if parts and (is_range or places[number - 1] == place - 1 or start < parts[-1][1]):
            parts[-1] = parts[-1][0], max(parts[-1][1], end)
        else:
            parts.append((start, end))
    return tuple(parts)


def _places(words: Iterable[tuple[int, Word]]) -> dict[str, int | None]:
    """Each id's place, or None for an id that stands twice."""
    places: dict[str, int | None] = {}
    for place, word in words:
        places[word.id] = None if word.id in places else place
    return places
