"""Moved."""

from harmonizer.io.round_folder import *  # noqa: F403
