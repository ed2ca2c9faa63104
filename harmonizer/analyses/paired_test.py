"""Whether one run beats another by more than chance."""

import math
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

import numpy as np

from harmonizer.analyses.shared.analyser import ANALYSES, THE_REFERENCE, Input, Inputs, Layout, Role
from harmonizer.analyses.shared.resampling import (
    LEVEL,
    RESAMPLES,
    Resampling,
    ResamplingAnalyser,
    Tally,
    f1_of,
    few_documents,
    summed,
)
from harmonizer.analyses.shared.result import Analysis
from harmonizer.core.annotations import Annotations
from harmonizer.core.arrays import Floats, Ints
from harmonizer.core.corpus import Progress, no_progress
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.metrics.shared.scores import ratio

_ROUNDING = 1e-12


@ANALYSES.register("paired-test")
class PairedTest(ResamplingAnalyser):
    """Test whether two runs differ in F by more than chance."""

    label = "Paired test"
    position = 120
    question = "Is one run or release better than another by more than chance?"
    inputs = (
        Input("first", Role.ONE, "First", "One run."),
        Input("second", Role.ONE, "Second", "The other run."),
        THE_REFERENCE,
    )
    layouts = (
        Layout(
            "differences",
            "The first run's F less the second's",
            "group match",
            "first second difference low high p_value",
            about="Low and high bound the difference. A small p says that chance hardly explains it.",
            chart="intervals",
            charted="difference",
        ),
    )

    def combine(self, given: Inputs, parts: Sequence[list[Tally]]) -> Analysis:
        tallies = list(chain(*parts))
        rows = [
            {"group": group, "match": match, **_paired(counts, documents, self.resampling)}
            for group, match, counts, documents in summed(tallies)
        ]
        return self.result(given, {"differences": rows}, few_documents(tallies))


def paired_test(
    first: Annotations,
    second: Annotations,
    reference: Annotations,
    *,
    level: float = LEVEL,
    resamples: int = RESAMPLES,
    seed: int = 0,
    stop_words: Collection[str] = STOP_WORDS,
    whole_corpus: bool = False,
    progress: Progress = no_progress,
) -> Analysis:
    """The first run's F less the second's, with a bootstrap interval and a two-sided permutation test."""
    analyser = PairedTest(level=level, resamples=resamples, seed=seed, whole_corpus=whole_corpus)
    return analyser.run(
        Inputs({"first": first, "second": second, "reference": reference}, stop_words, progress)
    )


def _difference(sums: Floats) -> Floats:
    return f1_of(sums[..., 0], sums[..., 1]) - f1_of(sums[..., 2], sums[..., 3])


def _paired(counts: Ints, documents: Ints, resampling: Resampling) -> dict[str, Any]:
    sums = (documents @ counts).astype(np.float64)
    observed, change = float(_difference(sums)), (np.roll(counts, 2, axis=1) - counts).astype(np.float64)
    # If the runs were equally good, swapping their outputs in any document would make no difference.
    swaps = (rng.binomial(documents, 0.5, (size, len(documents))) for rng, size in resampling.batches())
    as_large = sum(
        int((abs(_difference(sums + s @ change)) >= abs(observed) - _ROUNDING).sum()) for s in swaps
    )
    is_known = math.isfinite(observed)
    return {
        "first": ratio(2 * float(sums[1]), float(sums[0])),
        "second": ratio(2 * float(sums[3]), float(sums[2])),
        "difference": observed if is_known else None,
        **resampling.bounds(_difference(resampling.sums(counts, documents)), counts, documents),
        "p_value": (as_large + 1) / (resampling.resamples + 1) if is_known else None,
    }
