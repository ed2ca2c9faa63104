"""Where a passage starts in the count of its mentions' offsets, if not where the file says."""

from collections.abc import Iterable, Sequence

# The other encodings in which offsets may count, with the bytes of one unit.
_ENCODINGS = {"utf-8": 1, "utf-16-le": 2}
_SAMPLED = 200

StatedMention = tuple[int, int, str]
"""A mention's start and end, and its text if the file gives that."""


def fitting_offset(text: str, mentions: Sequence[StatedMention], stated: int, others: Iterable[int]) -> int:
    """`stated`, unless one of the `others` puts more of the mentions, and most of them, on their text."""
    mentions = mentions[:_SAMPLED]
    best = _count_fits(text, mentions, stated)
    if best == len(mentions):
        return stated
    # Offsets in another unit can look like a shift. They are for the caller's check of units to find.
    best = max(
        best, len(mentions) // 2, *(_count_fits_in(name, text, mentions, stated) for name in _ENCODINGS)
    )
    chosen = stated
    for offset in others:
        # INCEpTION counts UTF-16 units from the start of each sentence.
        in_units = _count_fits_in("utf-16-le", text, mentions, 0) if offset == 0 else 0
        if (count := max(_count_fits(text, mentions, offset), in_units)) > best:
            best, chosen = count, offset
    return chosen


def _count_fits(text: str, mentions: Sequence[StatedMention], offset: int) -> int:
    return sum(
        offset <= start and end - offset <= len(text) and _stands_at(text, start - offset, mention)
        for start, end, mention in mentions
    )


def _stands_at(text: str, start: int, mention: str) -> bool:
    """One kind of white space may stand for another."""
    return text.startswith(mention, start) or text[start : start + len(mention)].split() == mention.split()


def _count_fits_in(encoding: str, text: str, mentions: Sequence[StatedMention], offset: int) -> int:
    content, width = text.encode(encoding), _ENCODINGS[encoding]
    return sum(
        offset <= start
        and (end - offset) * width <= len(content)
        and content.startswith(mention.encode(encoding), (start - offset) * width)
        for start, end, mention in mentions
    )
