"""Differences in their context: a run's commonest errors, disputed silver spans, and single documents."""

import heapq
import operator
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress
from typing import Any

import numpy as np

from harmonizer.core.arrays import Ints, distinct_rows, numbered
from harmonizer.core.corpus import Shard
from harmonizer.core.parts import text_of
from harmonizer.core.runs import Run
from harmonizer.core.spans import Spans
from harmonizer.methods.shared.coverage import seen_by_run
from harmonizer.metrics.shared.errors import KINDS, classify
from harmonizer.metrics.shared.scores import Comparison

_EXAMPLES = 8
_DISPUTED = 50
CONTEXT = 50
_LONGEST_MENTION = 200
_GAP = " … "


def row_in_context(shard: Shard, spans: Spans, row: int) -> dict[str, Any]:
    number, _, start, end = (int(column[row]) for column in spans.columns)
    document, (parts,) = shard.documents[number - shard.first], spans.parts_of(np.array([row]))
    return {
        "document": document.id,
        "number": number,
        "start": start,
        "before": document.text[max(start - CONTEXT, 0) : start],
        "text": _shortened(text_of(document.text, parts, _GAP)),
        "after": document.text[end : end + CONTEXT],
    }


def _shortened(text: str) -> str:
    return f"{text[:_LONGEST_MENTION]}…" if len(text) > _LONGEST_MENTION else text


class _Commonest:
    """Counts by group and text, with the first place of each. It keeps the shards, so it is for excerpts."""

    def __init__(self) -> None:
        self._counts = Counter[tuple[str, ...]]()
        self._added: list[tuple[Shard, Spans, list[tuple[str, ...]]]] = []

    def add(self, shard: Shard, spans: Spans, partners: Spans | None = None) -> None:
        keys = list(_labelled(shard, spans))
        if partners is not None:
            keys = list(map(operator.add, keys, _labelled(shard, partners)))
        self._counts.update(keys)
        self._added.append((shard, spans, keys))

    def top(self, numbers: Ints) -> list[dict[str, Any]]:
        keys = heapq.nsmallest(_EXAMPLES, self._counts, key=lambda key: (-self._counts[key], key))
        found = (self._first(key) | {"count": self._counts[key]} for key in keys)
        return [place | {"number": int(numbers[place["number"]])} for place in found]

    def _first(self, key: tuple[str, ...]) -> dict[str, Any]:
        shard, spans, keys = next(added for added in self._added if key in added[2])
        submitted = dict(zip(("submitted_group", "submitted_text"), key[2:], strict=False))
        return {"group": key[0], **row_in_context(shard, spans, keys.index(key)), **submitted}


def _labelled(shard: Shard, spans: Spans) -> Iterator[tuple[str, ...]]:
    groups = map(spans.groups.__getitem__, spans.group.tolist())
    texts = shard.mentions(spans, gap=_GAP)
    is_any_long = max(map(len, texts), default=0) > _LONGEST_MENTION
    return zip(groups, map(_shortened, texts) if is_any_long else texts, strict=True)


def examples(comparison: Comparison, entered: Collection[str], numbers: Ints) -> dict[str, Any]:
    """The commonest of each kind of error, and of all spans without an exact match (`missed`, `extra`).

    Only the `entered` groups can be missed, or a gene tagger's commonest misses would all be diseases. The
    comparison is on an excerpt, whose documents have these `numbers` in the whole corpus.
    """
    missed, extra, kinds = _Commonest(), _Commonest(), {kind: _Commonest() for kind in KINDS}
    for shard in comparison.shards():
        reference, run = comparison.tables(shard)
        missed.add(shard, reference.without(run).in_groups(entered))
        extra.add(shard, run.without(reference))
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


def disputed(
    shard: Shard, spans: Spans, voters: Mapping[str, Collection[str]], runs: Sequence[Run] = ()
) -> list[dict[str, Any]]:
    """The wordings that split the teams most in a shard, each at the first place where it does.

    `voters` are the teams of each group. Given the `runs` that vote, a team is against a span only in a
    document that it saw. Each place adds the size of its smaller camp to the `dissent`.
    """
    teams = sorted({team for in_group in voters.values() for team in in_group})
    saw = np.ones((shard.numbers.stop - shard.first, len(teams)), dtype=bool)
    for column, team in enumerate(teams):
        if of_team := [run for run in runs if run.team == team]:
            saw[:, column] = seen_by_run(shard, of_team).any(axis=1)
    votes_in = np.array([[team in voters.get(group, ()) for team in teams] for group in spans.groups], bool)
    votes_in = votes_in.reshape(len(spans.groups), len(teams))
    support: Ints = np.bincount(spans.teams.span, minlength=len(spans))
    camp = np.minimum(
        support, (saw.astype(int) @ votes_in.T)[spans.document - shard.first, spans.group] - support
    )
    rows = np.flatnonzero(camp > 0)
    wording, keys = numbered(_labelled(shard, spans.bare().take(rows)))
    firsts, dissent = distinct_rows(wording)[0], np.bincount(wording, camp[rows]).astype(np.int64)
    found = []
    for number in np.argsort(-dissent, kind="stable")[:_DISPUTED].tolist():
        place = row_in_context(shard, spans, row := int(rows[firsts[number]]))
        links = slice(*spans.teams.span.searchsorted([row, row + 1]))
        names = [spans.teams.names[value] for value in spans.teams.value[links]]
        voting = compress(teams, saw[spans.document[row] - shard.first] & votes_in[spans.group[row]])
        votes = {"teams": names, "against": [team for team in voting if team not in names]}
        found.append({"group": keys[number][0], **place, **votes, "dissent": int(dissent[number])})
    return found


def most_disputed(by_shard: Iterable[list[dict[str, Any]]]) -> list[dict[str, Any]]:
    """Only the leaders of each shard are added up, so the sums rank the wordings and are not shown."""
    first: dict[tuple[str, str], dict[str, Any]] = {}
    dissent = Counter[tuple[str, str]]()
    for span in chain.from_iterable(by_shard):
        first.setdefault(key := (span["group"], span["text"]), span)
        dissent[key] += span["dissent"]
    return [first[key] for key, _ in dissent.most_common(_DISPUTED)]
