"""The one Gram-matrix routine, and the triangular storage that it fills."""

from collections.abc import Callable, Iterator
from copy import copy

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from rmtlib.checks import Array, finite, require_memory
from rmtlib.kernels import Kernel, check_kernel

CHUNK = 2**15  # Entries that stay in a core's cache while f is applied to them.


class Samples:
    """Centred samples, laid out so that one matrix product gives their distances.

    A row is (x, ‖x‖², 1), without the features that are constant. Centring comes before any
    rounding to ``dtype``, so single precision loses nothing on data far from the origin.
    """

    def __init__(self, X: Array, dtype: DTypeLike = np.float64) -> None:
        self.n, self.p = X.shape
        self.dtype = np.dtype(dtype)
        self.origin = X.mean(axis=0, dtype=float)
        self.varying = np.flatnonzero((X[0] != X).any(axis=0))
        self.rows = self.lay_out(X)

    @property
    def tau(self) -> float:
        """The mean of ‖x - y‖²/p over all pairs."""
        return 2 * float(self.rows[:, -2].mean(dtype=float)) / self.p

    def in_single_precision(self) -> "Samples":
        """A rounded copy."""
        rounded = copy(self)
        rounded.dtype, rounded.rows = np.dtype(np.float32), self.rows.astype(np.float32)
        return rounded

    def lay_out(self, X: Array) -> Array:
        """The rows that stand for ``X``."""
        rows = np.empty((len(X), len(self.varying) + 2), self.dtype)
        for part in slices(len(X), CHUNK // self.p):
            centred = X[part] - self.origin
            rows[part, :-2] = centred.take(self.varying, axis=1)
            rows[part, -2] = np.vecdot(centred, centred)
        rows[:, -1] = 1
        return rows

    def arguments(self, rows: Array, argument: str, out: Array) -> Array:
        """Fill ``out`` with t between ``rows`` and as many of the samples as it has columns."""
        left = rows * ((-2 if argument == "distance" else 1) / self.p)
        left[:, -2:] = rows[:, :-3:-1] / self.p if argument == "distance" else 0
        np.matmul(left, self.rows[: out.shape[1]].T, out=out)
        return out

    def gram(self, kernel: Kernel) -> "Symmetric":
        """The kernel matrix of the samples."""
        K = Symmetric(self.n, self.dtype)
        for part, panel in K.panels:
            self.arguments(self.rows[part], kernel.argument, panel)
            if kernel.argument == "distance":
                np.fill_diagonal(panel[:, part], 0)
            self.apply(kernel, panel)
            if not np.isfinite(panel @ np.ones(part.stop, self.dtype)).all():
                raise ValueError("the kernel gives NaN or infinity on this data")
        return K

    def cross(self, kernel: Kernel, X: Array | None = None) -> Iterator[Array]:
        """The kernel between ``X`` (or the samples) and the samples, in blocks of one buffer."""
        size = self.n if X is None else len(X)
        buffer = np.empty((min(size, 512), self.n), self.dtype)
        for part in slices(size, len(buffer)):
            rows = self.rows[part] if X is None else self.lay_out(X[part])
            yield self.apply(kernel, self.arguments(rows, kernel.argument, buffer[: len(rows)]))

    def expand(self, kernel: Kernel, X: Array, weights: Array) -> Array:
        """Σⱼ weightsⱼ k(xⱼ, x) for each row x of ``X``, in bounded memory."""
        weights = weights.astype(self.dtype)
        return np.concatenate([block @ weights for block in self.cross(kernel, X)], dtype=float)

    def apply(self, kernel: Kernel, t: Array) -> Array:
        """Replace t by f(t)."""
        for part in slices(len(t), CHUNK // t.shape[1]):
            if kernel.argument == "distance":
                np.abs(t[part], out=t[part])  # Rounding can leave a distance just below 0.
            t[part] = kernel(t[part], self.p)
        return t


class Symmetric:
    """A symmetric matrix in half the memory: bands of rows, each cut after its diagonal block."""

    def __init__(self, n: int, dtype: DTypeLike) -> None:
        self.n, self.dtype = n, np.dtype(dtype)
        self.require_room(n, dtype)
        parts = list(slices(n, min(max(n // 8, 64), 384)))
        sizes = [(part.stop - part.start) * part.stop for part in parts]
        pieces = np.split(np.empty(sum(sizes), dtype), np.cumsum(sizes)[:-1])
        self.panels = [(s, a.reshape(-1, s.stop)) for s, a in zip(parts, pieces, strict=True)]

    @staticmethod
    def require_room(n: int, dtype: DTypeLike) -> None:
        """Refuse a size that cannot fit, counting 1,000 numbers a sample for work space."""
        size = n * (n / 2 + 1000) * np.dtype(dtype).itemsize
        require_memory(f"the kernel matrix of {n:,} samples", size)

    def __matmul__(self, V: Array) -> Array:
        V = V.astype(self.dtype, copy=False)
        product = np.zeros(V.shape)
        for part, panel in self.panels:
            product[part] += panel @ V[: part.stop]
            product[: part.start] += (V[part].T @ panel[:, : part.start]).T
        return product

    def map(self, function: Callable[[Array], Array]) -> "Symmetric":
        """A new matrix, with ``function`` applied to each entry."""
        result = Symmetric(self.n, self.dtype)
        for (_, source), (_, target) in zip(self.panels, result.panels, strict=True):
            for part in slices(len(source), CHUNK // self.n):
                target[part] = function(source[part])
        return result

    def copy(self) -> "Symmetric":
        """A new matrix with the same entries."""
        return self.map(np.asarray)

    def with_diagonal(self, value: float) -> "Symmetric":
        """Set the diagonal to ``value``, in place."""
        for part, panel in self.panels:
            np.fill_diagonal(panel[:, part], value)
        return self

    def dense(self) -> Array:
        """The whole matrix, in double precision."""
        require_memory(f"a dense kernel matrix of {self.n:,} samples", 8 * self.n**2)
        matrix = np.empty((self.n, self.n))
        for part, panel in self.panels:
            matrix[part, : part.stop] = panel
            matrix[: part.start, part] = panel[:, : part.start].T
        return matrix


def slices(n: int, step: int) -> Iterator[slice]:
    """Consecutive slices that cover range(n)."""
    step = max(step, 1)
    return (slice(start, min(start + step, n)) for start in range(0, n, step))


def double_centre(K: Array) -> Array:
    """Replace a symmetric K by P K P, where P = I - 11ᵀ/n."""
    means = K.mean(axis=0)
    K -= means
    K -= (means - means.mean())[:, None]
    return K


def precision(X: Array, kernel: Kernel, gamma: float = 0.0) -> type:
    """Single precision if the job can afford it, else double.

    It cannot if the variations of f are lost beside its size, if values near the ends of the
    single-precision range occur, or if γ makes the LS-SVM system amplify rounding errors (its
    condition number is about γ max|f|).
    """
    if len(X) < 128:
        return np.float64
    probe = Samples(X[:: len(X) // 32])
    K = probe.gram(kernel).dense()
    size, spread = abs(K).max(), K[np.triu_indices(len(K), 1)].std()
    in_range = all(1e-15 < value < 1e15 for value in (size, probe.tau))
    return np.float32 if in_range and spread > size / 300 and gamma * size < 300 else np.float64


def gram_matrix(X: ArrayLike, kernel: Kernel) -> Array:
    """The n × n kernel matrix of the centred rows of ``X``: equation (1) of the LS-SVM paper."""
    return Samples(finite("X", X, 2)).gram(check_kernel(kernel)).dense()
