"""What the papers' theory makes of a data set of unknown origin."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.extmath import randomized_svd

from rmtlib.checks import Seed, finite, labelled
from rmtlib.gram import gram_matrix
from rmtlib.kernels import AlphaBetaKernel, Identity
from rmtlib.mixture import Separation


class Regime(NamedTuple):
    """How near data is to the papers' regime, where the last three are close to 0.

    Attributes
    ----------
    ratio : float
        p/n.
    distance_spread : float
        The standard deviation of the squared distances, over their mean.
    norm_spread : float
        The same for the squared norms of the centred samples.
    top_share : float
        The share of the variance that lies along the first principal axis.
    """

    ratio: float
    distance_spread: float
    norm_spread: float
    top_share: float


def regime(X: ArrayLike) -> Regime:
    """Measure the concentration that both papers assume."""
    X = finite("X", X, 2)
    if (X[0] == X).all():
        raise ValueError("all rows of X are equal")
    centred, some = X - X.mean(axis=0), X[:: 1 + len(X) // 1000]
    t = gram_matrix(some, Identity("distance"))[np.triu_indices(len(some), 1)]
    norms, top = np.vecdot(centred, centred), randomized_svd(centred, 1, random_state=0)[1][0]
    distances, sizes = (float(values.std() / (values.mean() or 1)) for values in (t, norms))
    return Regime(X.shape[1] / len(X), distances, sizes, float(top**2 / norms.sum()))


def estimate_separation(X: ArrayLike, y: ArrayLike, rng: Seed = None) -> tuple[Separation, float]:
    """Unbiased estimates of two classes' separation, and of tr (C°)²/p.

    Squaring an empirical difference adds its noise, which swamps the signal when p is near n.
    So each square is the product of the differences in two halves of the data, averaged over
    eight random splits. An estimate can be negative.
    """
    (X, y), rng = labelled(X, y, 2), np.random.default_rng(rng)
    if np.bincount(y).min() < 4:
        raise ValueError("estimating the separation takes at least 4 samples of each class")
    groups, shares, squares = [X[y == 0], X[y == 1]], np.bincount(y) / len(y), []
    for _ in range(8):
        halves = list(zip(*(np.array_split(rng.permutation(g), 2) for g in groups), strict=True))
        shifts = [second.mean(axis=0) - first.mean(axis=0) for first, second in halves]
        left, right = ([(g - g.mean(axis=0)) / (len(g) - 1) ** 0.5 for g in h] for h in halves)
        t = np.array([[np.sum((A @ B.T) ** 2) for B in right] for A in left])
        squares.append([shifts[0] @ shifts[1], 2 * np.trace(t) - t.sum(), shares @ t @ shares])
    means, covariances, pooled = np.mean(squares, axis=0).tolist()
    first, second = (float(group.var(axis=0, ddof=1).sum()) for group in groups)
    return Separation(means, second - first, covariances), pooled / X.shape[1]


def matched_kernel(gap: Separation, omega: float, p: int) -> AlphaBetaKernel:
    r"""The α-β kernel of best signal-to-noise ratio, where ``omega`` is tr (C°)²/p.

    The LS-SVM's signal is :math:`\alpha \sqrt{p}\,\|\Delta\mu\|^2 + \beta \operatorname{tr}
    \Delta C^2`, and the variance of its training noise is proportional to
    :math:`\alpha^2 \omega + 2 \beta^2 \omega^2`. Their ratio is best at
    :math:`\alpha/\beta = 2 \omega \sqrt{p}\,\|\Delta\mu\|^2 / \operatorname{tr} \Delta C^2`.
    """
    alpha, beta = max(2 * omega * p**0.5 * gap.mean_gap, 0), max(gap.covariance_gap, 0)
    size = max(alpha, beta)
    return AlphaBetaKernel(alpha / size, beta / size) if size else AlphaBetaKernel(1.0, 1.0)
