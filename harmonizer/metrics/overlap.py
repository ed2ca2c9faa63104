"""The relaxed match of most shared tasks."""

import numpy as np

from harmonizer.core.arrays import Mask
from harmonizer.metrics.shared.metric import METRICS, SpanMatch
from harmonizer.metrics.shared.overlaps import Overlaps


@METRICS.register("overlap")
class Overlap(SpanMatch):
    """Any shared character."""

    label = "Overlap"
    position = 50

    def matches(self, overlaps: Overlaps) -> Mask:
        return np.ones(len(overlaps), dtype=bool)
