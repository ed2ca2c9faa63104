"""Moved."""

from harmonizer.core.corpus import *  # noqa: F403
