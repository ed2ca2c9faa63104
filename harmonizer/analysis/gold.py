"""Moved."""

from harmonizer.analyses.shared.gold import *  # noqa: F403
