"""Runs, their labels, and which of them vote."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import NamedTuple

import numpy as np

from harmonizer.core.annotations import Annotations
from harmonizer.core.arrays import Ints, Mask
from harmonizer.core.corpus import Shard
from harmonizer.core.excerpts import without_groups
from harmonizer.core.problems import InputError, Problem, quoted, refusal
from harmonizer.core.renaming import with_shared_groups
from harmonizer.core.spans import Spans
from harmonizer.core.trimming import trim_spans


def run_label(team: str, name: str) -> str:
    """`TEAM/RUN`. No two runs share a label, because a team's name is quoted if it could be misread."""
    if "/" in team or '"' in team:
        team = json.dumps(team, ensure_ascii=False)
    return f"{team}/{name}"


class Screened(NamedTuple):
    """What screening decided. With a `reason`, the run has no vote in these `groups`, or else in any.

    With an `unseen_gap`, it did not see the documents that its file lacks so many of in a row.
    """

    reason: str = ""
    groups: tuple[str, ...] = ()
    unseen_gap: int = 0


def gap_lengths(named: Mask) -> Ints:
    """For each document that is not `named`, how many such lie in a row there. For the others, 0."""
    gap = np.cumsum(named)
    return np.where(named, 0, np.bincount(gap[~named], minlength=len(named) + 1)[gap])


@dataclass(frozen=True)
class Run:
    """One output of one team's system. A team has one vote, however many runs it sends.

    A run that was `trained_on_silver`, or has an organiser's reason for its `exclusion`, does not vote.
    Nor does spam or a copy, unless it is `admitted`. A build fills in `screened`, if that is not known yet.
    """

    team: str
    name: str
    annotations: Annotations
    _: KW_ONLY
    trained_on_silver: bool = False
    exclusion: str = ""
    admitted: bool = False
    screened: Screened | None = None

    def __post_init__(self) -> None:
        if self.screened and self.screened.unseen_gap and self.annotations.spans_only:
            seen = gap_lengths(self.annotations.covered) < self.screened.unseen_gap
            object.__setattr__(self, "annotations", replace(self.annotations, covered=seen, spans_only=False))

    def __str__(self) -> str:
        return run_label(self.team, self.name)

    @property
    def abstention(self) -> str:
        """Why it has no vote, or nothing if it has one."""
        if self.exclusion or self.trained_on_silver:
            return self.exclusion or "Trained on the silver standard."
        return self.screened.reason if self.screened and not self.screened.groups else ""

    @property
    def groups_set_aside(self) -> tuple[str, ...]:
        """Those in which it has no vote, although it votes in others."""
        return self.screened.groups if self.screened and not self.abstention else ()


def in_order(runs: Iterable[Run]) -> list[Run]:
    ordered = sorted(runs, key=lambda run: (run.team, run.name))
    if not ordered:
        raise refusal("too-few-teams", "There are no runs.")
    for (team, name), count in Counter((run.team, run.name) for run in ordered).items():
        if count > 1:
            raise refusal("repeated-run", f"The team {quoted(team)} has {count} runs named {quoted(name)}.")
    return with_common_labels(ordered)


def with_common_labels(runs: Iterable[Run], names: Iterable[str] = ()) -> list[Run]:
    """The runs as they meet each other, and the groups with these `names`."""
    runs = list(runs)
    renamed = with_shared_groups((run.annotations for run in runs), names)
    return [replace(run, annotations=shared) for run, shared in zip(runs, renamed, strict=True)]


def match_labels(runs: Iterable[Run], others: Iterable[Annotations]) -> tuple[list[Run], list[Annotations]]:
    """The runs and other annotations, such as gold, with one name for each group."""
    runs = list(runs)
    others = with_shared_groups([*(run.annotations for run in runs), *others])[len(runs) :]
    return with_common_labels(runs, (group for gold in others for group in gold.counts)), others


def voters(runs: Iterable[Run]) -> list[Run]:
    """The runs that vote, in order, each with only the groups in which it does."""
    voting = [run for run in in_order(runs) if not run.abstention]
    if not voting:
        raise refusal("too-few-teams", "Every run is excluded, set aside or trained on the silver standard.")
    return [replace(run, annotations=without_groups(run.annotations, run.groups_set_aside)) for run in voting]


def as_trained(expected: Sequence[tuple[str, str]], runs: Sequence[Run]) -> list[Run]:
    """The runs in the order of a model's (team, run name) pairs."""
    given = {(run.team, run.name): run for run in runs}
    sizes = Counter(team for team, _ in expected), Counter(run.team for run in runs)
    arranged, problems = [], []
    for team, name in expected:
        # A team's only run needs no name, so its files for another corpus may be called otherwise.
        is_only_run = all(size[team] == 1 for size in sizes)
        key = next(key for key in given if key[0] == team) if is_only_run else (team, name)
        if key in given:
            arranged.append(given.pop(key))
        else:
            label = quoted(run_label(team, name), 200)
            problems.append(Problem("missing-run", f"The model needs the run {label}."))
    for run in given.values():
        label = quoted(str(run), 200)
        problems.append(Problem("unexpected-run", f"The model does not know the run {label}."))
    if problems:
        raise InputError(problems)
    return arranged


def trimmed_tables(shard: Shard, runs: Iterable[Run], stop_words: Collection[str]) -> list[Spans]:
    return [trim_spans(shard, run.annotations.tables[shard.index], stop_words) for run in runs]
