"""Moved."""

from harmonizer.metrics.shared.errors import *  # noqa: F403
