"""Moved."""

from typing import Any, TypeAlias

from harmonizer.io.stored import *  # noqa: F403

Record: TypeAlias = Any
