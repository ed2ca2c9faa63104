"""Moved."""

from harmonizer.methods.shared.harmonization import *  # noqa: F403
