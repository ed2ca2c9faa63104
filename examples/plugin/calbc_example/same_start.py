"""A metric."""

from pydantic import Field

from harmonizer.plugins import METRICS, Overlaps, SpanMatch
from harmonizer.tables import Mask


@METRICS.register("same-start")
class SameStart(SpanMatch):
    """Spans that start at the same place, wherever they end."""

    label = "Same start"

    slack: int = Field(default=0, ge=0, description="By how many characters the starts may differ.")

    def matches(self, overlaps: Overlaps) -> Mask:
        return abs(overlaps.extra_left) <= self.slack
