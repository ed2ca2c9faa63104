"""Moved."""

from harmonizer.analyses.shared.warnings import *  # noqa: F403
