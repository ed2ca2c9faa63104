"""Whether one run beats another, or one set of systems another, by more than chance."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from harmonizer.analyses.gold_scores import reports
from harmonizer.analyses.shared.resampling import (
    LEVEL,
    RESAMPLES,
    Resampling,
    count_documents,
    f1_of,
    few_documents,
    summed,
)
from harmonizer.analyses.shared.result import Analysis, Layers, named, signed
from harmonizer.core.annotations import Annotations
from harmonizer.core.arrays import Floats, Ints
from harmonizer.core.corpus import Progress, no_progress
from harmonizer.core.problems import quoted, refusal
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.metrics.shared.scores import Comparison, ratio

_ROUNDING = 1e-12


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
    resampling = Resampling(level, resamples, seed)
    both = [Comparison(run, reference, stop_words, whole_corpus) for run in (first, second)]
    tallies = [tally for shard in both[0].shards(progress) for tally in count_documents(shard, *both)]
    rows = [
        {"group": group, "match": match, **_paired(counts, documents, resampling)}
        for group, match, counts, documents in summed(tallies)
    ]
    signature = signed([first, second, reference], stop_words, whole_corpus=whole_corpus, **vars(resampling))
    return Analysis("paired-test", signature, {"differences": rows}, few_documents(tallies))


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


def mann_whitney(
    first: Layers,
    second: Layers,
    reference: Annotations,
    *,
    stop_words: Collection[str] = STOP_WORDS,
    progress: Progress = no_progress,
) -> Analysis:
    """The two-sided Mann-Whitney U test on the F of two sets of systems, for each group and match.

    In a group's test, the systems that have no spans in that group take no part.
    """
    sets = named(first), named(second)
    if shared := sorted(sets[0].keys() & sets[1].keys()):
        raise refusal("repeated-run", f"{quoted(shared[0], 200)} is in both sets.")
    layers = sets[0] | sets[1]
    scored, rows = reports(layers, reference, stop_words, progress), []
    for group, match in ((score.group, score.match) for score in next(iter(scored.values()))):
        scores = ([scored[name][group, match] for name in names] for names in sets)
        samples = ([score.f1 or 0.0 for score in sample if score.submitted] for sample in scores)
        rows.append({"group": group, "match": match, **_ranked(*samples)})
    arrangements = math.comb(len(layers), len(sets[0]))
    note = f"With {len(sets[0])} and {len(sets[1])} systems, no result can be significant at 5%."
    signature = signed([*layers.values(), reference], stop_words, first=len(sets[0]))
    return Analysis("mann-whitney", signature, {"tests": rows}, (note,) * (2 / arrangements >= 0.05))


def _ranked(first: list[float], second: list[float]) -> dict[str, Any]:
    u, p_value = _u_test(first, second) if first and second else (None, None)
    return {
        "first_systems": len(first),
        "second_systems": len(second),
        "first_median": float(np.median(first)) if first else None,
        "second_median": float(np.median(second)) if second else None,
        "u": u,
        "p_value": p_value,
    }


def _u_test(first: list[float], second: list[float]) -> tuple[float, float]:
    """U and its exact two-sided p.

    SciPy's exact test ignores ties, and its permutation test tries every arrangement in turn. This counts the
    arrangements by their sum of ranks instead.
    """
    from scipy.stats import rankdata  # Only here, because it takes most of a second to load.

    # Tied systems share the mean of their ranks, which is whole once it is doubled.
    ranks = np.rint(2 * rankdata([*first, *second])).astype(np.int64)
    u = float(ranks[: len(first)].sum() - len(first) * (len(first) + 1)) / 2
    smaller = min(ranks[: len(first)], ranks[len(first) :], key=len)
    # ways[k, s] is the number of ways to pick k systems whose ranks add up to s.
    ways = np.zeros((len(smaller) + 1, len(smaller) * ranks.max() + 1))
    ways[0, 0] = 1
    for rank in ranks.tolist():
        ways[1:, rank:] += ways[:-1, :-rank]
    sums, observed = ways[-1], smaller.sum()
    tail = min(sums[: observed + 1].sum(), sums[observed:].sum()) / sums.sum()
    return u, min(2 * float(tail), 1.0)
