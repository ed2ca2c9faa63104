"""The exact match."""

from harmonizer.core.arrays import Mask
from harmonizer.metrics.shared.metric import METRICS, SpanMatch
from harmonizer.metrics.shared.overlaps import Overlaps


@METRICS.register("exact")
class Exact(SpanMatch):
    """The same span."""

    label = "Exact"
    position = 10

    def matches(self, overlaps: Overlaps) -> Mask:
        return overlaps.is_equal
