"""CALBC's nested match."""

from harmonizer.core.arrays import Mask
from harmonizer.metrics.shared.metric import METRICS, SpanMatch
from harmonizer.metrics.shared.overlaps import Overlaps


@METRICS.register("nested")
class Nested(SpanMatch):
    """The same span, or one that contains it."""

    label = "Nested"
    position = 20

    def matches(self, overlaps: Overlaps) -> Mask:
        return overlaps.is_nested
