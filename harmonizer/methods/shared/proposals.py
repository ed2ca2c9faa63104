"""The spans that the runs propose for one shard, and who stands behind each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harmonizer.core.arrays import Ints, Mask, distinct_rows, expand_ranges, ints, order_by
from harmonizer.core.concepts import identity
from harmonizer.core.name_lists import NameLists
from harmonizer.core.runs import Run
from harmonizer.core.spans import Spans


class Proposals:
    """The distinct `spans` of all runs, merged and bare. `by_team` has a row a team and a column a span."""

    def __init__(self, runs: Sequence[Run], tables: Sequence[Spans], also: Sequence[Spans] = ()) -> None:
        """The spans in `also` are listed too, although no run may have them."""
        self.teams = sorted({run.team for run in runs})
        stacked = Spans.stacked(
            [*(replace(t.bare(), concepts=t.concepts) for t in tables), *(t.bare() for t in also)]
        )
        firsts, self._span = distinct_rows(*stacked.keys)
        self.spans, self._concepts = stacked.bare().take(firsts), stacked.concepts
        self._edges = np.cumsum([0, *map(len, tables)])
        self._span = self._span[: self._edges[-1]]
        self._team_of_run = ints(self.teams.index(run.team) for run in runs)
        self.by_team = np.zeros((len(self.teams), len(self.spans)), dtype=bool)
        for team, spans in zip(self._team_of_run, np.split(self._span, self._edges[1:-1]), strict=True):
            self.by_team[team][spans] = True

    def _run_of(self, rows: Ints) -> Ints:
        """For rows of the stacked tables, in rising order."""
        return np.repeat(np.arange(len(self._team_of_run)), np.diff(rows.searchsorted(self._edges)))

    def by_run(self, *, with_concept: bool = False) -> Mask:
        """A row for each span and a column for each run, true where the run has the span."""
        rows = self._concepts.span if with_concept else np.arange(len(self._span))
        found = np.zeros((len(self.spans), len(self._team_of_run)), dtype=bool)
        found[self._span[rows], self._run_of(rows)] = True
        return found

    def support(self, supported: Ints, source: Ints, size: int) -> Mask:
        """`by_team` for `size` other spans, given the pairs of one of those and a span that supports it."""
        found = np.zeros((len(self.teams), size), dtype=bool)
        for supports, proposes in zip(found, self.by_team, strict=True):
            supports[supported.compress(proposes[source])] = True
        return found

    def team_links(self, support: Mask) -> NameLists:
        span, team = np.divmod(np.flatnonzero(support.T), len(self.teams))
        return NameLists.of(span.astype(np.int32), team.astype(np.int32), self.teams)

    def concepts(self, supported: Ints, source: Ints) -> NameLists:
        """The concepts that the same kind of pairs carries over, each with its number of teams."""
        links, counts = self._concepts, np.bincount(source, minlength=len(self.spans))
        ends, origin = np.cumsum(counts), self._span[links.span]
        link, pair = expand_ranges((ends - counts)[origin], ends[origin])
        carried = NameLists.of(supported[order_by(source)][pair], links.value[link], links.names)
        return carried.pooled(identity, voter=self._team_of_run[self._run_of(links.span[link])])
