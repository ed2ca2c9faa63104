"""Moved."""

from harmonizer.analyses.gold_scores import *  # noqa: F403
