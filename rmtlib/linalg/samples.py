"""The one routine that evaluates a kernel on samples."""

from collections.abc import Iterator
from copy import copy

import numpy as np
from numpy.typing import DTypeLike

from rmtlib.checks import Array
from rmtlib.kernels import ARGUMENTS, Kernel, is_built_in
from rmtlib.linalg.blocks import cache_slices, slices
from rmtlib.linalg.packed import Panel, Symmetric

# The columns of a row (x, ‖x‖², 1).
FEATURES = slice(None, -2)
NORM = -2
ONE = -1

NEW_ROWS = 512  # New points are taken so many at a time, which bounds the memory.
RESIDUE = 32  # Rounding leaves up to so many ε ‖x‖²/p of the distance between equal rows.


def row_key(row: Array) -> bytes:
    """A key that two rows share exactly when they are equal. Adding 0 turns -0 into 0."""
    return (row + 0.0).tobytes()


class Samples:
    """Centred samples, laid out so that one matrix product gives the kernel's arguments:

        (s x, λ, λ ‖x‖²) · (y, ‖y‖², 1) = s xᵀy + λ (‖x‖² + ‖y‖²) = p t.

    Features that are constant are left out. Centring comes before any rounding to ``dtype``, so
    single precision loses nothing on data far from the origin.
    """

    def __init__(self, X: Array, dtype: DTypeLike = np.float64) -> None:
        self.n, self.p = X.shape
        self.dtype = np.dtype(dtype)
        self._origin = X.mean(axis=0, dtype=float)
        self._varying = np.flatnonzero((X[0] != X).any(axis=0))
        self._rows = self._lay_out(X)

    @property
    def features(self) -> Array:
        """The centred samples, without their constant features."""
        return self._rows[:, FEATURES]

    @property
    def squared_norms(self) -> Array:
        """‖x‖² for each centred sample."""
        return self._rows[:, NORM]

    @property
    def tau(self) -> float:
        """The mean of ‖x - y‖²/p over all pairs."""
        return 2 * float(self.squared_norms.mean(dtype=float)) / self.p

    def in_single_precision(self) -> "Samples":
        """A rounded copy."""
        rounded = copy(self)
        rounded.dtype = np.dtype(np.float32)
        rounded._rows = self._rows.astype(np.float32)
        return rounded

    def gram(self, kernel: Kernel) -> Symmetric:
        """The kernel matrix of the samples."""
        diagonal = ARGUMENTS[kernel.argument].on_diagonal(self.squared_norms, self.p)

        def write(panel: Panel) -> None:
            rows, entries = panel
            self._arguments(self._rows[rows], kernel, out=entries)
            np.fill_diagonal(panel.square, diagonal[rows])  # Exact, where the product is not.
            self._apply(kernel, entries)
            row_sums = entries @ np.ones(rows.stop, self.dtype)
            if not np.isfinite(row_sums).all():
                raise ValueError("the kernel gives NaN or infinity on this data")

        return Symmetric(self.n, self.dtype).fill(write)

    def cross(self, kernel: Kernel, X: Array | None = None) -> Iterator[Array]:
        """The kernel between ``X`` (or the samples) and the samples, in blocks of one buffer."""
        size = self.n if X is None else len(X)
        buffer = np.empty((min(size, NEW_ROWS), self.n), self.dtype)
        for part in slices(size, NEW_ROWS):
            rows = self._rows[part] if X is None else self._lay_out(X[part])
            block = buffer[: len(rows)]
            self._arguments(rows, kernel, out=block)
            self._apply(kernel, block)
            yield block

    def expand(self, kernel: Kernel, X: Array, weights: Array) -> Array:
        """Σⱼ weightsⱼ k(xⱼ, x) for each row x of ``X``, in bounded memory."""
        weights = weights.astype(self.dtype)
        return np.concatenate([block @ weights for block in self.cross(kernel, X)], dtype=float)

    def _lay_out(self, X: Array) -> Array:
        """The rows (x, ‖x‖², 1) that stand for ``X``."""
        rows = np.empty((len(X), len(self._varying) + 2), self.dtype)
        for part in cache_slices(*X.shape):
            centred = X[part] - self._origin
            rows[part, FEATURES] = centred.take(self._varying, axis=1)
            rows[part, NORM] = np.vecdot(centred, centred)
        rows[:, ONE] = 1
        return rows

    def _arguments(self, rows: Array, kernel: Kernel, out: Array) -> None:
        """Fill ``out`` with t, between ``rows`` and as many of the samples as it has columns."""
        argument = ARGUMENTS[kernel.argument]
        left = rows * (argument.product / self.p)
        left[:, NORM] = argument.norms / self.p
        left[:, ONE] = argument.norms * rows[:, NORM] / self.p
        np.matmul(left, self._rows[: out.shape[1]].T, out=out)

    def _apply(self, kernel: Kernel, t: Array) -> None:
        """Replace t by f(t)."""
        for part in cache_slices(*t.shape):
            if ARGUMENTS[kernel.argument].is_never_negative:
                self._clear_residues(kernel, t[part])
            t[part] = kernel(t[part], self.p)

    def _clear_residues(self, kernel: Kernel, t: Array) -> None:
        """Rounding leaves the distance between equal rows just beside 0, on either side."""
        if is_built_in(kernel):
            np.abs(t, out=t)
        else:  # f may have a cusp at 0: the square root of 1e-16 is 1e-8.
            norms = self.squared_norms[: t.shape[1]] / self.p
            t[t < RESIDUE * np.finfo(t.dtype).eps * norms] = 0
