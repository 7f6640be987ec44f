r"""Are the clusters real, and how many? A test against one Gaussian, on the rotation null.

Write the centred rows as U S Vᵀ. If they are one Gaussian, of any mean and covariance, then U is a
uniformly random orthonormal frame orthogonal to 1, independent of S and V. So a fresh frame U′
gives data U′ S Vᵀ that is exchangeable with the real data, and nothing is estimated.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import qr, svd

from rmtlib.checks import Array, Seed, count, finite
from rmtlib.clustering.views import quick_k_means, separation, views
from rmtlib.linalg import row_key

LEVEL = 0.05
MOST_CLUSTERS = 10
ROWS_A_CLUSTER = 8  # k clusters are looked for only in 8 k rows or more.
RANK_TOLERANCE = 1e-6  # Axes so much narrower than the first may be rounding errors.
MIXED_UNITS = 3  # If columns' spreads differ by this factor, standardised ones are tried too.
WELL_APART = 4.2  # A separation at which two Gaussians overlap by about 1%.
CLEAR_SCORE = 4  # A score that chance hardly ever gives.
SEARCHED = 10  # Different rows are looked for among so many times the rows that are wanted.
COARSE_GRID = 20  # On a grid with fewer cells than this for each distinct row, rows tie by chance.


class Split(NamedTuple):
    """The clusters that k-means found in one view of the rows.

    Attributes
    ----------
    view : str
    clusters : int
    separation : float
        The distance between the two closest clusters, in their standard deviations.
    expected : float
        Its mean over the rotated copies.
    score : float
        The excess of ``separation`` over ``expected``, in the copies' standard deviations.
    """

    view: str
    clusters: int
    separation: float
    expected: float
    score: float

    @property
    def is_well_apart(self) -> bool:
        """Whether a gap divides the clusters, and chance does not explain it."""
        return self.score > CLEAR_SCORE and self.separation > WELL_APART


class GaussianTest(NamedTuple):
    """The outcome of :func:`single_gaussian_test`.

    Attributes
    ----------
    pvalue : float
        The share of all data sets, the real one included, whose statistic is at least as large.
    statistic : float
        The largest score of any split.
    null : array of shape (draws,)
        The same statistic for each rotated copy.
    splits : list of Split
    """

    pvalue: float
    statistic: float
    null: Array
    splits: list[Split]

    @property
    def n_clusters(self) -> int:
        """1 unless the test rejects at 5%. Else the most clusters that are all well apart.

        If no split has such clusters, the one with the best score decides.
        """
        if self.pvalue > LEVEL:
            return 1
        apart = [split.clusters for split in self.splits if split.is_well_apart]
        best = max(self.splits, key=lambda split: split.score)
        return max(apart, default=best.clusters)


def single_gaussian_test(
    X: ArrayLike, *, draws: int = 40, max_samples: int = 2000, rng: Seed = None
) -> GaussianTest:
    """Test whether the rows of ``X`` are one Gaussian, of any mean and covariance.

    k-means looks for 2 to 10 clusters in several views of the rows: their principal axes, their
    norms, and the eigenvectors of two α-β kernels. The separation of each split is scored against
    rotated copies of the data, and the best score is ranked among the copies' own best scores.

    A small p-value means "not one Gaussian", which is weaker than "has a gap": one flat or skewed
    group can be rejected too. Heavy tails alone seldom are. Copies of a row count once, and with
    fewer than 16 different rows the p-value is 1.

    Parameters
    ----------
    X : array of shape (n, p)
    draws : int
        The number of rotated copies. The p-value is at least 1/(draws + 1).
    max_samples : int
        Of more rows, so many are drawn at random. This bounds the time.
    rng : int, numpy.random.Generator or None

    Returns
    -------
    GaussianTest
        With ``pvalue`` and ``n_clusters``.

    Examples
    --------
    >>> from rmtlib import Mixture, clustering
    >>> X, y = Mixture.two_classes(p=20, mean_gap=36).sample(200, rng=0)
    >>> test = clustering.single_gaussian_test(X, rng=0)
    >>> round(test.pvalue, 3), test.n_clusters
    (0.024, 2)
    >>> clustering.single_gaussian_test(X[y == 0], rng=0).n_clusters
    1
    """
    X = finite("X", X, 2)
    draws = count("draws", draws, 2)
    rng = np.random.default_rng(rng)
    X = independent_rows(X, count("max_samples", max_samples, 2 * ROWS_A_CLUSTER), rng)
    most = min(MOST_CLUSTERS, len(X) // ROWS_A_CLUSTER)
    if most < 2:
        return GaussianTest(1.0, 0.0, np.zeros(draws), [])

    U, shapes = factorise(X)
    names, clusters, observed = zip(*measure(U, shapes, most, rng), strict=True)
    separations = [list(observed)]
    for _ in range(draws):
        frame = random_frame(len(U), U.shape[1], rng)
        separations.append([d for _, _, d in measure(frame, shapes, most, rng)])

    expected, scores = standardise(np.array(separations))
    statistics = scores.max(axis=1)
    columns = zip(names, clusters, observed, expected[0].tolist(), scores[0].tolist(), strict=True)
    return GaussianTest(
        pvalue=float(np.mean(statistics >= statistics[0])),
        statistic=float(statistics[0]),
        null=statistics[1:],
        splits=[Split(*column) for column in columns],
    )


def random_frame(n: int, rank: int, rng: np.random.Generator) -> Array:
    """Uniformly random orthonormal columns, orthogonal to 1: Gram-Schmidt on centred noise."""
    noise = rng.standard_normal((rank, n), dtype=np.float32).T
    Q, R = qr(noise - noise.mean(axis=0), mode="economic", check_finite=False)
    return Q * np.copysign(1, np.diag(R))


def factorise(X: Array) -> tuple[Array, dict[str, Array]]:
    """U, and the matrices A for which U A holds the centred rows on their principal axes.

    There is one A for the columns as they are, and maybe one for standardised columns. Rotations
    keep each column's variance, so this choice is the same for every copy.
    """
    centred = X[:, np.ptp(X, axis=0) > 0]
    centred = centred - centred.mean(axis=0)
    centred /= abs(centred).max()
    spreads = centred.std(axis=0)
    standardised = centred / spreads
    U, s, _ = svd(standardised, full_matrices=False)
    U = U[:, : min(np.count_nonzero(s > RANK_TOLERANCE * s[0]), len(X) - 1)]

    scalings = {"": centred}
    if spreads.max() > MIXED_UNITS * np.quantile(spreads, 0.25):
        scalings[", standardised"] = standardised
    shapes = {}
    for suffix, columns in scalings.items():
        axes, widths, _ = svd(U.T @ columns, full_matrices=False)
        shapes[suffix] = (axes * widths / widths[0]).astype(np.float32)
    return U.astype(np.float32), shapes


def measure(
    U: Array, shapes: dict[str, Array], most: int, rng: np.random.Generator
) -> list[tuple[str, int, float]]:
    """The name, the number of clusters and the separation of each view of the rows U A."""
    results = []
    for suffix, A in shapes.items():
        for name, k, points in views(U @ A, most, rng):
            points = points.astype(float)
            d, clusters = separation(points, quick_k_means(points, k))
            results.append((name + suffix, clusters, d))
    return results


def standardise(values: Array) -> tuple[Array, Array]:
    """Set each row against the others, column by column. All rows are treated alike.

    Returns
    -------
    means, scores : arrays of the shape of ``values``
        The others' mean, and the excess over it in their standard deviations.
    """
    others = np.array([np.delete(values, i, axis=0) for i in range(len(values))])
    means = others.mean(axis=1)
    return means, (values - means) / np.maximum(others.std(axis=1, ddof=1), 1e-9)


def independent_rows(X: Array, most: int, rng: np.random.Generator) -> Array:
    """At most so many rows, in random order, without copies.

    Only on a coarse grid are equal rows taken for different samples. They are then spread over
    their cell, which undoes the rounding.
    """
    if len(X) > SEARCHED * most:
        X = X[rng.choice(len(X), SEARCHED * most, replace=False)]
    first = {row_key(row): i for i, row in enumerate(X)}
    if ROWS_A_CLUSTER <= len(first) < len(X):
        steps = np.array([np.diff(np.unique(column)).min(initial=np.inf) for column in X.T])
        log_cells = np.log1p(np.ptp(X, axis=0) / steps).sum()
        if log_cells < np.log(COARSE_GRID * len(first)):
            rows = X[rng.permutation(len(X))[:most]]
            return rows + rng.uniform(-0.5, 0.5, rows.shape) * np.where(steps < np.inf, steps, 0)
    return X[rng.permutation(list(first.values()))[:most]]
