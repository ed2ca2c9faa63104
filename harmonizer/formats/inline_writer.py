"""Moved."""

from harmonizer.formats.iexml import *  # noqa: F403
