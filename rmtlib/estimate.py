"""Summaries of experiments: averages with intervals, rates of growth, norms."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import eigsh
from scipy.special import stdtrit
from sklearn.metrics import roc_curve

from rmtlib.checks import finite


class Estimate(NamedTuple):
    """A value with the half-width of its 95% confidence interval. Both may be arrays."""

    mean: Any
    margin: Any

    @classmethod
    def from_trials(cls, values: ArrayLike) -> "Estimate":
        """Average independent trials, which run along the first axis (Student's interval)."""
        trials = np.atleast_1d(finite("values", values))
        if (m := len(trials)) < 2:
            raise ValueError("a confidence interval needs trials of at least 2")
        margin = stdtrit(m - 1, 0.975) * trials.std(axis=0, ddof=1) / m**0.5
        return cls(trials.mean(axis=0), margin)


def slope(x: ArrayLike, y: ArrayLike) -> float:
    """The exponent s of the power law y ∝ xˢ, by least squares on the logarithms."""
    return float(np.polyfit(np.log(finite("x", x, 1)), np.log(finite("y", y, 1)), 1)[0])


def operator_norm(A: ArrayLike) -> float:
    """The largest magnitude among a symmetric matrix's eigenvalues."""
    A = finite("A", A, 2)
    if len(A) < 64 or not A.any():
        return float(np.linalg.norm(A, 2))
    start = np.random.default_rng(0).standard_normal(len(A))
    return float(abs(eigsh(A, 1, v0=start, tol=1e-4, return_eigenvectors=False)[0]))


def least_error(scores: ArrayLike, positive: ArrayLike) -> float:
    """The error rate at the threshold that is best in hindsight."""
    positive = np.asarray(positive, dtype=bool)
    false_alarms, hits, _ = roc_curve(positive, scores)
    return float(np.min(positive.mean() * (1 - hits) + (1 - positive.mean()) * false_alarms))
