"""The law of the decision function in each class, and the error rates that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr
from scipy.stats import kstest

from rmtlib.checks import Array, finite, number

SIGNS = np.array([-1.0, 1.0])  # The targets y of the two classes.


def check_threshold(threshold: float | str) -> None:
    """Refuse anything but a number, "prior" or "auto"."""
    if not isinstance(threshold, str):
        number("threshold", threshold)
    elif threshold not in ("prior", "auto"):
        raise ValueError(f'threshold must be a number, "prior" or "auto", got {threshold!r}')


def tails(centres: Array, deviations: Array, signs: Array, threshold: ArrayLike) -> Array:
    """The chance that each Gaussian score falls on the wrong side of the threshold."""
    return ndtr(signs * (threshold - centres) / np.maximum(deviations, 1e-150))


def best_threshold(
    centres: Array, deviations: Array, signs: Array, weights: Array, rounds: int = 2
) -> float:
    """The threshold that minimises a weighted sum of tails, on grids that zoom in 12 times each."""
    low, high = (centres - 6 * deviations).min(), (centres + 6 * deviations).max()
    # Start among the centres, and halfway between the classes, which may be far apart.
    middle = (np.median(centres[signs < 0]) + np.median(centres[signs > 0])) / 2
    grid = np.sort([*np.linspace(low, high, 12), middle, *np.quantile(centres, _LEVELS)])
    for _ in range(rounds):
        errors = tails(centres, deviations, signs, grid[:, None]) @ weights
        ties = np.flatnonzero(errors == errors.min())
        best = grid[ties[len(ties) // 2]]
        below, above = grid[grid < best].max(initial=low), grid[grid > best].min(initial=high)
        grid = np.r_[np.linspace(below, best, 13), np.linspace(best, above, 13)[1:]]
    return float(best)


_LEVELS = np.linspace(0.04, 0.96, 12)


@dataclass(frozen=True)
class ScoreLaw:
    """The law of g(x) in each of two classes: a Gaussian, or a mixture of m Gaussians.

    Attributes
    ----------
    centres : array of shape (2, m)
        The means of the components. In Theorem 1, m is 1.
    spreads : array of shape (2, m)
        Their variances.
    weights : array of shape (m,)
    proportions : array of shape (2,)
    terms : dict
        The terms that the moments are made of, by name.
    """

    centres: Array
    spreads: Array
    weights: Array
    proportions: Array
    terms: dict[str, Any]

    @property
    def means(self) -> Array:
        """The mean of g(x) in each class."""
        return self.centres @ self.weights

    @property
    def variances(self) -> Array:
        """The variance of g(x) in each class."""
        return (self.spreads + (self.centres - self.means[:, None]) ** 2) @ self.weights

    def density(self, g: ArrayLike) -> Array:
        """The density in each class, of shape (2, len(g))."""
        if not self.spreads.all():
            raise ValueError("the law has zero variance, and so no density")
        gaps, spreads = finite("g", g).reshape(-1, 1) - self.centres[:, None], self.spreads[:, None]
        return np.exp(-(gaps**2) / (2 * spreads)) / np.sqrt(2 * np.pi * spreads) @ self.weights

    def distance(self, scores: Sequence[Array]) -> float:
        """The Kolmogorov distance to each class's simulated scores: the larger of the two."""

        def cdf(g: Array, a: int) -> Array:
            return (
                tails(self.centres[a], self.spreads[a] ** 0.5, SIGNS[1], g[:, None]) @ self.weights
            )

        return max(float(kstest(scores[a], partial(cdf, a=a)).statistic) for a in (0, 1))

    def class_errors(self, threshold: float | str = "prior") -> Array:
        """Corollary 1: the error rates (8a) and (8b) of the two classes.

        ``threshold`` is a number, ``"prior"`` (Remark 1's c₂ - c₁) or ``"auto"`` (the best).
        """
        check_threshold(threshold)
        if isinstance(threshold, str):
            threshold = SIGNS @ self.proportions if threshold == "prior" else self.best_threshold()
        return tails(self.centres, self.spreads**0.5, SIGNS[:, None], threshold) @ self.weights

    def error(self, threshold: float | str = "prior") -> float:
        """The error rate of Corollary 1, weighted by the class proportions."""
        return float(self.proportions @ self.class_errors(threshold))

    def best_threshold(self) -> float:
        """The threshold of least error."""
        signs = np.repeat(SIGNS, len(self.weights))
        weights = np.outer(self.proportions, self.weights).ravel()
        return best_threshold(self.centres.ravel(), self.spreads.ravel() ** 0.5, signs, weights, 7)
