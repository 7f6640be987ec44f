"""Spectral clustering with a given affinity: leading eigenvectors, then k-means."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics.cluster import contingency_matrix

from rmtlib.checks import Array, finite
from rmtlib.clustering.graph import DISTANCE, NearestNeighbours, first_copies, graph_eigenpairs
from rmtlib.clustering.matrix import eigenvalue_shift
from rmtlib.kernels import Kernel, check_kernel
from rmtlib.linalg import Samples, Symmetric, leading, precision

RESTARTS = 10  # k-means keeps the best of so many runs.
# With fewer features than this, neighbours can be too close for single precision to rank them.
FEW_FEATURES = 64
PROBE_ROWS = 16
MOST_DRAG = 10  # A mean so many radii away takes two digits from squared distances.

Affinity = Kernel | NearestNeighbours


class Partition(NamedTuple):
    """Cluster labels, with the eigenvectors and eigenvalues that they come from."""

    labels: Array
    embedding: Array
    eigenvalues: Array


def check_affinity(affinity: object) -> Affinity:
    """Return ``affinity`` if it is a kernel or a nearest-neighbour graph."""
    return affinity if isinstance(affinity, NearestNeighbours) else check_kernel(affinity)


def lay_out(X: Array, affinity: Affinity) -> Samples:
    """The samples, in single precision where that leaves the eigenvectors several digits."""
    if isinstance(affinity, NearestNeighbours):
        dtype = precision(X, DISTANCE) if X.shape[1] >= FEW_FEATURES else np.float64
    else:
        dtype = precision(X, affinity)
    return Samples(X, np.float64 if is_off_centre(X) else dtype)


def is_off_centre(X: Array) -> bool:
    """Whether outliers drag the mean so far that centring on it costs the other rows digits."""
    probe = X[:: max(len(X) // PROBE_ROWS, 1)].astype(float)
    median = np.median(probe, axis=0)
    radius = np.median(np.linalg.norm(probe - median, axis=1))
    drag = np.linalg.norm(X.mean(axis=0, dtype=float) - median)
    return bool(drag > MOST_DRAG * radius > 0)


def to_sphere(X: ArrayLike) -> Array:
    """Centre the samples, and scale each to norm √p.

    Returns
    -------
    array of shape (n, p)
    """
    X = finite("X", X, 2)
    return to_sphere_about(X.mean(axis=0), X)


def to_sphere_about(centre: Array, X: Array) -> Array:
    """√p (x - centre)/‖x - centre‖ for each row x. A row at the centre gives 0."""
    offsets = X - centre
    sizes = np.sqrt(np.vecdot(offsets, offsets) / X.shape[1])
    offsets /= np.where(sizes > 0, sizes, 1)[:, None]
    return offsets


def best_cut(values: Array) -> float:
    """The threshold of the best two clusters on a line, found by trying every cut.

    If the m points below a cut sum to s, once all n are centred, the variance between the two
    clusters is s²/(m (n - m)).
    """
    line = np.sort(values)
    n = len(line)
    m = np.arange(1, n)
    s = np.cumsum(line - line.mean())[:-1]
    between = s**2 / (m * (n - m))
    return line[between.argmax()]


def k_means(embedding: Array, k: int, rng: np.random.Generator) -> Array:
    """The labels of k-means. They are fewer than k only if the distinct points are."""
    if k == 2:
        line = embedding[:, 0]
        return (line > best_cut(line)).astype(np.int32)
    distinct = len(np.unique(embedding, axis=0))
    model = KMeans(min(k, distinct), n_init=RESTARTS, random_state=rng.integers(2**31))
    return model.fit_predict(embedding)


def kernel_eigenpairs(
    samples: Samples, kernel: Kernel, wanted: int, rng: np.random.Generator, t: Symmetric | None
) -> tuple[Array, Array]:
    """The largest eigenvalues of Ǩ = √p (K + (f(0) + τ f′(0)) P), and their eigenvectors."""
    p = samples.p
    K = samples.gram(kernel) if t is None else t.map(lambda entries: kernel(entries, p))
    K = K.with_diagonal(eigenvalue_shift(samples, kernel))
    constant = np.full((samples.n, 1), samples.n**-0.5)
    values, vectors = leading(K.__matmul__, constant, wanted, rng)
    return np.sqrt(p) * values, vectors


def partition(
    samples: Samples,
    affinity: Affinity,
    k: int,
    rng: np.random.Generator,
    t: Symmetric | None = None,
) -> Partition:
    """Cluster by the k - 1 leading eigenvectors that are not trivial.

    Kernels of one kind can share ``t``, the matrix of their arguments on these samples.
    """
    wanted = max(k - 1, 1)
    if isinstance(affinity, NearestNeighbours):
        values, vectors = graph_eigenpairs(samples, affinity.neighbours, wanted, rng)
    else:
        values, vectors = kernel_eigenpairs(samples, affinity, wanted, rng, t)
    # An eigenvector can differ between equal rows. Their labels must not.
    points = vectors[first_copies(samples)]
    return Partition(k_means(points, k, rng), vectors, values)


def accuracy(y: ArrayLike, labels: ArrayLike) -> float:
    """The share of samples in the right cluster, under the best matching of clusters to classes.

    Returns
    -------
    float
    """
    if np.ndim(y) != 1 or np.shape(y) != np.shape(labels):
        raise ValueError(f"y and labels must be equally long: {np.shape(y)}, {np.shape(labels)}")
    table = contingency_matrix(y, labels)
    classes, clusters = linear_sum_assignment(table, maximize=True)
    return float(table[classes, clusters].sum() / table.sum())
