"""Moved."""

from harmonizer.core.runs import *  # noqa: F403
