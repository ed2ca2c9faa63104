"""How much of a team's score against a silver standard comes from its own vote."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from harmonizer.analyses.shared.result import Analysis, Rows, bare_table, signed
from harmonizer.core.annotations import Annotations, common_corpus
from harmonizer.core.arrays import Mask
from harmonizer.core.corpus import Progress, no_progress
from harmonizer.core.problems import InputError, refusal
from harmonizer.core.runs import Method, Run, in_order, voters
from harmonizer.core.spans import Spans
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.methods.consensus import Consensus
from harmonizer.methods.shared.harmonization import Harmonization
from harmonizer.methods.stacked.model import Stacked
from harmonizer.methods.totum.model import Totum
from harmonizer.methods.weighted import Weighted
from harmonizer.metrics.shared.scores import Score, count_matches, totals
from harmonizer.pipeline.build import train


def own_vote(
    runs: Iterable[Run],
    *,
    method: Method | None = None,
    gold: Iterable[Annotations] = (),
    stop_words: Collection[str] = STOP_WORDS,
    progress: Progress = no_progress,
    _scored: Mask | None = None,
) -> Analysis:
    """Each run's F against the silver standard, and against the same build with its team left out.

    A trained model is trained again without each team, so it needs its `gold`. Raises `InputError`.
    """
    runs, method, gold = in_order(runs), method or Consensus(), list(gold)
    if isinstance(method, Totum | Stacked) and not gold:
        raise refusal(
            "empty-gold", f"To leave a team out, {method.name} must be trained again: give its gold."
        )
    whole, without, notes = Harmonization(runs, method, stop_words), {}, []
    for team in sorted({run.team for run in runs}):
        others = [run for run in runs if run.team != team]
        try:
            votes = any(run.team == team for run in voters(runs))
            without[team] = (
                Harmonization(others, _again(method, others, gold, stop_words), stop_words)
                if votes
                else whole
            )
        except InputError as error:
            notes.append(f"There is no silver standard without {team}. {error.problems[0].message}")

    def scored(spans: Spans) -> Spans:
        return spans if _scored is None else spans.where(_scored[spans.document])

    counts = defaultdict[tuple[str, bool], list[Score]](list)
    for shard in common_corpus([run.annotations for run in runs]).shards(progress):
        silver = {build: scored(build.apply(shard)[0].bare()) for build in {whole, *without.values()}}
        for run in runs:
            spans = scored(bare_table(shard, run.annotations, stop_words))
            counts[str(run), True] += count_matches(shard, silver[whole], spans)
            if run.team in without:
                counts[str(run), False] += count_matches(shard, silver[without[run.team]], spans)
    rows: Rows = []
    for run in runs:
        ordinary, left_out = (_scores(counts[str(run), own]) for own in (True, False))
        for (group, match), f1 in ordinary.items():
            fair = left_out.get((group, match))
            difference = None if f1 is None or fair is None else f1 - fair
            rows.append(
                {"team": run.team, "run": run.name, "group": group, "match": match}
                | {"f1": f1, "f1_without_own_vote": fair, "difference": difference}
            )
    inputs = [*(run.annotations for run in runs), *gold]
    signature = signed(inputs, stop_words, method=method.name, settings=whole.method.settings)
    return Analysis("own-vote", signature, {"scores": rows}, tuple(notes))


def _again(
    method: Method, runs: Sequence[Run], gold: Sequence[Annotations], stop_words: Collection[str]
) -> Method:
    if isinstance(method, Totum):
        c1, c2 = method.training["c1"], method.training["c2"]
        return train(runs, gold, method=method.name, stop_words=stop_words, c1=c1, c2=c2)
    if isinstance(method, Stacked):
        model = train(runs, gold, method=method.name, stop_words=stop_words)
        return model.with_min_confidence(method.min_confidence) if isinstance(model, Stacked) else model
    return replace(method, _reliabilities=None) if isinstance(method, Weighted) else method


def _scores(counts: Sequence[Score]) -> dict[tuple[str, str], float | None]:
    """As in any report, only the reference's groups count."""
    groups = {score.group for score in counts if score.reference}
    return {(s.group, s.match): s.f1 if groups else None for s in totals(counts, groups)}
