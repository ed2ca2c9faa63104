"""A run's scores alone, which need far less than a report does."""

from collections.abc import Collection, Iterable, Sequence

from harmonizer.core.annotations import Annotations
from harmonizer.core.corpus import Progress, Shard, no_progress
from harmonizer.core.records import ShardReport
from harmonizer.metrics.shared.metric import DEFAULT_METRICS, Metric
from harmonizer.metrics.shared.scores import Comparison, Report, Score, match_each
from harmonizer.pipeline.steps import run_locally


class Scoring:
    """`score` as a step."""

    def __init__(
        self,
        run: Annotations,
        reference: Annotations,
        *,
        stop_words: Collection[str] | None = None,
        whole_corpus: bool = False,
        metrics: Iterable[str | Metric] = DEFAULT_METRICS,
    ) -> None:
        self._comparison = Comparison(run, reference, stop_words, whole_corpus, metrics)

    def plan(self) -> Sequence[int]:
        return [shard.index for shard in self._comparison.shards()]

    def work(self, index: int) -> ShardReport:
        (matched,) = match_each([self._comparison], Shard(self._comparison.corpus, index))
        return {"counts": [score.counts() for score in matched.scores()]}

    def combine(self, results: Sequence[ShardReport]) -> Report:
        return self._comparison.report(
            Score(**counts) for result in results for counts in result.get("counts", ())
        )


def score(
    run: Annotations,
    reference: Annotations,
    *,
    stop_words: Collection[str] | None = None,
    whole_corpus: bool = False,
    matches: Sequence[str | Metric] = DEFAULT_METRICS,
    progress: Progress = no_progress,
) -> Report:
    """Score `run` on the reference's documents. Against gold, a mention of any group counts.

    `as_reference` states other documents or groups, and `whole_corpus` scores all documents. Both sides are
    trimmed with the `stop_words`, which by default are the reference's `trimmed_words`: none, for gold.
    `matches` are the metrics, by name or as objects. Leaving out the cosines saves most of the time.
    """
    scoring = Scoring(run, reference, stop_words=stop_words, whole_corpus=whole_corpus, metrics=matches)
    return run_locally(scoring, progress)
