r"""The law of g(x) at finite n and p: Theorem 1 with its next-order terms.

To first order in γ the classifier compares x with the two class averages in feature space, and
the moments of that comparison are moments of the kernel. Each class pair (a, b) is treated alike:
with u and v the centred samples, the kernel's argument is

    t = t_ab + [λ (‖u‖² - tr C_a) + g·u + λ (‖v‖² - tr C_b) + h·v + s u·v] / p,

where (λ, s) is (1, -2) for distances and (0, 1) for inner products. f is expanded to second
order at t_ab and split into uncorrelated Hermite polynomials of u and v.

The moments alone are not enough, because g(x) is not Gaussian: the norm of x moves the point at
which f′ acts, and so the noise. The law is Gaussian given z, the standardised ‖u‖².
"""

from typing import NamedTuple

import numpy as np

from rmtlib.checks import Array, count, number, require_memory
from rmtlib.kernels import Kernel, check_kernel
from rmtlib.lssvm.law import SIGNS, ScoreLaw
from rmtlib.mixture import Mixture, check_mixture

Z, WEIGHTS = np.polynomial.hermite_e.hermegauss(41)
WEIGHTS /= WEIGHTS.sum()


class Pair(NamedTuple):
    """Moments of k(x, y), for x in class a and y in class b."""

    mean: float
    linear: Array  # The average over y is mean + linear·u + (uᵀ quadratic u, centred)
    quadratic: Array
    cubic: Array  # ... + cubic·u (‖u‖² - tr C_a), less its part that is linear in u.
    joint: Array  # The variance of what depends on both x and y, at each z.


def _pair(model: Mixture, kernel: Kernel, a: int, b: int) -> Pair:
    p, (A, B), (mu, nu) = model.p, model.covariances[[a, b]], model.centred_means[[a, b]]
    if kernel.argument == "distance":
        lam, s, g, h = 1, -2, 2 * (mu - nu), 2 * (nu - mu)
        centre = (g @ g / 4 + np.trace(A) + np.trace(B)) / p
    else:
        lam, s, g, h, centre = 0, 1, nu, mu, mu @ nu / p
    f, df, d2f = kernel.derivatives(centre, p)
    df, d2f = df / p, d2f / p**2
    AB, Ag, Bh = A @ B, A @ g, B @ h
    qa, qb, t = np.vdot(A, A), np.vdot(B, B), np.trace(AB)

    def lopsided(C: Array, CD: Array, q: float, w: Array, Cw: Array, z: Array, Dz: Array) -> float:
        """The variance of the terms of degree 2 or 3 in one sample and 1 in the other."""
        third = lam * s**2 * (2 * q * t + 4 * np.vdot(C @ C, CD))
        second = s**2 * (w @ Cw * t + w @ CD @ Cw) + lam * (2 * q * z @ Dz + 4 * s * Cw @ C @ Dz)
        return third + second

    bilinear = s * df * np.eye(p) + d2f * (np.outer(g, h) + 2 * lam * s * (A + B))
    biquadratic = 4 * lam * (qa * qb + s**2 * np.vdot(AB, AB))
    biquadratic += s**4 / 2 * (t**2 + np.vdot(AB, AB.T))
    others = lopsided(A, AB, qa, g, Ag, h, Bh) + lopsided(B, AB.T, qb, h, Bh, g, Ag)
    joint = np.vdot(A @ bilinear, bilinear @ B) + d2f**2 * (biquadratic + others)
    # Given z, the norm of u moves f′ by `tilt`, and stretches u·v.
    slope = s * df + d2f * (2 * lam * s * np.vdot(AB, B) + Ag @ Bh) / (t or 1)
    tilt = lam * d2f * np.sqrt(2 * qa) * Z
    stretch = t + 2 * np.vdot(AB, A) / (np.sqrt(2 * qa) or 1) * Z
    by_norm = stretch * (slope + s * tilt) ** 2 + (2 * qb + h @ Bh) * tilt**2
    return Pair(
        mean=f + d2f / 2 * (2 * lam * (qa + qb) + g @ Ag + h @ Bh + s**2 * t),
        linear=df * g + d2f * (s * Bh + 2 * lam * Ag),
        quadratic=lam * df * np.eye(p) + d2f / 2 * (s**2 * B + np.outer(g, g) + 4 * lam * A),
        cubic=lam * d2f * g,
        joint=joint + by_norm - by_norm @ WEIGHTS,
    )


def _own(C: Array, first: Pair, second: Pair) -> tuple[Array, Array]:
    """Given z, the mean and variance of x's average kernel with class 2 less that with class 1."""
    linear, cubic = second.linear - first.linear, second.cubic - first.cubic
    QC, deviation = (second.quadratic - first.quadratic) @ C, np.sqrt(2 * np.vdot(C, C))
    slope, gradients = (
        2 * np.vdot(QC, C) / (deviation or 1),
        linear + np.outer(deviation * Z, cubic),
    )
    rest = 2 * np.vdot(QC, QC.T) - slope**2 + 4 * (C @ cubic) @ C @ (C @ cubic)
    return slope * Z, np.vecdot(gradients @ C, gradients) + rest


def refined_scores(model: Mixture, kernel: Kernel, n: int, gamma: float = 1.0) -> ScoreLaw:
    """The law of g(x) with the terms that Theorem 1 drops, for distance or inner-product kernels.

    For a quadratic kernel, the means and variances are exact to first order in γ and 1/n. The
    law holds while γ times the top eigenvalue of the centred kernel matrix is well below n;
    beyond that, use :func:`predict_error`. Its ``terms`` are ``"D"``, the squared distance
    between the classes in feature space, and the two sources of variance: ``"own"``, from the
    test point, and ``"training"``, from the training set.
    """
    check_mixture(model, two_classes=True)
    n, gamma = count("n", n, 2), number("gamma", gamma, positive=True)
    kernel, c, p = check_kernel(kernel), model.proportions, model.p
    require_memory(f"refined_scores in dimension {p}", 128 * p**2)
    pairs = [[_pair(model, kernel, a, b) for b in (0, 1)] for a in (0, 1)]
    means = np.array([[pair.mean for pair in row] for row in pairs])
    training = (1 / (n * c)) @ np.array([[pair.joint for pair in row] for row in pairs])
    shifts, own = np.stack([_own(model.covariances[a], *pairs[a]) for a in (0, 1)], axis=1)
    D = SIGNS @ means @ SIGNS
    # The bias b holds each training sample's kernel with itself.
    norms = (model.traces + (model.centred_means**2).sum(axis=1)) / p
    diagonal = kernel(norms * (kernel.argument == "inner"), p) - np.diag(means)
    signal, scale = SIGNS * c[::-1] * D - SIGNS @ diagonal / n, 2 * gamma * c.prod()
    noise = own + training  # A polynomial in z, which can dip below 0 in the far tails.
    return ScoreLaw(
        centres=SIGNS @ c + scale * (signal[:, None] + shifts),
        spreads=scale**2 * np.maximum(noise, 1e-3 * (noise @ WEIGHTS)[:, None]),
        weights=WEIGHTS,
        proportions=c,
        terms={"D": D, "own": (own + shifts**2) @ WEIGHTS, "training": training @ WEIGHTS},
    )
