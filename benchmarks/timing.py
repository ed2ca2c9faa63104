"""Timing work against a baseline, and reporting the ratio against its target."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Figure(NamedTuple):
    """`value` should be at most `target`, or at least that if `more_is_better`."""

    name: str
    value: float
    target: float
    detail: str = ""
    more_is_better: bool = False

    @property
    def is_met(self) -> bool:
        return self.value >= self.target if self.more_is_better else self.value <= self.target

    def __str__(self) -> str:
        target = f"{'at least' if self.more_is_better else 'at most'} {self.target:g}"
        return f"{self.name:44}{self.value:9.2f}  {target:14}{'' if self.is_met else 'MISSED':8}{self.detail}"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best_in_turns(*works: Callable[[], object], repeats: int = 3) -> list[float]:
    """The best time of each, taken in turns so that all meet the same noise."""
    rounds = [[seconds(work) for work in works] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]
