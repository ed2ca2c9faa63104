"""Which runs are worse than the best by more than chance."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Generic, NamedTuple, TypeVar

from harmonizer.analyses.shared.resampling import Resampling, Tally, summed, tallies_of
from harmonizer.core.annotations import Annotations
from harmonizer.core.corpus import Progress, no_progress
from harmonizer.core.problems import refusal
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.metrics.shared.metric import Metric
from harmonizer.metrics.shared.scores import ALL_GROUPS, Comparison, Score

Key = TypeVar("Key")


class Verdict(NamedTuple, Generic[Key]):
    """A run against the `best` run of a group. `p_value` is None where there is nothing to score."""

    run: Key
    group: str
    f1: float | None
    best: Key
    p_value: float | None
    is_worse: bool


def against_best(
    runs: Mapping[Key, Annotations],
    reference: Annotations,
    *,
    metric: str | Metric = "exact",
    scored: range | None = None,
    stop_words: Collection[str] = STOP_WORDS,
    whole_corpus: bool = False,
    by_group: bool = False,
    alpha: float = 0.05,
    progress: Progress = no_progress,
) -> list[Verdict[Key]]:
    """For each run, whether the paired test puts it behind the one with the highest F, at a p below `alpha`.

    The verdicts are for `all`, and with `by_group` for each group too. Of runs that tie, the first is the
    best. `scored` and `whole_corpus` choose the documents, as in `Reporting`.
    """
    if not 0 < alpha < 1:
        raise refusal("bad-setting", f"The significance level must lie between 0 and 1, not {alpha}.")
    if not runs:
        return []
    comparisons = {
        key: Comparison(run, reference, stop_words, whole_corpus, [metric], scored)
        for key, run in runs.items()
    }
    first = next(iter(comparisons.values()))
    groups = [*first.groups, ALL_GROUPS] if by_group else [ALL_GROUPS]
    f1 = _f1(comparisons)
    best = {group: max(runs, key=lambda key: f1[key, group] or 0) for group in groups}

    # Scoring everything a second time keeps only one shard in memory, however large the corpus is.
    tallies: dict[Key, list[Tally]] = {key: [] for key in runs}
    for shard in first.shards(progress):
        for leader in dict.fromkeys(best.values()):
            led = comparisons[leader].match(shard)
            for key, comparison in comparisons.items():
                found = tallies_of(first, [led, comparison.match(shard)])
                tallies[key] += [own for own in found if own[0] in best and best[own[0]] == leader]

    verdicts = []
    for key, own in tallies.items():
        p_values = {group: Resampling().p_value(*tally) for group, _, *tally in summed(own)}
        for group in groups:
            p_value = p_values.get(group)
            is_worse = p_value is not None and p_value < alpha
            verdicts.append(Verdict(key, group, f1[key, group], best[group], p_value, is_worse))
    return verdicts


def _f1(comparisons: Mapping[Key, Comparison]) -> dict[tuple[Key, str], float | None]:
    counts = defaultdict[Key, list[Score]](list)
    for shard in next(iter(comparisons.values())).shards():
        for key, comparison in comparisons.items():
            counts[key] += comparison.count(shard)
    return {
        (key, score.group): score.f1 for key, own in comparisons.items() for score in own.report(counts[key])
    }
