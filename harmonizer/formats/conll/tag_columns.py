"""Which columns to read where several hold tags.

They may be levels of nested mentions, as in GermEval, or one for each label. But one may also hold chunks, as
in CoNLL-2003, or the gold beside a tagger's output, as for conlleval.
"""

import re
from collections.abc import Sequence

from harmonizer.formats.base.raw import LabelSet, RawDocument
from harmonizer.formats.shared.tags import TAG, TokenText

_CHUNKS = frozenset(["NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"])
_RIVAL_HEADING = re.compile(r"gold|true|truth|pred|guess", re.IGNORECASE)
# Two levels hardly ever have the same mention, and even a poor tagger finds more of the gold than this.
_SHARED = 0.1

_Mention = tuple[int, int, str]


def sparse_columns(rows: Sequence[list[str]], after: int) -> list[int]:
    """Those that have a dash or an underscore instead of O, and some tags."""
    found = []
    for column in range(after + 1, len(rows[0]) if rows else 0):
        cells = {row[column] for row in rows}
        tags = [TAG.fullmatch(cell) for cell in cells - {"_", "-"}]
        if tags and all(tag and tag[2] for tag in tags):
            found.append(column)
    return found


def columns_to_read(rows: Sequence[list[str]], columns: list[int]) -> list[int]:
    """Of rivals the last is read, since that is where taggers add their output."""
    if len(columns) < 2 or any(_RIVAL_HEADING.match(rows[0][column]) for column in columns):
        return columns[-1:]
    found = {column: _mentions([row[column] for row in rows]) for column in columns}
    read: list[int] = []
    for column in reversed([column for column in columns if _may_be_mentions(found[column])]):
        if not any(_are_rivals(found[column], found[other]) for other in read):
            read.insert(0, column)
    return read or columns[-1:]


def _mentions(tags: list[str]) -> set[_Mention]:
    text = TokenText(RawDocument(""))
    for tag in tags:
        text.add_tagged("x", tag, 0)
    labels = (label_set.alternatives[0] for label_set in text.label_sets)
    return {
        (start, end, (label.label or label.identifier).upper())
        for (start, end, _), label in zip(text.marks, labels, strict=True)
    }


def _may_be_mentions(found: set[_Mention]) -> bool:
    """A column of bare letters, such as B and E, marks words or their case."""
    return 2 * sum(not label or label in _CHUNKS for _, _, label in found) <= len(found)


def _are_rivals(one: set[_Mention], other: set[_Mention]) -> bool:
    return len(one & other) > _SHARED * min(len(one), len(other))


def link_concepts(text: TokenText) -> None:
    """Where one column has a mention's label and another its concept, the two become one."""
    labelled = {
        (start, end): row
        for row, (start, end, _) in enumerate(text.marks)
        if text.label_sets[row].alternatives[0].label
    }
    kept = []
    for row, (start, end, _) in enumerate(text.marks):
        concept = text.label_sets[row].alternatives[0]
        if concept.label or not concept.identifier or (other := labelled.get((start, end))) is None:
            kept.append(row)
        else:
            text.label_sets[other] = _linked(text.label_sets[other], text.label_sets[row])
    text.marks, text.label_sets = [text.marks[row] for row in kept], [text.label_sets[row] for row in kept]


def _linked(labels: LabelSet, concepts: LabelSet) -> LabelSet:
    label = labels.alternatives[0].label
    linked = (concept._replace(label=label) for concept in concepts.alternatives)
    return LabelSet((*labels.alternatives, *linked))
