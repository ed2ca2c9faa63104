"""Which documents a run saw. Its silence is a vote only in those."""

from collections.abc import Sequence

import numpy as np

from harmonizer.core.arrays import Mask
from harmonizer.core.corpus import Shard
from harmonizer.core.runs import Run


def seen_by_run(shard: Shard, runs: Sequence[Run]) -> Mask:
    """A row for each document of the shard, and a column for each run."""
    return np.column_stack([run.annotations.seen[shard.numbers] for run in runs])
