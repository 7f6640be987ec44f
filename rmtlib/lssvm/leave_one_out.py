r"""Exact leave-one-out for every ridge, from one eigendecomposition.

With :math:`G = P (P K P + \rho I)^{-1} P`, the solution of (3) is α = G y, and the residual of
sample i under the fit that leaves it out is :math:`r_i = \alpha_i / G_{ii}`.
"""

import numpy as np

from rmtlib.checks import Array, require_memory
from rmtlib.gram import CHUNK, Samples, double_centre, slices
from rmtlib.kernels import Kernel


class LeaveOneOut:
    """The eigendecomposition of a centred kernel matrix, and the scores that it gives."""

    def __init__(self, samples: Samples, kernel: Kernel) -> None:
        self.n = n = samples.n
        require_memory(f"the eigendecomposition for {n:,} samples", 40 * n**2)
        K = double_centre(samples.gram(kernel).dense())
        # Push the constant vector to the bottom of the spectrum, where it is easy to drop.
        K -= (2 * np.linalg.norm(K) or 1) / n
        values, vectors = np.linalg.eigh(K)
        self.values, self.vectors = values[1:], np.ascontiguousarray(vectors[:, 1:])

    def _apply(self, ridges: Array, V: Array) -> Array:
        """G V for each ridge, where V has the shape (n, ridges or 1, columns)."""
        spectral = (
            np.tensordot(self.vectors, V, (0, 0)) / (self.values[:, None] + ridges)[..., None]
        )
        return np.tensordot(self.vectors, spectral, 1)

    def scores(self, ridges: Array, y: Array) -> tuple[Array, Array, Array]:
        """Held-out scores, residuals and Gᵢᵢ for the targets y = ±1, of shape (ridges, n).

        Leaving a sample out makes its class smaller, which moves the bias c₂ - c₁ against it by
        as much as the whole signal at small γ. So each score gets back the influence of an
        average sample of its class, which cancels that shift exactly as γ → 0.
        """
        diagonal = self.vectors**2 @ (1 / (self.values[:, None] + ridges))
        residuals = self._apply(ridges, y[:, None, None])[..., 0] / diagonal
        classes = y[:, None] == [-1, 1]
        sums = self._apply(ridges, residuals[..., None] * classes[:, None]) * classes[:, None]
        others = np.maximum(classes @ classes.sum(axis=0) - 1, 1)[:, None]
        influence = (residuals - sums.sum(axis=2) / diagonal) / others
        return (y[:, None] - residuals + (1 - 1 / self.n) * influence).T, residuals.T, diagonal.T

    def jackknife(self, ridge: float, y: Array) -> Array:
        """For each score, the variance that comes from drawing the other samples anew.

        It sums the squared influences -Gᵢⱼ rⱼ / Gᵢᵢ over j ≠ i, centred within j's class.
        """
        inverses = 1 / (self.values + ridge)
        _, (residuals,), (diagonal,) = self.scores(np.array([ridge]), y)
        # G = top (P - root rootᵀ). With P kept apart, single precision serves at any ridge.
        top = inverses.max()
        root = np.multiply(self.vectors, np.sqrt(1 - inverses / top), dtype=np.float32)
        products, variance = root @ root.T, np.empty(self.n)
        classes = (y[:, None] == [-1, 1]).astype(float)
        for part in slices(self.n, CHUNK // self.n):
            terms = (products[part].astype(float) + 1 / self.n) * residuals
            np.fill_diagonal(terms[:, part], 0)
            means = (terms @ classes) ** 2 / (classes.sum(axis=0) - classes[part])
            variance[part] = np.vecdot(terms, terms) - means.sum(axis=1)
        return np.maximum(variance * (top / diagonal) ** 2, 1e-300)
