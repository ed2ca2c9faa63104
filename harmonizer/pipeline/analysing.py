"""Running any analysis."""

from collections.abc import Sequence
from typing import Any

from harmonizer.analyses.shared.analyser import ANALYSES, Analyser, Inputs, ShardedAnalyser
from harmonizer.analyses.shared.result import Analysis
from harmonizer.core.corpus import Shard
from harmonizer.core.plugin import blaming
from harmonizer.core.problems import refusal
from harmonizer.pipeline.steps import run_locally


class Analysing:
    """An analysis as a step: a task for each shard if its counts add up, and otherwise a single one.

    Raises `InputError` if an input that the analysis requires is missing.
    """

    def __init__(self, analyser: str | Analyser, given: Inputs) -> None:
        self._analyser, self._given = ANALYSES.create(analyser), given
        for input in self._analyser.inputs:
            if input.required and given[input.name] is None:
                raise refusal("bad-setting", f"The analysis {self._analyser.name} needs its {input.name}.")

    def plan(self) -> Sequence[int]:
        if isinstance(self._analyser, ShardedAnalyser):
            return range(self._analyser.corpus(self._given).shard_count)
        return [0]

    def work(self, index: int) -> Any:
        with blaming(analyser := self._analyser):
            if isinstance(analyser, ShardedAnalyser):
                return analyser.count(self._given, Shard(analyser.corpus(self._given), index))
            return analyser.run(self._given).as_dict()

    def combine(self, results: Sequence[Any]) -> Analysis:
        with blaming(analyser := self._analyser):
            if isinstance(analyser, ShardedAnalyser):
                return analyser.combine(self._given, results)
            return Analysis.from_dict(results[0])


def analyse(analyser: str | Analyser, given: Inputs) -> Analysis:
    """Run an analysis, given by name or as an object, in this process. Raises `InputError`."""
    return run_locally(Analysing(analyser, given), given.progress)
