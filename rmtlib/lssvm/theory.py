"""Theorem 1 of Liao and Couillet, and its two corollaries."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rmtlib.checks import Array, count, finite, labelled, number
from rmtlib.estimate import operator_norm
from rmtlib.gram import Samples
from rmtlib.kernels import Kernel, PolynomialKernel, check_kernel
from rmtlib.lssvm.law import SIGNS, ScoreLaw
from rmtlib.lssvm.solver import solve
from rmtlib.mixture import Mixture, check_mixture


def asymptotic_scores(model: Mixture, kernel: Kernel, n: int, gamma: float = 1.0) -> ScoreLaw:
    r"""Theorem 1: the law of g(x) for a distance kernel, as n and p grow together.

    .. math::

        E_a = c_2 - c_1 \mp 2 c_{3-a} c_1 c_2 \gamma \mathfrak{D}, \qquad
        \mathrm{Var}_a = 8 \gamma^2 c_1^2 c_2^2 (V_1^a + V_2^a + V_3^a)

    The law's ``terms`` are ``"D"`` (equation 7), ``"V1"``, ``"V2"`` and ``"V3"``.
    """
    check_mixture(model, two_classes=True)
    n, gamma = count("n", n, 2), number("gamma", gamma, positive=True)
    p, c, gap, t = model.p, model.proportions, model.separation(), model.cross_traces
    _, df, d2f = check_kernel(kernel, "distance").derivatives(model.tau, p)
    shift = model.means[1] - model.means[0]
    D = -2 * df * gap.mean_gap / p + d2f * (gap.trace_gap**2 + 2 * gap.covariance_gap) / p**2
    V1 = d2f**2 * gap.trace_gap**2 * np.diag(t) / p**4
    V2 = 2 * df**2 * (model.covariances @ shift @ shift) / p**2
    V3 = 2 * df**2 * (t @ (1 / c)) / (n * p**2)
    scale = 2 * gamma * c.prod()
    return ScoreLaw(
        centres=(SIGNS @ c + scale * SIGNS * c[::-1] * D)[:, None],
        spreads=(2 * scale**2 * (V1 + V2 + V3))[:, None],
        weights=np.ones(1),
        proportions=c,
        terms={"D": D, "V1": V1, "V2": V2, "V3": V3},
    )


class Conditions(NamedTuple):
    """Corollary 2's conditions at τ: f > 0, f′ < 0, f″ > 0 and f′² < 2 f f″."""

    positive: bool
    decreasing: bool
    convex: bool
    no_root: bool


def polynomial_conditions(kernel: PolynomialKernel, tau: float) -> Conditions:
    """Corollary 2: which of its conditions a polynomial kernel meets. Use ``all`` on the result."""
    f, df, d2f = check_kernel(kernel, "distance").derivatives(number("tau", tau), 1)
    return Conditions(bool(f > 0), bool(df < 0), bool(d2f > 0), bool(df**2 < 2 * f * d2f))


def taylor_matrix(X: ArrayLike, kernel: Kernel, tau: float, order: int = 2) -> Array:
    """The kernel matrix with f replaced, off the diagonal, by its Taylor polynomial at τ."""
    samples = Samples(finite("X", X, 2))
    if order not in (0, 1, 2):
        raise ValueError(f"order must be 0, 1 or 2, got {order!r}")
    terms = np.array(check_kernel(kernel, "distance").derivatives(tau, samples.p))
    terms[order + 1 :] = 0
    K = samples.gram(PolynomialKernel.from_derivatives(tau, *terms)).dense()
    np.fill_diagonal(K, kernel(np.zeros(1), samples.p))
    return K


def remainders(X: ArrayLike, y: ArrayLike, kernel: Kernel, gamma: float = 1.0) -> dict[str, float]:
    """How far S⁻¹, α, b and k(x) are from their leading terms in (5) and (6).

    The norms are the operator norm for S⁻¹, the Euclidean norm for α, and the root mean square
    over all pairs of samples for the entries of k(x).
    """
    X, codes = labelled(X, y, 2)
    samples, targets, n = Samples(X), SIGNS[codes], len(X)
    K = samples.gram(check_kernel(kernel, "distance"))
    f, ridge = (
        kernel.derivatives(samples.tau, samples.p)[0],
        n / number("gamma", gamma, positive=True),
    )
    alpha, b = solve(K.copy, targets[:, None], gamma)
    dense, identity = K.dense(), np.eye(n)
    leading = (identity - gamma * f / (1 + gamma * f) / n) / ridge
    return {
        "S⁻¹": operator_norm(np.linalg.inv(dense + ridge * identity) - leading),
        "α": float(np.linalg.norm(alpha[:, 0] - (targets - targets.mean()) / ridge)),
        "b": float(abs(b[0] - targets.mean())),
        "k(x)": float(np.sqrt(np.mean((dense[np.triu_indices(n, 1)] - f) ** 2))),
    }
