"""Moved."""

from harmonizer.core.annotations import *  # noqa: F403
