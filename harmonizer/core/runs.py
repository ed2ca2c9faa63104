"""Runs, their labels, and which of them vote."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass

from harmonizer.core.annotations import Annotations
from harmonizer.core.corpus import Shard
from harmonizer.core.problems import InputError, Problem, quoted, refusal
from harmonizer.core.spans import Spans
from harmonizer.core.trimming import trim_spans


def run_label(team: str, name: str) -> str:
    """`TEAM/RUN`. No two runs share a label, because a team's name is quoted if it could be misread."""
    if "/" in team or '"' in team:
        team = json.dumps(team, ensure_ascii=False)
    return f"{team}/{name}"


@dataclass(frozen=True)
class Run:
    """One output of one team's system. A team has one vote, however many runs it sends.

    A run that was `trained_on_silver`, or has an organiser's reason for its `exclusion`, does not vote.
    """

    team: str
    name: str
    annotations: Annotations
    _: KW_ONLY
    trained_on_silver: bool = False
    exclusion: str = ""

    def __str__(self) -> str:
        return run_label(self.team, self.name)

    @property
    def abstention(self) -> str:
        """Why it has no vote, or nothing if it has one."""
        return self.exclusion or ("Trained on the silver standard." if self.trained_on_silver else "")


def in_order(runs: Iterable[Run]) -> list[Run]:
    ordered = sorted(runs, key=lambda run: (run.team, run.name))
    if not ordered:
        raise refusal("too-few-teams", "There are no runs.")
    for (team, name), count in Counter((run.team, run.name) for run in ordered).items():
        if count > 1:
            raise refusal("repeated-run", f"The team {quoted(team)} has {count} runs named {quoted(name)}.")
    return ordered


def voters(runs: Iterable[Run]) -> list[Run]:
    voting = [run for run in in_order(runs) if not run.abstention]
    if not voting:
        raise refusal("too-few-teams", "Every run is excluded or was trained on the silver standard.")
    return voting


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
            problems.append(
                Problem("missing-run", f"The model needs the run {quoted(run_label(team, name), 200)}.")
            )
    for run in given.values():
        problems.append(
            Problem("unexpected-run", f"The model does not know the run {quoted(str(run), 200)}.")
        )
    if problems:
        raise InputError(problems)
    return arranged


def trimmed_tables(shard: Shard, runs: Iterable[Run], stop_words: Collection[str]) -> list[Spans]:
    return [trim_spans(shard, run.annotations.tables[shard.index], stop_words) for run in runs]
