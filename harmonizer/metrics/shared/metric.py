"""What a metric is: a rule for what counts as agreement, in counts that add up over documents."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from harmonizer.core.arrays import Ints, Mask
from harmonizer.core.plugin import Plugin
from harmonizer.core.registry import Registry
from harmonizer.metrics.shared.overlaps import Overlaps, paired_references

DEFAULT_METRICS = ("exact", "nested", "cos98", "cos90")


class Counts(NamedTuple):
    """What a metric counts, as rows of the two tables, so that each item has a document and a group.

    `agreement` and `covered` are rows of the reference: those that are paired one to one with the run's, and
    those that have any match. `reference` and `submitted` are the rows that could have agreed, and None
    means every row. A row may be listed twice, to count twice.
    """

    agreement: Ints
    covered: Ints
    reference: Ints | None = None
    submitted: Ints | None = None


class Metric(Plugin):
    """The base of all metrics. Precision, recall, F, intervals and tests all follow from `count`."""

    needs_concepts: ClassVar[bool] = False
    """Otherwise the tables may come without their concepts, which is faster."""
    is_macro: ClassVar[bool] = False
    """Whether the figures for `all` are the means of the groups' figures, and not those of their sums."""

    @abstractmethod
    def count(self, overlaps: Overlaps) -> Counts:
        """Count one shard. Each document's counts must depend on that document alone."""


class SpanMatch(Metric):
    """A metric that says which overlapping spans match. A consensus can also use it to find support."""

    @abstractmethod
    def matches(self, overlaps: Overlaps) -> Mask:
        """For each overlapping pair, whether it is a match."""

    def count(self, overlaps: Overlaps) -> Counts:
        matches = self.matches(overlaps)
        matched = overlaps.reference_rows[matches]
        paired = paired_references(matched, overlaps.submitted_rows[matches])
        return Counts(agreement=paired, covered=np.flatnonzero(np.bincount(matched)))


METRICS: Registry[Metric] = Registry("metric", Metric, folder="harmonizer.metrics")  # type: ignore[type-abstract]
