"""A vote in which each run counts for as much as its agreement with the other teams earns it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from harmonizer.core.corpus import Shard
from harmonizer.core.problems import refusal
from harmonizer.core.runs import Run
from harmonizer.core.spans import Spans
from harmonizer.methods.shared.candidates import Candidates, check_min_confidence
from harmonizer.methods.shared.reliability import (
    MAJORITY,
    Reliabilities,
    Support,
    as_json,
    from_json,
    learn_reliabilities,
)

WEIGHTED = "weighted"
# Spans of different groups may overlap only from this confidence.
_SURE = 0.75


@dataclass(frozen=True, kw_only=True)
class Weighted:
    """Keep the spans whose confidence, their share of the weighted vote, is at least `min_confidence`.

    It needs no gold. The weights that it learns are in the manifest, in the order of the runs there.
    """

    min_confidence: float = MAJORITY
    _reliabilities: Reliabilities | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        check_min_confidence(self.min_confidence)

    @property
    def name(self) -> str:
        return WEIGHTED

    @property
    def settings(self) -> dict[str, Any]:
        learnt = {} if self._reliabilities is None else {"weights": as_json(self._reliabilities)}
        return {"min_confidence": self.min_confidence, **learnt}

    @staticmethod
    def _from_settings(settings: Mapping[str, Any], runs: int) -> "Weighted":
        learnt = from_json(settings["weights"], runs) if "weights" in settings else None
        return Weighted(min_confidence=settings["min_confidence"], _reliabilities=learnt)

    def _arrange(self, runs: Sequence[Run]) -> list[Run]:
        if len({run.team for run in runs}) < 2:
            raise refusal(
                "too-few-teams", "Weights are learnt from agreement, which takes two teams or more."
            )
        return list(runs)

    def _fitted(self, runs: Sequence[Run], stop_words: Collection[str]) -> "Weighted":
        if self._reliabilities is not None:
            return self
        return replace(self, _reliabilities=learn_reliabilities(runs, stop_words))

    def _apply(
        self, shard: Shard, runs: Sequence[Run], tables: Sequence[Spans]
    ) -> tuple[Spans, Counter[str]]:
        candidates = Candidates(shard, runs, tables)
        confidence = Support(candidates, self._reliabilities or {}).confidence
        one, other = candidates.overlaps_in_any_group
        spans = candidates.spans
        # Groups may nest, as a species does in a gene's name, but one string is one kind of thing.
        same_place = (spans.start[one] == spans.start[other]) & (spans.end[one] == spans.end[other])
        is_both = (candidates.proposed[one] & candidates.proposed[other]).any(axis=1)
        is_doubtful = np.minimum(confidence[one], confidence[other]) < _SURE
        conflict = (spans.group[one] == spans.group[other]) | (same_place & ~is_both) | is_doubtful
        return candidates.best(confidence, self.min_confidence, (one[conflict], other[conflict])), Counter()
