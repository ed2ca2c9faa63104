"""Gradient-boosted trees as plain arrays, so that they can be saved as JSON and applied with NumPy.

scikit-learn itself saves only pickles, which are unsafe to load from others and tied to its version.
With another library's format this reader would still have to stay, because a stored release must rebuild to
the same bytes from the model file that it has.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from harmonizer.core.arrays import Floats, Ints, Mask
from harmonizer.methods.stacked.features import Measures

DEPTH = 5
_SPLITS = 2**DEPTH - 1


@dataclass(frozen=True, eq=False)
class Trees:
    """A row for each complete tree. Split n leads to 2n + 1, or above its threshold to 2n + 2."""

    column: Ints
    threshold: Floats
    leaf: Floats

    def log_odds(self, rows: Measures) -> Floats:
        values = np.ascontiguousarray(rows).ravel()
        total, origins = np.zeros(len(rows)), np.arange(len(rows)) * rows.shape[1]
        for column, threshold, leaf in zip(self.column, self.threshold, self.leaf, strict=True):
            node = np.zeros(len(rows), np.int64)
            for _ in range(DEPTH):
                node = 2 * node + 1 + (values.take(origins + column.take(node)) > threshold.take(node))
            total += leaf.take(node - _SPLITS)
        return total

    @staticmethod
    def of(booster: Any) -> "Trees":
        """From scikit-learn's `GradientBoostingClassifier`, fitted with `init="zero"`."""
        size = len(booster.estimators_)
        trees = Trees(
            np.zeros((size, _SPLITS), np.int64), np.zeros((size, _SPLITS)), np.zeros((size, _SPLITS + 1))
        )
        for row, tree in enumerate(estimator.tree_ for estimator in booster.estimators_[:, 0]):
            nodes = [0]
            for place in range(_SPLITS):
                node = nodes[place]
                if tree.children_left[node] == tree.children_right[node]:
                    # Every tree is stored at full depth, so a leaf above the last level is copied to both
                    # children.
                    nodes += [node, node]
                else:
                    trees.column[row, place] = tree.feature[node]
                    trees.threshold[row, place] = tree.threshold[node]
                    nodes += [tree.children_left[node], tree.children_right[node]]
            trees.leaf[row] = booster.learning_rate * tree.value[nodes[_SPLITS:], 0, 0]
        return trees

    def as_dict(self) -> dict[str, Any]:
        return {name: array.tolist() for name, array in vars(self).items()}

    @staticmethod
    def from_dict(stored: dict[str, Any], columns: int) -> "Trees":
        column = np.array(stored["column"], np.int64).reshape(-1, _SPLITS)
        if ((column < 0) | (column >= columns)).any():
            raise ValueError("a split on a column that does not exist")
        threshold, leaf = (np.asarray_chkfinite(stored[name], np.float64) for name in ("threshold", "leaf"))
        return Trees(column, threshold.reshape(column.shape), leaf.reshape(len(column), _SPLITS + 1))


def fit_booster(rows: Measures, is_gold: Mask) -> Any:
    from sklearn.ensemble import GradientBoostingClassifier  # Only here, because it takes a second to load.

    return GradientBoostingClassifier(
        init="zero",
        n_estimators=150,
        learning_rate=0.05,
        max_depth=DEPTH,
        max_leaf_nodes=12,
        min_samples_leaf=30,
        max_features=0.3,
        random_state=0,
    ).fit(rows, is_gold)
