"""A logistic regression that corrects an earlier opinion, which scikit-learn's cannot start from."""

from typing import Any

import numpy as np

from harmonizer.core.arrays import Floats, Mask


def logistic(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def fit_logistic(design: Any, is_true: Mask, offset: Floats) -> Floats:
    """The likeliest weights to add to the `offset`, if each has a standard normal prior.

    `design` is a dense or a sparse matrix. Scaling a column up lets its weight move further.
    """
    from scipy.optimize import minimize  # Only here, because it slows the start of every command.

    def loss(weights: Floats) -> tuple[float, Floats]:
        log_odds = offset + design @ weights
        value = (np.logaddexp(0, log_odds) - is_true * log_odds).sum() + weights @ weights / 2
        return float(value), design.T @ (logistic(log_odds) - is_true) + weights

    return np.asarray(minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B").x)
