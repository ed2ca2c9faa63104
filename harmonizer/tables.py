"""Spans as columns, a shard at a time: what plug-ins compute with. Public."""

from harmonizer.core.annotations import Row
from harmonizer.core.arrays import Mask
from harmonizer.core.corpus import Shard
from harmonizer.core.spans import Spans

__all__ = ["Mask", "Row", "Shard", "Spans"]
