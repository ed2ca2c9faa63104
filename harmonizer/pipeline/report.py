"""Scoring a run: the scores alone, or the whole report that a team gets."""

from collections.abc import Collection, Iterable, Sequence

from harmonizer.analyses.concepts import concept_totals, count_concepts
from harmonizer.analyses.diff import diff
from harmonizer.analyses.shared.resampling import intervals, tallies_of
from harmonizer.core.annotations import Annotations
from harmonizer.core.corpus import Progress, Shard, no_progress
from harmonizer.core.excerpts import Excerpt, mask_of, within
from harmonizer.core.records import FullReport, ReportPart, read_record
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.metrics.shared.errors import count_errors, error_totals
from harmonizer.metrics.shared.metric import DEFAULT_METRICS, Metric
from harmonizer.metrics.shared.scores import REPORT_FORMAT, Comparison, Matched, Report, Score
from harmonizer.pipeline.examples import examples
from harmonizer.pipeline.steps import run_locally

QUOTED_DOCUMENTS = 2000
_QUOTED_CHANGES = 5


class Scoring:
    """`score` as a step."""

    def __init__(
        self,
        run: Annotations,
        reference: Annotations,
        *,
        stop_words: Collection[str] = STOP_WORDS,
        whole_corpus: bool = False,
        metrics: Iterable[str | Metric] = DEFAULT_METRICS,
    ) -> None:
        self._comparison = Comparison(run, reference, stop_words, whole_corpus, metrics)

    def plan(self) -> Sequence[int]:
        return [shard.index for shard in self._comparison.shards()]

    def work(self, index: int) -> ReportPart:
        shard = Shard(self._comparison.corpus, index)
        return {"counts": [score.counts() for score in self._comparison.count(shard)]}

    def combine(self, parts: Sequence[ReportPart]) -> Report:
        return self._comparison.report(Score(**counts) for part in parts for counts in part.get("counts", ()))


class Reporting:
    """The whole report as a step: scores, intervals, kinds of error, concept scores, examples and changes.

    Only the documents numbered in `scored` count, and only those in `quoted` are shown in examples: a server
    scores its hidden part and quotes its public one. Examples of misses keep to the `entered` groups, by
    default those that the run has. The changes are those since the `previous` run.
    """

    def __init__(
        self,
        run: Annotations,
        reference: Annotations,
        *,
        stop_words: Collection[str] = STOP_WORDS,
        metrics: Iterable[str | Metric] = DEFAULT_METRICS,
        scored: range | None = None,
        quoted: range = range(QUOTED_DOCUMENTS),
        entered: Collection[str] | None = None,
        previous: Annotations | None = None,
    ) -> None:
        self._run, self._reference, self._previous = run, reference, previous
        self._stop_words, self._quoted = stop_words, quoted
        self._entered = run.counts.keys() if entered is None else entered
        counted = reference if scored is None else within(reference, scored)
        self._comparison = Comparison(run, counted, stop_words, matches=metrics)

    def plan(self) -> Sequence[int]:
        return [shard.index for shard in self._comparison.shards()]

    def work(self, index: int) -> ReportPart:
        comparison = self._comparison
        if not comparison.has_scored(shard := Shard(comparison.corpus, index)):
            return {}
        reference, run = comparison.tables(shard, bare=False)
        matched = Matched(shard, reference, run, comparison.matches)
        return {
            "counts": [score.counts() for score in matched.scores()],
            "tallies": tallies_of(comparison, [matched]),
            "concepts": [score.counts() for score in count_concepts(shard, reference, run)],
            "errors": count_errors(reference.bare(), run.bare()),
        }

    def combine(self, parts: Sequence[ReportPart]) -> FullReport:
        parts = read_record(list[ReportPart], list(parts))
        totals = self._comparison.report(Score(**own) for part in parts for own in part.get("counts", ()))
        errors = (row for part in parts for row in part.get("errors", ()))
        sample = Excerpt(self._run.corpus, mask_of(self._run.corpus, self._quoted))
        run, reference = sample.of(self._run), sample.of(self._reference)
        report = {
            "format": REPORT_FORMAT,
            "signature": totals.signature,
            "documents": totals.documents,
            "documents_in_run": totals.documents_in_run,
            "scores": [score.as_dict() for score in totals],
            "intervals": intervals(tally for part in parts for tally in part.get("tallies", ())),
            "errors": error_totals(errors, self._comparison.groups),
            "concepts": concept_totals([Score(**own) for part in parts for own in part.get("concepts", ())]),
            "examples": examples(Comparison(run, reference, self._stop_words), self._entered),
            "changes": {},
        }
        if self._previous is not None:
            previous = sample.of(self._previous)
            found = diff(previous, run, gold=reference, top=_QUOTED_CHANGES, stop_words=self._stop_words)
            report["changes"] = {"counts": found["changes"], "examples": found["examples"]}
        return read_record(FullReport, report)


def score(
    run: Annotations,
    reference: Annotations,
    *,
    stop_words: Collection[str] = STOP_WORDS,
    whole_corpus: bool = False,
    matches: Sequence[str | Metric] = DEFAULT_METRICS,
    progress: Progress = no_progress,
) -> Report:
    """Score `run` on the reference's documents and groups, after trimming both.

    `stop_words=()` turns trimming off. `whole_corpus` also scores documents that the reference lacks.
    `matches` are the metrics, by name or as objects. Leaving out the cosines saves most of the time.
    """
    scoring = Scoring(run, reference, stop_words=stop_words, whole_corpus=whole_corpus, metrics=matches)
    return run_locally(scoring, progress)
