"""Monte Carlo: train on fresh samples, test on others, for many kernels and γ at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rmtlib.checks import Array, Seed, count, finite, number
from rmtlib.estimate import Estimate
from rmtlib.gram import Samples
from rmtlib.kernels import Identity, Kernel, Quadratic, check_kernel
from rmtlib.lssvm.law import SIGNS
from rmtlib.lssvm.solver import centre, conjugate_gradients, solve
from rmtlib.sampling import Source, splitter


@dataclass(frozen=True)
class Simulation:
    """The scores g(x) of every test point in every trial.

    Attributes
    ----------
    scores : array of shape (trials, [kernels,] [gammas,] n_test)
    labels : array of shape (n_test,)
        The class of each test point, 0 or 1.
    prior : float
        c₂ - c₁ in the training sets.
    """

    scores: Array
    labels: Array
    prior: float

    def error(self, threshold: float | str = "prior") -> Estimate:
        """The error rate at a threshold, with its interval over the trials."""
        level = self.prior if threshold == "prior" else number("threshold", threshold)
        return Estimate.from_trials(((self.scores > level) != self.labels).mean(axis=-1))

    def by_class(self, *index: int) -> list[Array]:
        """The scores of each class, with all trials pooled. ``index`` picks the kernel and γ."""
        scores = np.moveaxis(self.scores, 0, -2)[index]
        return [scores[..., self.labels == a].ravel() for a in (0, 1)]


def simulate(
    source: Source,
    kernel: Kernel | Sequence[Kernel],
    n: int,
    gamma: ArrayLike = 1.0,
    *,
    trials: int = 20,
    n_test: int = 512,
    proportions: ArrayLike | None = None,
    rng: Seed = None,
) -> Simulation:
    """Train and test the LS-SVM on independent draws.

    Parameters
    ----------
    source : Mixture or (X, y)
        Two classes. From labelled data, each trial takes disjoint training and test sets.
    kernel, gamma : one, or a sequence
        Every combination sees the same draws, which makes their differences precise.
    n, n_test : int
        The sizes of the training and test sets.
    proportions : array of shape (2,), optional
        The class proportions of both sets. By default, those of the source.
    """
    several = isinstance(kernel, Sequence) and not isinstance(kernel, str)
    kernels = [check_kernel(k) for k in (kernel if several else [kernel])]  # type: ignore[union-attr]
    gammas = np.array([number("gamma", g, positive=True) for g in finite("gamma", gamma).flat])
    draw, rng = splitter(source, proportions), np.random.default_rng(rng)
    scores = []
    for _ in range(count("trials", trials)):
        (X, y), (X_test, labels) = draw([count("n", n, 2), count("n_test", n_test, 2)], rng)
        if y.max() != 1:
            raise ValueError(f"simulate needs two classes, got {y.max() + 1}")
        scores.append(sweep_scores(X, SIGNS[y], X_test, kernels, gammas))
    shape = (trials, *[len(kernels)] * several, *np.shape(gamma), n_test)
    return Simulation(np.reshape(scores, shape), labels, float(SIGNS[y].mean()))


def sweep_scores(X: Array, y: Array, X_test: Array, kernels: list[Kernel], gammas: Array) -> Array:
    """g on the test points, of shape (kernels, gammas, n_test), for the targets y = ±1."""
    samples = Samples(X)
    if (shared := _quadratic_scores(samples, y, X_test, kernels, gammas)) is not None:
        return shared
    scores = []
    for kernel in kernels:
        K = samples.gram(kernel)
        alphas, biases = zip(*(solve(K.copy, y[:, None], gamma) for gamma in gammas), strict=True)
        scores.append(samples.expand(kernel, X_test, np.hstack(alphas)) + np.hstack(biases))
    return np.swapaxes(scores, 1, 2)


def _quadratic_scores(
    samples: Samples, y: Array, X_test: Array, kernels: list[Kernel], gammas: Array
) -> Array | None:
    """The same for quadratic kernels, which all combine the two matrices t and t².

    None if the kernels are not of that kind, or if conjugate gradients converge slowly.
    """
    quadratics = [kernel for kernel in kernels if isinstance(kernel, Quadratic)]
    if len(quadratics) < len(kernels) or len({kernel.argument for kernel in kernels}) > 1:
        return None
    a, b, _ = np.repeat([k.coefficients(samples.p) for k in quadratics], len(gammas), axis=0).T
    ridges = np.tile(samples.n / gammas, len(kernels))
    identity = Identity(kernels[0].argument)
    T = samples.gram(identity)
    T2 = T.map(np.square)

    def product(V: Array) -> Array:
        # The columns solve similar systems, so they span few directions: multiply only those.
        _, sizes, mixing = np.linalg.svd(np.linalg.qr(V, mode="r"), full_matrices=False)
        mixing = mixing[sizes > 1e-12 * sizes[0]]
        basis = V @ mixing.T
        return (T2 @ basis) @ (a * mixing) + (T @ basis) @ (b * mixing)

    B = np.tile(centre(y)[:, None], len(ridges))
    alpha = conjugate_gradients(lambda V: centre(product(V)) + ridges * V, B, 1e-7, 40)
    if alpha is None:
        return None
    ones = np.ones(samples.n) / samples.n
    bias = y.mean() - a * ((T2 @ ones) @ alpha) - b * ((T @ ones) @ alpha)
    blocks = [a * (t**2 @ alpha) + b * (t @ alpha) for t in samples.cross(identity, X_test)]
    return (np.vstack(blocks) + bias).T.reshape(len(kernels), len(gammas), -1)
