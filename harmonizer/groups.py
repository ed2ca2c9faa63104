"""Moved."""

from harmonizer.core.groups import *  # noqa: F403
