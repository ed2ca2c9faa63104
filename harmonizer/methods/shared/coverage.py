"""Which documents a run saw. Its silence is a vote only in those."""

from collections.abc import Sequence

import numpy as np

from harmonizer.core.annotations import Annotations
from harmonizer.core.arrays import Mask
from harmonizer.core.corpus import Shard
from harmonizer.core.runs import Run


def documents_seen(layer: Annotations, numbers: slice = slice(None)) -> Mask:
    """A file of spans alone cannot list a document in which it found nothing, so it saw them all."""
    return layer.covered[numbers] | layer.spans_only


def seen_by_run(shard: Shard, runs: Sequence[Run]) -> Mask:
    """A row for each document of the shard, and a column for each run."""
    return np.column_stack([documents_seen(run.annotations, shard.numbers) for run in runs])
