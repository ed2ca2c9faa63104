"""Stacking: classifiers, trained on gold, that judge each span that some run proposes."""

from collections.abc import Mapping
from typing import Any

from harmonizer.core.spans import Spans
from harmonizer.methods.shared.method import METHODS, Method, MinConfidence, ShardRuns, Training
from harmonizer.methods.stacked.model import Classifiers
from harmonizer.methods.stacked.training import train_classifiers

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
        return learnt.decide(given, self.min_confidence)

    def dump(self, learnt: Classifiers) -> dict[str, Any]:
        return learnt.as_dict()

    def load(self, stored: Mapping[str, Any], *, runs: int) -> Classifiers:
        return Classifiers.from_dict(stored, runs)
