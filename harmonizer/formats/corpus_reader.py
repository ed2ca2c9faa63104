"""Moved."""

from harmonizer.io.corpus_reader import *  # noqa: F403
