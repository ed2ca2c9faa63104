"""Moved."""

from harmonizer.core.signature import *  # noqa: F403
