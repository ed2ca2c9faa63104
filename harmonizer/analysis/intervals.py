"""Moved."""

from harmonizer.analyses.shared.resampling import *  # noqa: F403
