"""Differences in their context: a run's commonest errors, disputed silver spans, and single documents."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np

from harmonizer.core.arrays import Ints, ints
from harmonizer.core.corpus import Document, Shard
from harmonizer.core.parts import Parts, text_of
from harmonizer.core.spans import Spans, contained_rows
from harmonizer.metrics.shared.errors import KINDS, classify
from harmonizer.metrics.shared.scores import Comparison

_EXAMPLES = 8
_DISPUTED = 50
CONTEXT = 50
_LONGEST_MENTION = 200
_GAP = " … "


def in_context(document: Document, number: int, start: int, end: int, parts: Parts = ()) -> dict[str, Any]:
    return {
        "document": document.id,
        "number": number,
        "start": start,
        "before": document.text[max(start - CONTEXT, 0) : start],
        "text": _shortened(text_of(document.text, parts or ((start, end),), _GAP)),
        "after": document.text[end : end + CONTEXT],
    }


def row_in_context(shard: Shard, spans: Spans, row: int) -> dict[str, Any]:
    number, _, start, end = (int(column[row]) for column in spans.columns)
    parts = () if spans.parts is None else spans.parts[row]
    return in_context(shard.documents[number - shard.first], number, start, end, parts)


def _shortened(text: str) -> str:
    return f"{text[:_LONGEST_MENTION]}…" if len(text) > _LONGEST_MENTION else text


class _Commonest:
    """Counts by group and text, keeping the first place of each."""

    def __init__(self) -> None:
        self._counts = Counter[tuple[str, ...]]()
        self._first: dict[tuple[str, ...], dict[str, Any]] = {}

    def add(self, shard: Shard, spans: Spans, partners: Spans | None = None) -> None:
        own = list(_labelled(shard, spans))
        others = [()] * len(own) if partners is None else list(_labelled(shard, partners))
        for row, (label, other) in enumerate(zip(own, others, strict=True)):
            self._counts[key := (*label, *other)] += 1
            if key not in self._first:
                place = row_in_context(shard, spans, row)
                submitted = dict(zip(("submitted_group", "submitted_text"), other, strict=False))
                self._first[key] = {"group": label[0], **place, **submitted}

    def top(self, numbers: Ints) -> list[dict[str, Any]]:
        keys = heapq.nsmallest(_EXAMPLES, self._counts, key=lambda key: (-self._counts[key], key))
        found = (self._first[key] | {"count": self._counts[key]} for key in keys)
        return [place | {"number": int(numbers[place["number"]])} for place in found]


def _labelled(shard: Shard, spans: Spans) -> Iterator[tuple[str, ...]]:
    groups = map(spans.groups.__getitem__, spans.group.tolist())
    return zip(groups, map(_shortened, shard.mentions(spans, gap=_GAP)), strict=True)


def examples(comparison: Comparison, entered: Collection[str], numbers: Ints) -> dict[str, Any]:
    """The commonest of each kind of error, and of all spans without an exact match (`missed`, `extra`).

    Only the `entered` groups can be missed, or a gene tagger's commonest misses would all be diseases. The
    comparison is on an excerpt, whose documents have these `numbers` in the whole corpus.
    """
    missed, extra, kinds = _Commonest(), _Commonest(), {kind: _Commonest() for kind in KINDS}
    for shard in comparison.shards():
        reference, run = comparison.tables(shard)
        missed.add(shard, reference.where(~contained_rows(reference, run)).in_groups(entered))
        extra.add(shard, run.where(~contained_rows(run, reference)))
        for kind, wanted, given in classify(reference, run):
            if wanted is not None and given is not None:
                kinds[kind].add(shard, reference.take(wanted), run.take(given))
            elif wanted is not None:
                kinds[kind].add(shard, reference.take(wanted).in_groups(entered))
            elif given is not None:
                kinds[kind].add(shard, run.take(given))
    return {
        "missed": missed.top(numbers),
        "extra": extra.top(numbers),
        "errors": {kind: found.top(numbers) for kind, found in kinds.items()},
    }


def disputed(shard: Shard, spans: Spans, voters: Mapping[str, Collection[str]]) -> list[dict[str, Any]]:
    """The wordings that split the teams most in a shard, each at the first place where it does.

    `voters` are the teams of each group. Each place adds the size of its smaller camp to the `dissent`.
    """
    support: Ints = np.bincount(spans.teams.span, minlength=len(spans))
    against = ints(len(voters.get(group, ())) for group in spans.groups)[spans.group] - support
    camp = np.minimum(support, against)
    spans, dissent = spans.where(camp > 0), Counter[tuple[str, ...]]()
    first: dict[tuple[str, ...], int] = {}
    for row, (key, size) in enumerate(zip(_labelled(shard, spans), camp[camp > 0].tolist(), strict=True)):
        dissent[key] += size
        first.setdefault(key, row)
    found = []
    for key, total in dissent.most_common(_DISPUTED):
        row = first[key]
        place = row_in_context(shard, spans, row)
        links = slice(*spans.teams.span.searchsorted([row, row + 1]))
        names = [spans.teams.names[value] for value in spans.teams.value[links]]
        votes = {"teams": names, "against": sorted(set(voters[key[0]]) - set(names))}
        found.append({"group": key[0], **place, **votes, "dissent": total})
    return found


def most_disputed(by_shard: Iterable[list[dict[str, Any]]]) -> list[dict[str, Any]]:
    """Only the leaders of each shard are added up, so the sums rank the wordings and are not shown."""
    first: dict[tuple[str, str], dict[str, Any]] = {}
    dissent = Counter[tuple[str, str]]()
    for span in chain(*by_shard):
        first.setdefault(key := (span["group"], span["text"]), span)
        dissent[key] += span["dissent"]
    return [first[key] for key, _ in dissent.most_common(_DISPUTED)]
