"""Moved."""

from harmonizer.core.arrays import *  # noqa: F403
