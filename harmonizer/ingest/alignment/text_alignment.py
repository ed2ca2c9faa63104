"""Finding a file's positions in the corpus text, from which only white space and labels may differ."""

import unicodedata
from typing import NamedTuple

import numpy as np

from harmonizer.core.arrays import Ints
from harmonizer.core.corpus import Document, Section
from harmonizer.core.problems import Problem, quoted
from harmonizer.core.tokens import code_points, is_space
from harmonizer.formats.base.raw import RawDocument

_CONTEXT = 20


class Alignment(NamedTuple):
    """Where the same visible characters stand in the file's text and in the corpus's."""

    in_file: Ints
    in_corpus: Ints

    def move(self, start: Ints, end: Ints) -> tuple[Ints, Ints]:
        """Ranges of the file as ranges of the corpus. One with none of its characters comes out empty."""
        first, stop = self.in_file.searchsorted(start), self.in_file.searchsorted(end)
        places, found = np.append(self.in_corpus, 0), first < stop
        return np.where(found, places[first], 0), np.where(found, places[stop - 1] + 1, 0)


def align_text(source: RawDocument, document: Document) -> Alignment | Problem:
    text = source.text or ""
    in_file, in_corpus = _visible(text), _visible(document.text)
    theirs, ours = "".join(text.split()), "".join(document.text.split())
    if theirs != ours:
        theirs, in_file = _without_labels(theirs, in_file, ours, in_corpus, document)
    if theirs == ours:
        return Alignment(in_file, in_corpus)
    # One text has its first line as a section of its own, with nothing between the two.
    is_one_text = len(source.sections) == 2 and source.sections[0].end == source.sections[1].start
    if source.is_excerpt and (not is_one_text or theirs in ours):
        return _align_excerpts(source, [Section(0, len(text))] if is_one_text else source.sections, document)

    shorter = min(len(theirs), len(ours))
    same = next((place for place in range(shorter) if theirs[place] != ours[place]), shorter)
    there = int(in_file[same]) if same < len(in_file) else len(text)
    here = int(in_corpus[same]) if same < len(in_corpus) else len(document.text)
    message = (
        f"At character {here} the corpus has {_around(document.text, here)} "
        f"and this file has {_around(text, there)}.{_unseen_difference(ours[same:], theirs[same:])}"
    )
    return source.problem("text-differs", message, source.line_at(there))


def _align_excerpts(source: RawDocument, excerpts: list[Section], document: Document) -> Alignment | Problem:
    """Each follows the one before it in the corpus's text, or else stands there just once."""
    text, ours = source.text or "", "".join(document.text.split())
    in_file, in_corpus = _visible(text), _visible(document.text)
    places, after = np.empty(len(in_file), np.int64), 0
    for start, end, _ in excerpts:
        low, high = in_file.searchsorted((start, end)).tolist()
        excerpt = "".join(text[start:end].split())
        found = after if ours.startswith(excerpt, after) else _only_place(excerpt, ours, after)
        if found is None:
            fault = "more than once" if excerpt in ours else "nowhere"
            message = f"The passage {quoted(text[start:end])} stands {fault} in the corpus's text."
            return source.problem("text-differs", message, source.line)
        after = found + len(excerpt)
        places[low:high] = in_corpus[found:after]
    return Alignment(in_file, places)


def _only_place(excerpt: str, text: str, after: int) -> int | None:
    """Its one place from `after` on or, if it has none there, its one place in all."""
    found = text.find(excerpt, after)
    found = text.find(excerpt) if found < 0 else found
    return None if found < 0 or text.find(excerpt, found + 1) >= 0 else found


def _visible(text: str) -> Ints:
    return np.flatnonzero(~is_space(code_points(text)))


def _around(text: str, position: int) -> str:
    return quoted(text[max(position - _CONTEXT, 0) : position + _CONTEXT])


def _unseen_difference(ours: str, theirs: str) -> str:
    """Outside ASCII, two different texts can look the same."""
    if not (ours and theirs) or (ours[0] + theirs[0]).isascii():
        return ""
    if unicodedata.normalize("NFC", ours) == unicodedata.normalize("NFC", theirs):
        return " They differ in Unicode normal form, that is in how accents are encoded."
    return f" That is U+{ord(ours[0]):04X} against U+{ord(theirs[0]):04X}."


def _without_labels(
    theirs: str, in_file: Ints, ours: str, in_corpus: Ints, document: Document
) -> tuple[str, Ints]:
    """Take out the section labels that the file spells out, as in `BACKGROUND: `."""
    for section in document.sections:
        low, high = in_corpus.searchsorted(section[:2]).tolist()
        label = "".join(section.label.split())
        for spelled in (f"{label}:", label) if label else ():
            after = low + len(spelled)
            if theirs[low:after].lower() == spelled.lower() and not theirs.startswith(ours[low:high], low):
                theirs, in_file = theirs[:low] + theirs[after:], np.delete(in_file, slice(low, after))
                break
    return theirs, in_file
