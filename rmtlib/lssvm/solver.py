r"""Equation (3), in the form (P K P + ρ I) α = P y, with P = I - 11ᵀ/n and the ridge ρ = n/γ.

Projecting out the constant vector removes both the bias and the one large eigenvalue of K, so
that conjugate gradients need a handful of steps at moderate γ.
"""

from collections.abc import Callable

import numpy as np
import scipy.linalg

from rmtlib.checks import Array
from rmtlib.gram import Symmetric


def centre(V: Array) -> Array:
    """P V."""
    return V - V.mean(axis=0)


def conjugate_gradients(
    system: Callable[[Array], Array], B: Array, tolerance: float, steps: int
) -> Array | None:
    """Solve ``system(X) = B``, column by column. None if that would take more than ``steps``."""
    X, R, direction, best = np.zeros_like(B), B.copy(), B.copy(), 1.0
    first = squares = np.vecdot(B.T, B.T)
    for step in range(1, steps + 1):
        active, image = squares > tolerance**2 * first, system(direction)
        length = active * squares / np.where(active, np.vecdot(direction.T, image.T), 1)
        X += length * direction
        R -= length * image
        previous, squares = np.where(active, squares, 1), np.vecdot(R.T, R.T)
        direction = R + squares / previous * direction
        best = min(best, np.sqrt((squares / first).max()))
        if best <= tolerance:
            return X
        # Give up early when less than half the progress due by now has been made.
        if step > max(steps / 8, 4) and best > tolerance ** (step / steps / 2):
            break
    return None


def cholesky_solve(S: Symmetric, B: Array) -> Array:
    """Solve S X = B by a block Cholesky factorisation, which overwrites S.

    LAPACK would need the whole square: at 40,000 samples, 13 GB more.
    """
    inverses: list[Array] = []
    X = B.copy()
    for part, panel in S.panels:
        for (block, done), inverse in zip(S.panels, inverses, strict=False):
            known = panel[:, : block.start] @ done[:, : block.start].T
            panel[:, block] = (panel[:, block] - known) @ inverse.T
        left = panel[:, : part.start]
        inverses.append(np.linalg.inv(np.linalg.cholesky(panel[:, part] - left @ left.T)))
        X[part] = inverses[-1] @ (X[part] - left @ X[: part.start])
    for (part, panel), inverse in zip(S.panels[::-1], inverses[::-1], strict=True):
        X[part] = inverse.T @ X[part]
        X[: part.start] -= (X[part].T @ panel[:, : part.start]).T
    return X


def solve(build: Callable[[], Symmetric], Y: Array, gamma: float) -> tuple[Array, Array]:
    """α and b of equation (3), for each column of targets in ``Y``, by the cheapest way.

    ``build`` returns a kernel matrix that may be overwritten.
    """
    K = build()
    n, B, ridge, means = K.n, centre(Y), K.n / gamma, K @ np.ones(K.n) / K.n

    def as_system(S: Symmetric) -> Symmetric:
        for part, panel in S.panels:
            panel -= means[: part.stop]
            panel -= centre(means)[part, None]
            # A constant matrix acts on 1 alone, whose eigenvalue it keeps clear of rounding.
            panel += abs(means).max() / n
            panel[:, part] += ridge * np.eye(len(panel))
        return S

    # Iterate for about as long as the direct solve would take.
    tolerance, steps = 1e-9 if K.dtype == np.float64 else 1e-6, max(24, n // 64) * (n > 128)
    alpha = conjugate_gradients(lambda V: centre(K @ V) + ridge * V, B, tolerance, steps)
    if alpha is None:
        try:
            alpha = cholesky_solve(as_system(K), B)
        except np.linalg.LinAlgError:  # An indefinite kernel needs pivoting.
            S = as_system(build()).dense().T
            alpha = scipy.linalg.solve(S, B, assume_a="sym", overwrite_a=True)
    alpha = centre(alpha)
    return alpha, Y.mean(axis=0) - means @ alpha
