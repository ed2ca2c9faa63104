"""Moved."""

from harmonizer.io.writing import *  # noqa: F403
