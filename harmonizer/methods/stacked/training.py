"""Training the stacked model with scikit-learn: a logistic regression, and boosted trees."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from harmonizer.core.annotations import covered_by_any
from harmonizer.core.arrays import Ints, Mask, expand_ranges, ints
from harmonizer.core.problems import refusal
from harmonizer.core.spans import Spans
from harmonizer.methods.shared.candidates import Candidates
from harmonizer.methods.shared.method import Training
from harmonizer.methods.shared.reliability import Support
from harmonizer.methods.stacked.features import Measures, cues, measures
from harmonizer.methods.stacked.model import Classifiers, Regression, group_numbers, with_groups
from harmonizer.methods.stacked.trees import Trees, fit_booster

# Chosen by cross-validation on the training gold of both rounds in docs/results.md.
_INVERSE_PENALTY = 0.15
# A larger scale is a weaker penalty.
_MEASURE_SCALE = 2.0
_CUE_SCALES = {"text": 2.0, "word": 1.5}
_DIGITS = 5


@dataclass
class _Examples:
    """The candidates in gold documents. `shown` lists (example, cue) pairs; `cues` numbers the cues."""

    groups: Sequence[str]
    rows: list[Measures] = field(default_factory=list)
    group: list[Ints] = field(default_factory=list)
    is_gold: list[Mask] = field(default_factory=list)
    shown: list[Ints] = field(default_factory=list)
    cues: dict[str, int] = field(default_factory=dict)

    def add(self, candidates: Candidates, support: Support, judged: Mask, truth: Spans) -> None:
        first = sum(map(len, self.rows))
        self.rows.append(measures(candidates, support)[judged])
        self.group.append(group_numbers(candidates.spans, self.groups)[judged])
        self.is_gold.append(candidates.spans.is_among(truth)[judged])
        for codes, lists in cues(candidates, support):
            cue = ints(self.cues.setdefault(name, len(self.cues)) for names in lists for name in names)
            edges = np.cumsum([0, *map(len, lists)])
            example, link = expand_ranges(edges[codes[judged]], edges[codes[judged] + 1])
            self.shown.append(np.array([first + example, cue[link]]))


def train_classifiers(training: Training) -> Classifiers:
    progress = training.progress
    progress(0, 3)
    reliabilities = training.reliabilities()
    groups = tuple(group for group in training.groups if group in reliabilities)
    examples = _Examples(groups)
    for given in training.shards(covered_by_any(training.gold)):
        candidates = Candidates(given.shard, given.runs, given.tables)
        support, judged = Support(candidates, reliabilities), training.is_judged(candidates.spans)
        examples.add(candidates, support, judged, training.gold_spans(given.shard))
    rows, group = np.concatenate(examples.rows), np.concatenate(examples.group)
    is_gold = np.concatenate(examples.is_gold)
    if is_gold.all() or not is_gold.any():
        message = f"Of the {len(is_gold):,} spans that the runs propose in the gold's documents, "
        raise refusal(
            "too-little-gold", f"{message}{is_gold.sum():,} are right: it takes right and wrong ones."
        )
    progress(1, 3)
    regression = _regression(examples, rows, group, is_gold)
    progress(2, 3)
    trees = Trees.of(fit_booster(with_groups(rows, group, len(groups)), is_gold))
    progress(3, 3)
    training.facts["examples"] = len(rows)
    return Classifiers(groups, reliabilities, regression, trees)


def _regression(examples: _Examples, rows: Measures, group: Ints, is_gold: Mask) -> Regression:
    """Each weight is the sum of one that all groups share and one of the group's own."""
    # Only here, because they take a second to load.
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression

    # Sorted, so that the model does not depend on which shard showed a cue first.
    example, cue = np.concatenate(examples.shown, axis=1)
    every_name = list(examples.cues)
    names = sorted(every_name[number] for number in np.unique(cue).tolist())
    column = np.zeros(len(every_name), np.int32)
    column[ints(map(examples.cues.__getitem__, names))] = np.arange(len(names))
    shown = sparse.csr_matrix((np.ones(len(cue)), (example, column[cue])), shape=(len(rows), len(names)))
    scales = np.array(
        [*[_MEASURE_SCALE] * rows.shape[1], *(_CUE_SCALES.get(n.split(":")[0], 1) for n in names)]
    )
    shared = sparse.hstack([sparse.csr_matrix(rows), shown]) @ sparse.diags(scales)
    by_group = [
        sparse.diags((group == number).astype(float)) @ shared for number in range(len(examples.groups))
    ]
    design = sparse.hstack([shared, *by_group], format="csr").sorted_indices()
    # Weighting every example is the same as setting the penalty, whose option scikit-learn 1.10 renames.
    fitted = LogisticRegression(solver="newton-cg", tol=1e-8, fit_intercept=False).fit(
        design, is_gold, sample_weight=np.full(len(is_gold), _INVERSE_PENALTY)
    )
    coefficients = fitted.coef_.reshape(len(by_group) + 1, -1)
    weights = ((coefficients[0] + coefficients[1:]) * scales).T.round(_DIGITS)
    return Regression(tuple(names), weights[rows.shape[1] :], weights[: rows.shape[1]])
