"""The shape that every method has, and the runs that it works on."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from harmonizer.annotations import Annotations
from harmonizer.arrays import Ints, ints, order_by
from harmonizer.concepts import identity
from harmonizer.corpus import Shard
from harmonizer.links import Links
from harmonizer.problems import quoted, refusal
from harmonizer.spans import Spans
from harmonizer.trimming import trim_spans


@dataclass(frozen=True)
class Run:
    """One output of one team's system. A team has one vote, however many runs it sends."""

    team: str
    name: str
    annotations: Annotations

    def __str__(self) -> str:
        return f"{self.team}/{self.name}"


class Method(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides the result, for the manifest."""

    def _arrange(self, runs: Sequence[Run]) -> list[Run]:
        """The runs in the order that `_apply` wants. Raises `InputError` if they do not suit."""

    def _apply(
        self, shard: Shard, runs: Sequence[Run], tables: Sequence[Spans]
    ) -> tuple[Spans, Counter[str]]:
        """One shard's silver spans from each run's table, and counts of anything lost on the way."""


def in_order(runs: Iterable[Run]) -> list[Run]:
    ordered = sorted(runs, key=lambda run: (run.team, run.name))
    if not ordered:
        raise refusal("too-few-teams", "There are no runs.")
    for (team, name), count in Counter((run.team, run.name) for run in ordered).items():
        if count > 1:
            raise refusal("repeated-run", f"The team {quoted(team)} has {count} runs named {quoted(name)}.")
    return ordered


def trimmed_tables(shard: Shard, runs: Iterable[Run], stop_words: Collection[str]) -> list[Spans]:
    return [trim_spans(shard, run.annotations._tables[shard.index], stop_words) for run in runs]


class Proposals:
    """The spans of all runs in one sorted table, repeats included, with the team of each."""

    def __init__(self, runs: Sequence[Run], tables: Sequence[Spans]) -> None:
        self.teams = sorted({run.team for run in runs})
        stacked = Spans.stacked([replace(table, teams=Links()) for table in tables])
        order = order_by(*stacked.columns)
        self.spans = stacked.take(order)
        self.team = np.repeat(ints(self.teams.index(run.team) for run in runs), ints(map(len, tables)))[order]

    def supporters(self, supported: Ints, proposal: Ints) -> Links:
        """The distinct teams behind each span, given the pairs of a span and a proposal that supports it."""
        return Links.of(np.arange(len(proposal)), self.team[proposal], self.teams).pooled(supported)

    def concepts(self, supported: Ints, proposal: Ints) -> Links:
        links = self.spans.concepts.of_rows(proposal)
        return links.pooled(supported, identity=identity, voter=self.team[proposal])
