"""Moved."""

from harmonizer.core.concepts import *  # noqa: F403
