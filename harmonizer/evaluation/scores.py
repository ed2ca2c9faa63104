"""Moved."""

from harmonizer.metrics.shared.scores import *  # noqa: F403
