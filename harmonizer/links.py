"""Moved."""

from harmonizer.core.links import *  # noqa: F403
