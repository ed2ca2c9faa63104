"""A trained stacked model: applying it, saving it and loading it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from harmonizer.core.arrays import Floats, Ints, ints
from harmonizer.core.corpus import Shard
from harmonizer.core.intervals import overlapping_within
from harmonizer.core.runs import Run, as_trained
from harmonizer.core.signature import digest_of
from harmonizer.core.spans import Spans
from harmonizer.io.streams import StrPath
from harmonizer.methods.shared import model as model_file
from harmonizer.methods.shared import reliability
from harmonizer.methods.shared.candidates import Candidates, check_min_confidence
from harmonizer.methods.shared.reliability import Reliabilities, Support
from harmonizer.methods.stacked.features import Cues, Measures, cues, measure_count, measures
from harmonizer.methods.stacked.trees import Trees

STACKED = "stacked"
# F is highest when spans are kept from about half of the F that can be reached.
MIN_CONFIDENCE = 0.45


@dataclass(frozen=True, eq=False)
class Regression:
    """A logistic regression. Each array of weights has a column for each group."""

    cues: tuple[str, ...]
    cue_weights: Floats
    measure_weights: Floats

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {cue: row for row, cue in enumerate(self.cues)}

    def log_odds(self, group: Ints, rows: Measures, shown: Sequence[Cues]) -> Floats:
        total, with_unknown = np.zeros(len(rows)), np.pad(self.cue_weights, ((0, 1), (0, 0)))
        for column, weights in zip(rows.T, self.measure_weights, strict=True):
            total += column * weights[group]
        for codes, lists in shown:
            cue = ints(self._rows.get(name, -1) for names in lists for name in names)
            sums = np.zeros((len(lists), with_unknown.shape[1]))
            np.add.at(sums, np.repeat(np.arange(len(lists)), ints(map(len, lists))), with_unknown[cue])
            total += sums[codes, group]
        return total


@dataclass(frozen=True, eq=False, repr=False)
class Stacked:
    """A model from `train` or `Stacked.load`, to pass to `harmonize`.

    `runs` are the (team, run name) pairs that it needs, and `training` records the gold.
    It keeps the spans whose confidence, their estimated chance of being right, is at least `min_confidence`.
    """

    runs: tuple[tuple[str, str], ...]
    training: Mapping[str, Any]
    _groups: tuple[str, ...]
    _reliabilities: Reliabilities
    _regression: Regression
    _trees: Trees
    min_confidence: float = MIN_CONFIDENCE

    @property
    def name(self) -> str:
        return STACKED

    @property
    def settings(self) -> dict[str, Any]:
        model = digest_of(self._as_dict())
        return {"model": model, "training": self.training, "min_confidence": self.min_confidence}

    def with_min_confidence(self, min_confidence: float) -> "Stacked":
        """The same model, keeping more spans or fewer. `save` does not store this."""
        check_min_confidence(min_confidence)
        return replace(self, min_confidence=min_confidence)

    def save(self, path: StrPath) -> None:
        """Write the model as JSON, whole or not at all."""
        model_file.save(self._as_dict(), path)

    @staticmethod
    def load(path: StrPath) -> "Stacked":
        """Raises `InputError` if the file is not a whole stacked model."""
        return model_file.load(path, {STACKED: Stacked._from_dict})

    def _as_dict(self) -> dict[str, Any]:
        return {
            "format": model_file.FORMAT,
            "method": STACKED,
            "runs": self.runs,
            "training": self.training,
            "groups": self._groups,
            "weights": reliability.as_json(self._reliabilities),
            "cues": self._regression.cues,
            "cue_weights": self._regression.cue_weights.tolist(),
            "measure_weights": self._regression.measure_weights.tolist(),
            "trees": self._trees.as_dict(),
        }

    @staticmethod
    def _from_dict(stored: dict[str, Any]) -> "Stacked":
        runs = tuple((str(team), str(name)) for team, name in stored["runs"])
        groups, names = (tuple(map(str, stored[key])) for key in ("groups", "cues"))
        if not groups:
            raise ValueError("no groups")

        def weights(key: str, rows: int) -> Floats:
            return np.asarray_chkfinite(stored[key], np.float64).reshape(rows, len(groups))

        columns = measure_count(len(runs))
        return Stacked(
            runs,
            dict(stored["training"]),
            groups,
            reliability.from_json(stored["weights"], len(runs)),
            Regression(names, weights("cue_weights", len(names)), weights("measure_weights", columns)),
            Trees.from_dict(stored["trees"], columns + len(groups)),
        )

    def _arrange(self, runs: Sequence[Run]) -> list[Run]:
        return as_trained(self.runs, runs)

    def _fitted(self, runs: Sequence[Run], stop_words: Collection[str]) -> "Stacked":
        return self

    def _apply(
        self, shard: Shard, runs: Sequence[Run], tables: Sequence[Spans]
    ) -> tuple[Spans, Counter[str]]:
        candidates = Candidates(shard, runs, tables)
        support, group = (
            Support(candidates, self._reliabilities),
            group_numbers(candidates.spans, self._groups),
        )
        rows = measures(candidates, support)
        linear = self._regression.log_odds(group, rows, list(cues(candidates)))
        boosted = self._trees.log_odds(with_groups(rows, group, len(self._groups)))
        chance = (_logistic(linear) + _logistic(boosted)) / 2
        # A group without gold falls back on the weighted vote.
        confidence = np.where(group >= 0, chance, support.confidence)
        unknown = {
            f"{name} spans, a group that the model has never seen": count
            for name, count in candidates.spans.count_by_group().items()
            if name not in self._reliabilities
        }
        conflicts = overlapping_within(candidates.spans.intervals)
        spans = candidates.best(confidence, self.min_confidence, conflicts)
        return spans.in_groups(self._reliabilities), Counter(unknown)


def group_numbers(spans: Spans, groups: Sequence[str]) -> Ints:
    """Each span's place in `groups`, or -1."""
    return ints(groups.index(name) if name in groups else -1 for name in spans.groups)[spans.group]


def with_groups(rows: Measures, group: Ints, groups: int) -> Measures:
    return np.hstack([rows, group[:, None] == np.arange(groups)], dtype=np.float32)


def _logistic(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)
