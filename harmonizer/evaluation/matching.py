"""Moved."""

from harmonizer.metrics.shared.overlaps import *  # noqa: F403
