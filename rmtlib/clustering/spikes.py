r"""Spikes, the phase transition and the accuracy of clustering.

With Γ = diag(c) - ccᵀ, the determinant of K̂ - z vanishes outside the bulk at z(u) when c₀ u is an
eigenvalue of the k × k matrix

    B(u) = Γ^½ [α Mᵀ (I - α C°/(c₀ u))⁻¹ M + β T] Γ^½ .
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from rmtlib.checks import Array
from rmtlib.clustering.law import Spectrum, limiting_spectrum
from rmtlib.clustering.matrix import expansion
from rmtlib.kernels import Kernel
from rmtlib.mixture import Mixture, check_mixture


class Spike(NamedTuple):
    """An eigenvalue to the right of the bulk.

    Attributes
    ----------
    location : float
    alignment : float
        The squared norm of its eigenvector's projection on the class indicators.
    """

    location: float
    alignment: float


def _strengths(
    model: Mixture, kernel: Kernel, n: int
) -> tuple[Spectrum, Callable[[float], tuple[Array, Array]]]:
    """The law, and the function that gives the eigenvalues of B(u)/c₀ and their derivatives."""
    law = limiting_spectrum(model, kernel, n)
    alpha, beta, _ = expansion(kernel, model.tau, model.p)
    if min(alpha, beta) < 0:
        raise ValueError(f"spikes are predicted for α ≥ 0 and β ≥ 0, got {alpha:g} and {beta:g}")
    c, c0, (levels, shifts) = model.proportions, model.p / n, model.pooled_spectrum
    root = (np.eye(model.k) - c[:, None]) * np.sqrt(c / c0)
    M, poles = shifts @ root, alpha * levels / c0
    T = root.T @ model.cross_traces @ root / model.p**0.5

    def strengths(u: float) -> tuple[Array, Array]:
        values, vectors = np.linalg.eigh(alpha * M.T * (u / (u - poles)) @ M + beta * T)
        return values[::-1], -alpha * (poles / (u - poles) ** 2) @ (M @ vectors[:, ::-1]) ** 2

    return law, strengths


def detectability(model: Mixture, kernel: Kernel, n: int) -> float:
    """The signal's strength over the least that makes a spike: the phase transition is at 1."""
    law, strengths = _strengths(model, kernel, n)
    edge = law.critical_points[-1]
    return float(strengths(edge)[0][0] / edge)


def predict_spikes(model: Mixture, kernel: Kernel, n: int) -> list[Spike]:
    """The spikes that carry the classes, largest first: at most k - 1, and maybe none."""
    law, strengths = _strengths(model, kernel, n)
    edge, spikes = law.critical_points[-1], []
    for j, at_edge in enumerate(strengths(edge)[0]):
        if at_edge > edge:
            u = brentq(lambda u, j=j: strengths(u)[0][j] - u, edge, 2 * at_edge, xtol=1e-12 * edge)
            z, dz = law.inverse(u)
            spikes.append(Spike(float(z), float(dz / (1 - strengths(u)[1][j]))))
    return spikes


def predict_accuracy(model: Mixture, kernel: Kernel, n: int) -> float:
    """The accuracy of 2-means on the top eigenvector, for two classes.

    The eigenvector's entries are Gaussian about one value in each class, and the spike's
    alignment sets their signal-to-noise ratio. Below the phase transition the accuracy is 0.5.
    """
    check_mixture(model, two_classes=True)
    if not (spikes := predict_spikes(model, kernel, n)):
        return 0.5
    c, alignment = model.proportions, min(spikes[0].alignment, 1 - 1e-12)
    centres = np.array([-c[1], c[0]]) * np.sqrt(alignment / (1 - alignment) / c.prod())
    # 2-means cuts where the variance between its two groups is largest.
    cuts = np.linspace(centres[0] - 1, centres[1] + 1, 4001)[:, None] - centres
    mass = ndtr(cuts) @ c
    moment = (centres * ndtr(cuts) - np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi)) @ c
    cut = cuts[np.argmax(moment**2 / (mass * (1 - mass)))]
    return float(c @ ndtr(cut * [1, -1]))
