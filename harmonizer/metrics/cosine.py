"""CALBC's cosine matches, which forgive a difference of common words."""

from harmonizer.core.arrays import Mask
from harmonizer.metrics.shared.metric import METRICS, SpanMatch
from harmonizer.metrics.shared.overlaps import Overlaps


@METRICS.register("cos98")
class Cosine98(SpanMatch):
    """Nearly the same words, with rare words weighing most: a cosine of at least 0.98."""

    label = "Cosine 0.98"
    position = 30

    def matches(self, overlaps: Overlaps) -> Mask:
        return overlaps.cosine >= 0.98


@METRICS.register("cos90")
class Cosine90(SpanMatch):
    """Mostly the same words, with rare words weighing most: a cosine of at least 0.90."""

    label = "Cosine 0.90"
    position = 40

    def matches(self, overlaps: Overlaps) -> Mask:
        return overlaps.cosine >= 0.90
