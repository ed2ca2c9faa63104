"""CALBC's vote: a span that enough teams support enters the silver standard."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from harmonizer.core.arrays import Ints, Mask, ints, order_by
from harmonizer.core.corpus import Shard
from harmonizer.core.intervals import overlapping_within, take_greedily
from harmonizer.core.problems import quoted, refusal
from harmonizer.core.runs import Run
from harmonizer.core.spans import Spans
from harmonizer.methods.shared.proposals import Proposals
from harmonizer.metrics.shared.overlaps import MATCHES, Overlaps

BOUNDARIES = ("popular", "widest", "narrowest")


@dataclass(frozen=True, kw_only=True)
class Consensus:
    """Keep the spans that `votes` teams support.

    `votes` is a number of teams (an int), or a share of those that entered the group (a float, at most 1).
    `agree` is the match by which a team's span supports a candidate, and `reach` caps its extra tokens.
    `boundary` decides between supported spans of which one contains the other.
    """

    votes: int | float = 2
    agree: str = "nested"
    boundary: str = "popular"
    reach: int | None = None

    def __post_init__(self) -> None:
        if not (self.votes >= 1 if isinstance(self.votes, int) else 0 < self.votes <= 1):
            raise refusal(
                "bad-setting", "Votes must be a whole number from 1, or a share above 0 and up to 1."
            )
        if self.reach is not None and self.reach < 0:
            raise refusal("bad-setting", "Reach cannot be negative.")
        for value, choices in ((self.agree, MATCHES), (self.boundary, BOUNDARIES)):
            if value not in choices:
                raise refusal("bad-setting", f"{quoted(value)} is not one of {', '.join(choices)}.")

    @staticmethod
    def union() -> "Consensus":
        """Every span that lies inside no other."""
        return Consensus(votes=1, boundary="widest")

    @property
    def name(self) -> str:
        return (
            "union"
            if self.votes == 1 and isinstance(self.votes, int) and self == self.union()
            else "consensus"
        )

    @property
    def settings(self) -> dict[str, Any]:
        return dict(vars(self))

    def _arrange(self, runs: Sequence[Run]) -> list[Run]:
        teams = len({run.team for run in runs})
        if self.votes > teams:
            raise refusal("too-few-teams", f"No span can get {self.votes} votes from {teams} team(s).")
        return list(runs)

    def _fitted(self, runs: Sequence[Run], stop_words: Collection[str]) -> "Consensus":
        return self

    def _apply(
        self, shard: Shard, runs: Sequence[Run], tables: Sequence[Spans]
    ) -> tuple[Spans, Counter[str]]:
        proposals = Proposals(runs, tables)
        candidates = proposals.spans
        supported, supporter = self._support_from_others(shard, candidates)
        support = proposals.by_team | proposals.support(supported, supporter, len(candidates))
        needed = ints(self._votes_needed(group, runs) for group in candidates.groups)[candidates.group]
        rows = np.flatnonzero(support.sum(axis=0) >= needed)
        rows = rows.compress(self._choose(candidates.take(rows), proposals.by_team.sum(axis=0)[rows]))

        place = np.full(len(candidates), -1)
        place[rows] = np.arange(len(rows))
        counted = np.flatnonzero(place[supported] >= 0)
        into, source = place[np.append(rows, supported[counted])], np.append(rows, supporter[counted])
        teams, concepts = proposals.team_links(support[:, rows]), proposals.concepts(into, source)
        return replace(candidates.take(rows), teams=teams, concepts=concepts), Counter()

    def _support_from_others(self, shard: Shard, candidates: Spans) -> tuple[Ints, Ints]:
        """Each pair of a candidate and a different one that supports it."""
        early, late = overlapping_within(candidates.intervals)
        overlaps = Overlaps(shard, candidates, candidates, (np.append(early, late), np.append(late, early)))
        supports = overlaps.matches(self.agree)
        if self.reach is not None:
            supports &= overlaps.extra_tokens() <= self.reach
        return overlaps.reference.compress(supports), overlaps.submitted.compress(supports)

    def _votes_needed(self, group: str, runs: Sequence[Run]) -> int:
        if isinstance(self.votes, int):
            return self.votes
        entered = {run.team for run in runs if group in run.annotations.counts}
        # Through its decimal form, or 0.28 of 25 teams would round up to 8.
        return math.ceil(Fraction(str(self.votes)) * len(entered))

    def _choose(self, spans: Spans, proposers: Ints) -> Mask:
        length = spans.end - spans.start
        order = {
            "popular": (proposers.max(initial=0) - proposers, length),
            "widest": (length.max(initial=0) - length,),
            "narrowest": (length,),
        }[self.boundary]
        early, late = overlapping_within(spans.intervals)
        nested = (spans.start[early] == spans.start[late]) | (spans.end[late] <= spans.end[early])
        return take_greedily(order_by(*order), (early[nested], late[nested]))


def parse_votes(text: str) -> int | float:
    """`3` is a number of teams; `0.5` and `50%` are shares."""
    text = text.strip()
    try:
        if text.endswith("%"):
            return float(Fraction(str(float(text[:-1]))) / 100)
        return int(text) if text.isdigit() else float(text)
    except ValueError:
        raise refusal("bad-setting", f"{quoted(text)} is neither a number of votes nor a share.") from None
