"""Every run and every method on gold that none of them has seen, to choose a method by."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from harmonizer.analyses.gold_scores import Golds, named_gold, scores_on_gold
from harmonizer.analyses.shared.result import Analysis, Rows, signed
from harmonizer.analyses.shared.warnings import nearly_empty, worse_than_a_run
from harmonizer.core.annotations import Annotations, common_corpus, count_spans
from harmonizer.core.arrays import Mask
from harmonizer.core.corpus import Progress, no_progress
from harmonizer.core.excerpts import Excerpt, only_documents
from harmonizer.core.problems import InputError, quoted, refusal
from harmonizer.core.runs import Method, Run, in_order, trimmed_tables, voters
from harmonizer.core.spans import Spans
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.methods.consensus import Consensus
from harmonizer.methods.shared.harmonization import harmonize
from harmonizer.methods.shared.reliability import learn_reliabilities
from harmonizer.methods.weighted import WEIGHTED, Weighted
from harmonizer.metrics.shared.scores import ALL_GROUPS
from harmonizer.pipeline.build import TRAINED_METHODS, train

FOLDS = 5
_MOST_THRESHOLDS = 12


def compare_methods(
    runs: Iterable[Run],
    *,
    train_gold: Golds = (),
    test_gold: Golds = (),
    folds: int = FOLDS,
    seed: int = 0,
    stop_words: Collection[str] = STOP_WORDS,
    progress: Progress = no_progress,
) -> Analysis:
    """Score each run and method on `test_gold` or, without it, by cross-validation on `train_gold`.

    `counts` previews the whole corpus for the methods that need no gold, and is all there is without any.
    A row's `method` and `votes` say how to build it, and are None for a run. Raises `InputError`.
    """
    if folds < 2 or seed < 0:
        raise refusal("bad-setting", "Take two folds or more, and a seed that is not negative.")
    runs, training, testing = in_order(runs), named_gold(train_gold), named_gold(test_gold)
    check_held_out(training, testing)
    layers = [*(run.annotations for run in runs), *training.values(), *testing.values()]
    common_corpus(layers)
    trial = _Trial(voters(runs), stop_words)
    counts = {str(run): run.annotations.counts for run in runs} | trial.counts(progress)
    warnings = [{"name": n, **w} for n in trial.untrained for w in nearly_empty(counts[n], trial.runs)]
    scores: Rows = []
    if gold := testing or training:
        scores = trial.scores(runs, training, testing, folds, seed, progress)
        pooled = [row for row in scores if row["gold"] == scores[0]["gold"]]
        alone = [row for row in pooled if row["name"] in map(str, trial.runs)]
        for name in trial.recipes:
            own = (row for row in pooled if row["name"] == name)
            warnings += [{"name": name, **warning} for warning in worse_than_a_run(own, alone)]
    if not training:
        needed = "totum, totum-id and stacked need training gold."
        trial.notes.append(
            needed if gold else f"There is no gold, so there are counts and no scores. {needed}"
        )
    groups = sorted({group for run in runs for group in run.annotations.counts})
    previews = [
        {
            "name": name,
            "group": group,
            "spans": found.get(group, 0) if group in groups else sum(found.values()),
        }
        for name, found in counts.items()
        for group in [*groups, ALL_GROUPS]
    ]
    for row in (*scores, *previews):
        row.update(trial.recipes.get(row["name"], {"method": None, "votes": None}))
    signature = signed(layers, stop_words, voters=len(trial.runs), folds=0 if testing else folds, seed=seed)
    return Analysis(
        "compare", signature, {"scores": scores, "counts": previews, "warnings": warnings}, tuple(trial.notes)
    )


def check_held_out(training: Mapping[str, Annotations], testing: Mapping[str, Annotations]) -> None:
    for name, learnt in training.items():
        for other, tested in testing.items():
            corpus, shared = (
                common_corpus([learnt, tested]),
                np.flatnonzero(learnt.covered & tested.covered),
            )
            if len(shared):
                message = (
                    f"The training gold {quoted(name, 200)} and the test gold {quoted(other, 200)} share "
                )
                raise refusal(
                    "gold-overlap", f"{message}{len(shared):,} document(s).", document=corpus.ids[shared[0]]
                )


class _Trial:
    """The methods that suit these voting runs. What cannot be tried ends up in `notes`."""

    def __init__(self, runs: list[Run], stop_words: Collection[str]) -> None:
        self.runs, self._stop_words, self.notes = runs, stop_words, list[str]()
        self._weights, teams = learn_reliabilities(runs, stop_words), len({run.team for run in runs})
        # With many teams, evenly spread thresholds that start with 2 and 3.
        thresholds = np.unique(np.geomspace(1, teams, _MOST_THRESHOLDS).round()).astype(int).tolist()
        self.untrained: dict[str, Method] = {"union": Consensus.union()}
        self.recipes: dict[str, dict[str, Any]] = {"union": {"method": "union", "votes": None}}
        for votes in range(1, teams + 1) if teams <= _MOST_THRESHOLDS else thresholds:
            name = f"{votes} vote{'s' * (votes > 1)}"
            self.untrained[name], self.recipes[name] = (
                Consensus(votes=votes),
                {"method": "consensus", "votes": votes},
            )
        if teams > 1:
            self.untrained[WEIGHTED] = Weighted(_reliabilities=self._weights)
        else:
            self.notes.append("There is only one team, so there is nothing to vote on.")
        self.recipes |= {name: {"method": name, "votes": None} for name in (WEIGHTED, *TRAINED_METHODS)}

    def counts(self, progress: Progress) -> dict[str, Mapping[str, int]]:
        counts = {name: Counter[str]() for name in self.untrained}
        for shard in self.runs[0].annotations.corpus.shards(progress):
            tables = [table.bare() for table in trimmed_tables(shard, self.runs, self._stop_words)]
            for name, method in self.untrained.items():
                counts[name].update(method._apply(shard, self.runs, tables)[0].count_by_group())
        return dict(counts)

    def scores(
        self,
        runs: Sequence[Run],
        training: Mapping[str, Annotations],
        testing: Mapping[str, Annotations],
        folds: int,
        seed: int,
        progress: Progress,
    ) -> Rows:
        covered = np.any([layer.covered for layer in (*training.values(), *testing.values())], axis=0)
        excerpt = Excerpt(runs[0].annotations.corpus, covered)
        runs = [replace(run, annotations=excerpt.of(run.annotations)) for run in runs]
        learnt, build = (
            list(map(excerpt.of, training.values())),
            partial(harmonize, runs, stop_words=self._stop_words),
        )
        layers = {str(run): run.annotations for run in runs}
        layers |= {name: build(method=method).annotations for name, method in self.untrained.items()}

        def silver(name: str, gold: list[Annotations]) -> Annotations:
            model = train(runs, gold, method=name, stop_words=self._stop_words, _reliabilities=self._weights)
            return build(method=model).annotations

        parts = [] if testing else list(_folds(len(excerpt), folds, seed))
        if parts:
            self.notes.append(
                f"There is no test gold, so trained methods are cross-validated in {len(parts)} folds."
            )
        for done, name in enumerate(TRAINED_METHODS if learnt else ()):
            progress(done, len(TRAINED_METHODS))
            try:
                layers[name] = (
                    _out_of_fold(partial(silver, name), learnt, parts) if parts else silver(name, learnt)
                )
            except InputError as error:
                self.notes.append(f"{name} could not be trained. {error.problems[0].message}")
        gold = {name: excerpt.of(layer) for name, layer in (testing or training).items()}
        return scores_on_gold(layers, gold, self._stop_words)


def _folds(documents: int, folds: int, seed: int) -> Iterator[Mask]:
    fold = np.random.default_rng(seed).permutation(documents) % folds
    return (fold == number for number in range(min(folds, documents)))


def _out_of_fold(
    silver: Callable[[list[Annotations]], Annotations], gold: Sequence[Annotations], folds: Sequence[Mask]
) -> Annotations:
    """Each document as harmonised by the model that has not seen its gold."""
    parts = [only_documents(silver([only_documents(layer, ~fold) for layer in gold]), fold) for fold in folds]
    tables = [Spans.stacked(shard).merged() for shard in zip(*(part.tables for part in parts), strict=True)]
    return replace(parts[0], counts=count_spans(tables), tables=tables, covered=np.any(folds, axis=0))
