"""Moved."""

from harmonizer.methods.shared.candidates import *  # noqa: F403
