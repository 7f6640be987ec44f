"""Monte Carlo averages with their confidence intervals."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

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
