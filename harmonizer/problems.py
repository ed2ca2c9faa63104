"""Moved."""

from harmonizer.core.problems import *  # noqa: F403
