"""The trained classifiers of the stacked method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from harmonizer.core.arrays import Floats, Ints, ints
from harmonizer.core.spans import Spans
from harmonizer.methods.shared.reliability import Reliabilities
from harmonizer.methods.stacked.features import Cues, Measures
from harmonizer.methods.stacked.trees import Trees


@dataclass(frozen=True, eq=False)
class Regression:
    """A logistic regression. Each array of weights has a column for each group."""

    cues: tuple[str, ...]
    cue_weights: Floats
    measure_weights: Floats

    def as_dict(self) -> dict[str, Any]:
        weights = {"cue_weights": self.cue_weights.tolist(), "measure_weights": self.measure_weights.tolist()}
        return {"cues": list(self.cues), **weights}

    @staticmethod
    def from_dict(stored: Mapping[str, Any], groups: int, measures: int) -> "Regression":
        def weights(key: str, rows: int) -> Floats:
            return np.asarray_chkfinite(stored[key], np.float64).reshape(rows, groups)

        names = tuple(map(str, stored["cues"]))
        return Regression(names, weights("cue_weights", len(names)), weights("measure_weights", measures))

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


class Classifiers(NamedTuple):
    """`groups` are those that had gold."""

    groups: tuple[str, ...]
    reliabilities: Reliabilities
    regression: Regression
    trees: Trees


def group_numbers(spans: Spans, groups: Sequence[str]) -> Ints:
    """Each span's place in `groups`, or -1."""
    return ints(groups.index(name) if name in groups else -1 for name in spans.groups)[spans.group]


def with_groups(rows: Measures, group: Ints, groups: int) -> Measures:
    return np.hstack([rows, group[:, None] == np.arange(groups)], dtype=np.float32)
