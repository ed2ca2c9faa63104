"""Moved."""

from harmonizer.analyses.shared.sheets import *  # noqa: F403
