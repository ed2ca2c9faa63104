"""Telling from the text how an editor's offsets count.

An editor runs in a browser, where a character such as 𝛽 may count twice and CRLF once. A script that writes
the editor's format counts as Python does, and nothing in the file says which of the two wrote it.
"""

from collections.abc import Sequence

from harmonizer.core.corpus import Document
from harmonizer.formats.base.counting import CODE_POINTS, CountedText, Counting, Extent
from harmonizer.formats.base.divisions import Piece
from harmonizer.formats.base.raw import RawMention
from harmonizer.formats.base.values import is_word_edge, utf16_length

CRLF_AS_ONE = "crlf-as-one"
ALL = tuple(Counting(unit, layout=layout) for unit in (CODE_POINTS, "utf-16") for layout in ("", CRLF_AS_ONE))
"""From Python's to doccano's."""

_SAMPLED = 1000
# The score of a mention that is plainly in its place.
_SURE = 4
_LONGEST_MENTION = 2000


def best_countings(pieces: Sequence[Piece], countings: Sequence[Counting]) -> dict[Counting, int]:
    """Those that put the mentions best on their texts or on whole words, in the order given.

    Two have the same number if they give the same spans.
    """
    if not any(mentions and _can_differ(text) for text, mentions in pieces):
        return dict.fromkeys(countings, 0)
    scores, outcomes = {}, {}
    for counting in countings:
        found = [scored for text, mentions in pieces for scored in _scored(text, mentions, counting)]
        scores[counting] = sum(score for score, _ in found)
        outcomes[counting] = hash(tuple(extent for _, extent in found))
    best = max(scores.values())
    return {counting: outcomes[counting] for counting in countings if scores[counting] == best}


def support(text: str, mentions: list[RawMention]) -> float:
    """How well the mentions fit this text, however they count. It is 1 if all of them do."""
    countings = ALL if _can_differ(text) else ALL[:1]
    best = max(sum(score for score, _ in _scored(text, mentions, counting)) for counting in countings)
    return best / (_SURE * min(len(mentions), _SAMPLED))


def _can_differ(text: str) -> bool:
    return "\r\n" in text or (not text.isascii() and utf16_length(text) > len(text))


def _scored(text: str, mentions: list[RawMention], counting: Counting) -> list[tuple[int, Extent]]:
    """Each mention's score, and its extent in code points without white space at the edges."""
    counted = CountedText(text, [], counting.unit, lambda: Document("", text, ()))
    return [
        _score(text, *counted.extent(mention, counting), mention.text) for mention in mentions[-_SAMPLED:]
    ]


def _score(text: str, start: int, end: int, stated: str) -> tuple[int, Extent]:
    if not start < end <= min(len(text), start + _LONGEST_MENTION):
        return -_SURE if end > len(text) else 0, (start, end)
    found = text[start:end]
    low, high = end - len(found.lstrip()), start + len(found.rstrip())
    if stated.strip():
        return _SURE * (found.split() == stated.split()), (low, high)
    # People do select a space beside a word, but far less often than not.
    at_start, at_end = (2 if is_clean else 1 for is_clean in (low == start, high == end))
    score = at_start * is_word_edge(text, low) + at_end * is_word_edge(text, high)
    return score if low < high else 0, (low, high)
