"""The exact match."""

from harmonizer.core.arrays import Mask
from harmonizer.metrics.shared.metric import METRICS, Counts, SpanMatch
from harmonizer.metrics.shared.overlaps import Overlaps


@METRICS.register("exact")
class Exact(SpanMatch):
    """The same span."""

    label = "Exact"
    position = 10

    def matches(self, overlaps: Overlaps) -> Mask:
        return overlaps.is_equal

    def count(self, overlaps: Overlaps) -> Counts:
        # A table has no repeats, so equal spans are paired one to one already.
        matched = overlaps.reference_rows[overlaps.is_equal]
        return Counts(agreement=matched, covered=matched)
