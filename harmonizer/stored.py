"""Moved."""

from harmonizer.io.stored import *  # noqa: F403
