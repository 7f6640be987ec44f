"""The test error at any training size and γ, from one eigendecomposition of a labelled pool."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq

from rmtlib.checks import Array, finite, labelled, require_memory
from rmtlib.estimate import Estimate
from rmtlib.gram import Samples
from rmtlib.kernels import Kernel, check_kernel
from rmtlib.lssvm.law import SIGNS, best_threshold, check_threshold, tails
from rmtlib.lssvm.leave_one_out import LeaveOneOut

SMALLEST = 8  # The least training size.
REACH = 2  # The greatest, as a multiple of the pool's.


def equivalent_ridge(values: Array, n: float, gamma: float) -> float:
    """The ridge μ at which the pool of N behaves as n of its samples do at the ridge n/γ.

    It solves μ (n - d) = (n/γ) (N - d), where d = 1 + Σ λ/(λ + μ) counts degrees of freedom.
    """
    size, top = len(values) + 1, abs(values).max() or 1.0

    def balance(log_mu: float) -> float:
        mu = np.exp(log_mu)
        d = 1 + (values / (values + mu)).sum()
        return mu * (n - d) - n / gamma * (size - d)

    low = np.log(max(-2 * values.min(), 1e-12 * top))
    if balance(low) > 0:
        raise ValueError(
            f"gamma={gamma:g} is too large to predict with this kernel at n={n:g}: "
            "the ridge is lost beside the kernel matrix's negative or zero eigenvalues"
        )
    return np.exp(brentq(balance, low, np.log(4 * size * (1 / gamma + top)), xtol=1e-6))


def _pool_variances(held_out: LeaveOneOut, y: Array, ridges: Array) -> Array:
    """The jackknife variances at each ridge.

    Every ridge costs N³, so many are interpolated from a few, a factor of 4 or less apart.
    """
    nodes, where = np.unique(ridges, return_inverse=True)
    needed = 3 + int(np.log(nodes[-1] / nodes[0]) / np.log(4))
    if needed >= len(nodes):
        return np.array([held_out.jackknife(mu, y) for mu in nodes])[where]
    nodes = np.geomspace(nodes[0], nodes[-1], needed)
    logs = np.log([held_out.jackknife(mu, y) for mu in nodes])
    return np.exp(CubicSpline(np.log(nodes), logs)(np.log(ridges)))


def _score_laws(held_out: LeaveOneOut, y: Array, n: Array, gamma: Array) -> tuple[Array, Array]:
    """The mean and standard deviation of each sample's score, over training sets of size n ≤ N."""
    N, values = held_out.n, held_out.values
    mu = np.array([equivalent_ridge(values, *point) for point in zip(n, gamma, strict=True)])
    centres, residuals, diagonal = held_out.scores(mu, y)
    # A sample's kernel with itself enters the bias b with weight 1/n, not 1/N. This is the
    # difference to first order in γ; the factor N/(γ μ) fades it out where that order fails.
    bias = (N / n - 1) * N / (gamma * mu) * mu**2 * (diagonal**2 * residuals).mean(axis=1)
    # Noise in the fit raises the residuals, which raise the noise: n - d₂ in place of n.
    shares = values / (values + mu[:, None])
    d, squares = 1 + shares.sum(axis=1), 1 + (shares**2).sum(axis=1)
    d2 = (squares - d**2 / N) / (1 - 2 * d / N + squares / N)
    inflation = (N - n) / np.maximum(n - d2, 1e-9)
    return centres + bias[:, None], np.sqrt(inflation[:, None] * _pool_variances(held_out, y, mu))


def learning_curve(
    X: ArrayLike,
    y: ArrayLike,
    kernel: Kernel,
    n: ArrayLike,
    gamma: ArrayLike = 1.0,
    threshold: float | str = "prior",
) -> Estimate:
    """:func:`predict_error`, with the 95% margin that comes from the pool's finite size."""
    X, codes = labelled(X, y, 2)
    check_kernel(kernel)
    check_threshold(threshold)
    sizes, gammas = finite("n", n), finite("gamma", gamma)
    if gammas.min() <= 0:
        raise ValueError(f"gamma must be positive, got {gammas.min():g}")
    if sizes.min() < SMALLEST or sizes.max() > REACH * len(X):
        raise ValueError(
            f"a pool of {len(X)} samples predicts n from {SMALLEST} to {REACH * len(X)}, "
            f"not n={sizes.min() if sizes.min() < SMALLEST else sizes.max():g}"
        )
    try:
        sizes, gammas = np.broadcast_arrays(sizes, gammas)
    except ValueError:
        raise ValueError("n and gamma must broadcast: for a grid, pass n as a column") from None
    require_memory(f"a grid of {sizes.size:,} points", 200 * sizes.size * len(X))
    held_out, targets, N = LeaveOneOut(Samples(X), kernel), SIGNS[codes], len(X)

    # Past the pool, the curve goes on as the power law that joins n = N/4 to n = N.
    beyond = sizes.ravel() > N
    at = np.r_[np.minimum(sizes.ravel(), N), np.full(beyond.sum(), N / 4)]
    centres, deviations = _score_laws(
        held_out, targets, at, np.r_[gammas.flat, gammas.ravel()[beyond]]
    )
    if threshold == "auto":
        pairs = zip(centres, deviations, strict=True)
        level = np.array([[best_threshold(*pair, targets, np.ones(N))] for pair in pairs])
    else:
        level = np.array(targets.mean() if threshold == "prior" else threshold)
    errors, margins = Estimate.from_trials(tails(centres, deviations, targets, level).T)
    errors, quarter, margins = errors[: sizes.size], errors[sizes.size :], margins[: sizes.size]
    decay = np.minimum(errors[beyond] / np.maximum(quarter, 1e-300), 1)
    errors[beyond] *= decay ** (np.log(sizes.ravel()[beyond] / N) / np.log(4))
    return Estimate(errors.reshape(sizes.shape)[()], margins.reshape(sizes.shape)[()])


def predict_error(
    X: ArrayLike,
    y: ArrayLike,
    kernel: Kernel,
    n: ArrayLike,
    gamma: ArrayLike = 1.0,
    threshold: float | str = "prior",
) -> Any:
    """The LS-SVM's expected test error when it is trained on n samples like the pool's.

    Nothing is refitted, and the data need not be Gaussian. Training and test sets have the
    pool's class proportions.

    Parameters
    ----------
    X, y : arrays of shapes (N, p) and (N,)
        The pool, of two classes. Time grows as N³, and memory is 40 N² bytes.
    kernel : Kernel
    n, gamma : numbers or arrays
        They broadcast together: for a grid, pass ``n`` as a column. Sizes from 8 to N are
        predicted, those up to 2N are extrapolated, and others are refused.
    threshold : float, "prior" or "auto"
        ``"auto"`` is the best threshold for each (n, γ). A classifier that has to estimate it
        from few samples does a little worse.
    """
    return learning_curve(X, y, kernel, n, gamma, threshold).mean
