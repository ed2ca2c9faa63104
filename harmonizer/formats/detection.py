"""Moved."""

from harmonizer.io.detection import *  # noqa: F403
