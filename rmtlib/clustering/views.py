"""A few quick looks at the rows, and how far apart the clusters of each lie."""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.cluster.vq import vq
from scipy.linalg import eigh, qr

from rmtlib.checks import Array
from rmtlib.clustering.partition import to_sphere_about

RATIOS = {"α = β": 1.0, "β alone": 0.0}  # α/β of the kernels.
FEW_DIMENSIONS = 3  # Up to so many, a sphere is too small for those kernels.
# If one axis holds this share of the variance, the sphere has any cloud gathered at its two poles.
ONE_AXIS = 0.95
SINGLE_AXES = 4  # So many principal axes are each cut in two.
KRYLOV_STEPS = 6
WARD_ROWS = 150  # k-means starts from Ward's clusters of so many rows.
LLOYD_STEPS = 5
SMALLEST_SHARE = 0.02  # A cluster holds at least this share of the rows,
SMALLEST_SIZE = 5  # and at least so many. The others are outliers.


def views(Y: Array, most: int, rng: np.random.Generator) -> Iterator[tuple[str, int, Array]]:
    """Each view's name, a number of clusters k up to ``most``, and the points to look for them in.

    ``Y`` holds the centred rows on their principal axes, the widest first.
    """
    rank = Y.shape[1]
    variances = np.mean(Y**2, axis=0)
    for k in range(2, most + 1):
        yield "principal axes", k, Y[:, : k - 1]
    for j in range(1, min(SINGLE_AXES, rank)):
        yield f"axis {j + 1}", 2, Y[:, [j]]
    if rank > 1:
        for k in range(2, min(most, 3) + 1):
            yield "norms", k, log_norms(Y)
        # Whitening stops at the median axis. With p ≥ n, it would make all norms equal.
        yield "whitened norms", 2, log_norms(Y / np.sqrt(variances + np.median(variances)))
    if rank > FEW_DIMENSIONS and variances[0] < ONE_AXIS * variances.sum():
        directions = to_sphere_about(np.zeros(rank), Y).astype(np.float32)
        t = directions @ directions.T / np.float32(rank)
        np.fill_diagonal(t, 0)
        spread = np.linalg.norm(variances) / variances.sum()  # Of t: 1/√p for white rows.
        for name, ratio in RATIOS.items():
            vectors = rough_eigenvectors(t * (t + np.float32(ratio * spread)), most - 1, rng)
            for k in range(2, most + 1):
                yield name, k, vectors[:, : k - 1]


def log_norms(Y: Array) -> Array:
    """The logarithms of the rows' squared norms, as a column."""
    squared_norms = np.vecdot(Y, Y)
    return np.log(squared_norms + 1e-6 * squared_norms.mean())[:, None]


def rough_eigenvectors(K: Array, wanted: int, rng: np.random.Generator) -> Array:
    """The leading eigenvectors of P K P, from a block Krylov space of a fixed size.

    Spikes are found well. In the bulk, where an exact search is slow, any vector will do.
    """
    block: Array = rng.standard_normal((len(K), wanted + 1), dtype=K.dtype)
    basis: Array = np.full((len(K), 1), len(K) ** -0.5, dtype=K.dtype)
    images = []
    for _ in range(min(KRYLOV_STEPS, (len(K) - 1) // (wanted + 1))):
        for _ in range(2):  # Once is not enough in single precision.
            block = block - basis @ (basis.T @ block)
        block = qr(block, mode="economic", check_finite=False)[0]
        basis = np.hstack([basis, block])
        block = K @ block
        images.append(block)
    basis = basis[:, 1:]
    _, coordinates = eigh(basis.T @ np.hstack(images), check_finite=False)
    return basis @ coordinates[:, ::-1][:, :wanted]


def quick_k_means(points: Array, k: int) -> Array:
    """Labels from a few steps of k-means. The rows must be in random order."""
    rows = points[:WARD_ROWS]
    labels = ward_labels(rows, k)
    for _ in range(LLOYD_STEPS):
        members = labels == np.flatnonzero(np.bincount(labels))[:, None]
        centres = members @ rows / members.sum(axis=1, keepdims=True)
        rows = points
        labels, _ = vq(rows, centres, check_finite=False)
    return labels


def ward_labels(rows: Array, k: int) -> Array:
    """Ward's tree, cut in k. SciPy's ``fcluster`` takes longer to check the tree than to cut it."""
    n = len(rows)
    merges = linkage(rows, "ward")[: n - k, :2].astype(int)
    parents = np.arange(2 * n - k)
    parents[merges] = np.arange(n, 2 * n - k)[:, None]
    for _ in range(n.bit_length()):  # Each pass doubles the step towards the root.
        parents = parents[parents]
    return parents[:n]


def separation(points: Array, labels: Array) -> tuple[float, int]:
    """How far apart the two closest clusters are, in standard deviations.

    On the line through their centres, clusters a and b have the means m and the variances v:

        d = min over a ≠ b of (1 - 1/√(2 n_ab)) |m_a - m_b| / √((v_a + v_b)/2).

    The first factor takes off about one standard error, where n_ab is the smaller cluster's size:
    a few rows in a heavy tail are often tight by chance. With many rows, the halves of one Gaussian
    have d = 2.65, and those of a uniform law 3.46.

    Returns
    -------
    d : float
        0 if there are not two clusters.
    clusters : int
        How many there are, without those that are too small to count.
    """
    sizes = np.bincount(labels)
    names = np.flatnonzero(sizes >= max(SMALLEST_SIZE, SMALLEST_SHARE * len(labels)))
    if len(names) < 2:
        return 0.0, 1
    weights = (labels == names[:, None]) / sizes[names, None]  # They average over a cluster.
    centres = weights @ points
    variances = np.empty((len(names), len(names)))
    for a, name in enumerate(names):
        offsets = points[labels == name] - centres[a]
        along = offsets @ (centres - centres[a]).T  # Stretched by the distance to each centre.
        variances[a] = np.sum(along**2, axis=0) / (len(along) - 1)
    pairs = ~np.eye(len(names), dtype=bool)
    squared_distances = ((centres[:, None] - centres) ** 2).sum(axis=2)[pairs]
    widths = np.sqrt((variances + variances.T)[pairs] / 2)
    ratios = squared_distances / np.maximum(widths, 1e-9 * squared_distances)
    smaller = np.minimum.outer(sizes[names], sizes[names])[pairs]
    return float(np.min((1 - 1 / np.sqrt(2 * smaller)) * ratios)), len(names)
