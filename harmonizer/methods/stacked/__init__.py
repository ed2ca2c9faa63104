"""Stacking: classifiers, trained on gold, that judge each span that some run proposes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from harmonizer.core.intervals import overlapping_within
from harmonizer.core.spans import Spans
from harmonizer.methods.shared.candidates import Candidates
from harmonizer.methods.shared.logistic import logistic
from harmonizer.methods.shared.method import METHODS, Method, MinConfidence, ShardRuns, Training
from harmonizer.methods.shared.reliability import Support, as_json, from_json
from harmonizer.methods.stacked.features import cues, measure_count, measures
from harmonizer.methods.stacked.model import Classifiers, Regression, group_numbers, with_groups
from harmonizer.methods.stacked.training import train_classifiers
from harmonizer.methods.stacked.trees import Trees

# With calibrated chances, the threshold that gives the best F is half of that F, which is about 0.9 here.
MIN_CONFIDENCE = 0.45


@METHODS.register("stacked")
class Stacked(Method[Classifiers]):
    """Learns from the training gold which of the runs' spans are right."""

    label = "Stacked"
    position = 60
    needs_gold = True

    min_confidence: MinConfidence = MIN_CONFIDENCE

    def prepare(self, training: Training) -> Classifiers:
        return train_classifiers(training)

    def decide(self, learnt: Classifiers, given: ShardRuns) -> Spans:
        candidates = Candidates(given.shard, given.runs, given.tables)
        support = Support(candidates, learnt.reliabilities)
        group, rows = group_numbers(candidates.spans, learnt.groups), measures(candidates, support)
        linear = learnt.regression.log_odds(group, rows, list(cues(candidates, support)))
        boosted = learnt.trees.log_odds(with_groups(rows, group, len(learnt.groups)))
        chance = (logistic(linear) + logistic(boosted)) / 2
        # A group without gold falls back on the weighted vote.
        confidence = np.where(group >= 0, chance, support.confidence)
        for name, count in candidates.spans.count_by_group().items():
            if name not in learnt.reliabilities:
                given.losses[f"{name} spans, a group that the model has never seen"] += count
        conflicts = overlapping_within(candidates.spans.intervals)
        return candidates.best(confidence, self.min_confidence, conflicts).in_groups(learnt.reliabilities)

    def dump(self, learnt: Classifiers) -> dict[str, Any]:
        return {
            "groups": learnt.groups,
            "weights": as_json(learnt.reliabilities),
            **learnt.regression.as_dict(),
            "trees": learnt.trees.as_dict(),
        }

    def load(self, stored: Mapping[str, Any], *, runs: int) -> Classifiers:
        groups, columns = tuple(map(str, stored["groups"])), measure_count(runs)
        if not groups:
            raise ValueError("no groups")
        return Classifiers(
            groups,
            from_json(stored["weights"], runs),
            Regression.from_dict(stored, len(groups), columns),
            Trees.from_dict(stored["trees"], columns + len(groups)),
        )
