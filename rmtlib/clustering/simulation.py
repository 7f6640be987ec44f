"""Monte Carlo: the accuracy of clustering on fresh samples, for many affinities at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin, clone

from rmtlib.checks import Seed, count
from rmtlib.clustering.partition import (
    Affinity,
    accuracy,
    check_affinity,
    lay_out,
    partition,
    to_sphere,
)
from rmtlib.estimate import Estimate
from rmtlib.sampling import Source, splitter


def simulate_accuracy(
    source: Source,
    methods: Sequence[Affinity | ClusterMixin],
    n: int,
    *,
    trials: int = 10,
    normalise: bool = False,
    proportions: ArrayLike | None = None,
    rng: Seed = None,
) -> Estimate:
    """The accuracy of each method, with its interval. All of them see the same draws.

    Parameters
    ----------
    source : Mixture or (X, y)
    methods : sequence
        Kernels, :class:`NearestNeighbours`, or scikit-learn clusterers.
    normalise : bool
        Whether to scale each sample to norm √p first.
    """
    if not isinstance(methods, Sequence):
        raise ValueError(f"methods must be a list, got {methods!r}")
    draw, rng, results = splitter(source, proportions), np.random.default_rng(rng), []
    for _ in range(count("trials", trials, 2)):
        [(X, y)] = draw([count("n", n, 2)], rng)
        X = to_sphere(X) if normalise else X
        for method in methods:
            if isinstance(method, ClusterMixin):
                labels = clone(method).fit_predict(X)
            else:
                labels = partition(
                    lay_out(X, check_affinity(method)), method, y.max() + 1, rng
                ).labels
            results.append(accuracy(y, labels))
    return Estimate.from_trials(np.reshape(results, (trials, -1)))
