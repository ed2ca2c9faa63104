"""The shape that all work has, and the runner for one process."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from harmonizer.core.corpus import Progress, no_progress

TaskResult = TypeVar("TaskResult")
Result_co = TypeVar("Result_co", covariant=True)


class Step(Protocol[TaskResult, Result_co]):
    """Work in tasks. A step keeps nothing between calls, so each call may be made in another process.

    A task's result is JSON, and working on it twice gives the same.
    """

    def plan(self) -> Sequence[int]:
        """The numbers of the tasks, which are those of the shards if the work is done by shard."""

    def work(self, index: int) -> TaskResult: ...

    def combine(self, results: Sequence[TaskResult]) -> Result_co:
        """The whole, from every task's result in the order of the plan."""


def run_locally(step: Step[TaskResult, Result_co], progress: Progress = no_progress) -> Result_co:
    """Do the tasks one after another. `progress` is told how many are done."""
    plan, results = step.plan(), []
    for index in plan:
        results.append(step.work(index))
        progress(len(results), len(plan))
    return step.combine(results)
