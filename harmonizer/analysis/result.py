"""Moved."""

from harmonizer.analyses.shared.result import *  # noqa: F403
