"""Moved."""

from harmonizer.io.format import *  # noqa: F403
