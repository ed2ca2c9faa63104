"""What the fast ways of sorting and of counting words buy, beside the plain ways.

python -m benchmarks.kernels ROUND_DIR
"""

import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np

import harmonizer
from harmonizer.core import frequencies, tokens
from harmonizer.core.arrays import distinct, order_by
from harmonizer.core.corpus import Shard
from harmonizer.ingest.round_folder import round_folder


def _milliseconds(work: Callable[[], object]) -> float:
    return 1000 * min(timeit.repeat(work, timer=time.process_time, number=1, repeat=5))


def main(folder: Path) -> None:
    shard = Shard(harmonizer.read_corpus(round_folder(folder).corpus), 0)
    keys = np.random.default_rng(0).integers(0, 10**9, 200_000)
    words = {
        "Numbering a shard's words": lambda: tokens.tokenise(shard.characters).words,
        "Counting their documents": lambda: frequencies.count_documents(shard.texts),
    }
    for name, work in words.items():
        with patch.object(tokens, "_MANY_TOKENS", np.inf), patch.object(frequencies, "_MANY_TEXTS", np.inf):
            in_python = _milliseconds(work)
        print(f"{name}: {_milliseconds(work):.1f} ms in Arrow, {in_python:.1f} ms in Python")
    for name, ours, numpy in (
        ("Ordering 200,000 rows", lambda: order_by(keys), lambda: np.argsort(keys, kind="stable")),
        ("Their distinct values", lambda: distinct(keys), lambda: np.unique(keys)),
    ):
        print(f"{name}: {_milliseconds(ours):.1f} ms, {_milliseconds(numpy):.1f} ms with NumPy's function")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
