"""Moved."""

from harmonizer.core.spans import *  # noqa: F403
