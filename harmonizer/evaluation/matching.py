"""Moved."""

from harmonizer.metrics.shared.metric import DEFAULT_METRICS
from harmonizer.metrics.shared.overlaps import *  # noqa: F403

MATCHES = DEFAULT_METRICS
