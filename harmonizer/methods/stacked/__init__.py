"""Stacking: classifiers, trained on gold, that judge each span that some run proposes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from harmonizer.core.spans import Spans
from harmonizer.methods.shared.method import METHODS, Method, MinConfidence, ShardRuns, Training
from harmonizer.methods.shared.model import Model
from harmonizer.methods.stacked.model import Classifiers
from harmonizer.methods.stacked.training import train_classifiers

# With calibrated chances, the threshold that gives the best F is half of that F, which is about 0.9 here.
MIN_CONFIDENCE = 0.45


@dataclass(frozen=True, eq=False, repr=False)
class Stacked(Model):
    """A trained stacked model. It keeps spans whose chance of being right is at least `min_confidence`."""

    min_confidence: float = field(default=MIN_CONFIDENCE, init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "min_confidence", self.method.settings["min_confidence"])

    def with_min_confidence(self, min_confidence: float) -> "Stacked":
        """The same model, keeping more spans or fewer. `save` does not store this."""
        return self.with_options(min_confidence=min_confidence)


@METHODS.register("stacked")
class StackedMethod(Method[Classifiers]):
    """Learns from the training gold which of the runs' spans are right."""

    label = "Stacked"
    position = 60
    needs_gold = True
    model_class = Stacked

    min_confidence: MinConfidence = MIN_CONFIDENCE

    def prepare(self, training: Training) -> Classifiers:
        return train_classifiers(training)

    def decide(self, learnt: Classifiers, given: ShardRuns) -> Spans:
        return learnt.decide(given, self.min_confidence)

    def dump(self, learnt: Classifiers) -> dict[str, Any]:
        return learnt.as_dict()

    def load(self, stored: Mapping[str, Any], *, runs: int) -> Classifiers:
        return Classifiers.from_dict(stored, runs)
