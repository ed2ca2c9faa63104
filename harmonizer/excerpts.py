"""Moved."""

from harmonizer.core.excerpts import *  # noqa: F403
