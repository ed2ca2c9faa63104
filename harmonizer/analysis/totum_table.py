"""Moved."""

from harmonizer.analyses.totum_table import *  # noqa: F403
