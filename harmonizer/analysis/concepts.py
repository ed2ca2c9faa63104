"""Moved."""

from harmonizer.analyses.concepts import *  # noqa: F403
