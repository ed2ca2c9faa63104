"""The shape that all work has, and the runner for one process."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from harmonizer.core.corpus import Progress, no_progress

Part = TypeVar("Part")
Result_co = TypeVar("Result_co", covariant=True)


class Step(Protocol[Part, Result_co]):
    """Work in parts. A step keeps nothing between calls, so each call may be made in another process.

    A part is JSON, and working on one twice gives the same part.
    """

    def plan(self) -> Sequence[int]:
        """The numbers of the parts, which are those of the shards if the work is done by shard."""

    def work(self, index: int) -> Part: ...

    def combine(self, parts: Sequence[Part]) -> Result_co:
        """The result, from every part in the order of the plan."""


def run_locally(step: Step[Part, Result_co], progress: Progress = no_progress) -> Result_co:
    """Do the parts one after another. `progress` is told how many are done."""
    plan, parts = step.plan(), []
    for index in plan:
        parts.append(step.work(index))
        progress(len(parts), len(plan))
    return step.combine(parts)
