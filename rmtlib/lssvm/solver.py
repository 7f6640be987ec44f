r"""Equation (3), in the form (P K P + ρ I) α = P y, with P = I - 11ᵀ/n and the ridge ρ = n/γ.

Projecting out the constant vector removes both the bias and the one large eigenvalue of K, so
that conjugate gradients need a handful of steps at moderate γ.
"""

from collections.abc import Callable

import numpy as np
import scipy.linalg

from rmtlib.checks import Array, require_memory
from rmtlib.gram import Symmetric, double_centre, slices

DIRECT_SAMPLES = 12_000

Operator = Callable[[Array], Array]


def centre(V: Array) -> Array:
    """P V."""
    return V - V.mean(axis=0)


def conjugate_gradients(
    system: Operator, B: Array, tolerance: float, steps: int, precondition: Operator = np.copy
) -> Array | None:
    """Solve ``system(X) = B``, column by column. None if that would take more than ``steps``."""
    X, R = np.zeros_like(B), B.copy()
    size = np.linalg.norm(B, axis=0)
    direction, previous = np.zeros_like(B), np.ones(B.shape[1])
    best = 1.0
    for step in range(1, steps + 1):
        active = np.linalg.norm(R, axis=0) > tolerance * size
        Z = precondition(R)
        current = np.where(active, np.vecdot(R.T, Z.T), 1)
        direction = Z + current / previous * direction
        image = system(direction)
        length = active * current / np.where(active, np.vecdot(direction.T, image.T), 1)
        X += length * direction
        R -= length * image
        previous, residual = current, (np.linalg.norm(R, axis=0) / size).max()
        if residual <= tolerance:
            return X
        best = min(best, residual)
        # Give up early when less than half the progress due by now has been made.
        if not np.isfinite(residual) or (
            step > max(steps / 8, 4) and best > tolerance ** (step / steps / 2)
        ):
            break
    return None


def nystrom(K: Symmetric, ridge: float) -> Operator:
    """A preconditioner that flattens the top of the spectrum, as seen from some rows of K."""
    index = np.linspace(0, K.n - 1, min(K.n // 12, 768)).astype(int)
    rows = K.rows(index)
    rows -= rows.mean(axis=0)
    values, vectors = np.linalg.eigh(double_centre(rows[:, index]))
    rows -= rows.mean(axis=1, keepdims=True)
    floor = 1e-10 * abs(values).max() + 1e-300
    whiten = vectors / np.sqrt(np.maximum(abs(values), floor))
    for part in slices(K.n, 2048):  # Now rowsᵀ rows is Nyström's approximation of P K P.
        rows[:, part] = whiten.T @ rows[:, part]
    values, vectors = np.linalg.eigh(rows @ rows.T)
    core = vectors / (values + ridge + max(values[0], 0)) @ vectors.T
    return lambda R: R - ((core @ (rows @ R)).T @ rows).T


def factorise_and_solve(K: Symmetric, ridge: float, B: Array) -> Array:
    """The direct solve: Cholesky, or LDLᵀ where the kernel makes the system indefinite."""

    def system() -> Array:
        require_memory(f"the direct solve for {K.n:,} samples", 8 * K.n**2)
        S = np.zeros((K.n, K.n))  # LAPACK reads one triangle.
        for part, panel in K.panels:
            np.subtract(panel, means[: part.stop], out=S[part, : part.stop])
            S[part, : part.stop] -= centre(means)[part, None]
        S.flat[:: K.n + 1] += ridge
        return S.T

    means = K @ np.ones(K.n) / K.n
    try:
        factor = scipy.linalg.cho_factor(system(), overwrite_a=True, check_finite=False)
    except np.linalg.LinAlgError:
        return scipy.linalg.solve(system(), B, assume_a="sym", overwrite_a=True)
    return scipy.linalg.cho_solve(factor, B, check_finite=False)


def solve(K: Symmetric, Y: Array, gamma: float) -> tuple[Array, Array]:
    """α and b of equation (3), for each column of targets in ``Y``, by the cheapest way."""
    n, B, ridge = K.n, centre(Y), K.n / gamma
    tolerance = 1e-9 if K.dtype == np.float64 else 1e-6

    def system(V: Array) -> Array:
        return centre(K @ V) + ridge * V

    # Iterate for about as long as the direct solve would take. Past DIRECT_SAMPLES its dense copy
    # is too large and too slow, so a preconditioner gets its turn first.
    steps = max(24, n // 64) if n <= DIRECT_SAMPLES else 24
    alpha = conjugate_gradients(system, B, tolerance, steps) if n > 128 else None
    if alpha is None and n > DIRECT_SAMPLES:
        alpha = conjugate_gradients(system, B, tolerance, n // 8, nystrom(K, ridge))
    if alpha is None:
        alpha = factorise_and_solve(K, ridge, B)
    alpha = centre(alpha)
    return alpha, (Y - K @ alpha).mean(axis=0)
