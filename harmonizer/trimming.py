"""Moved."""

from harmonizer.core.trimming import *  # noqa: F403
