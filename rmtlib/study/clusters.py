"""Whether a table has clusters, how many, and which row is in which. No label is used."""

from typing import NamedTuple

import numpy as np
from sklearn.decomposition import PCA

from rmtlib.checks import Array, Seed
from rmtlib.clustering import GaussianTest, KernelSpectralClustering
from rmtlib.clustering.null import ROWS_A_CLUSTER
from rmtlib.datasets import UnusableFile
from rmtlib.study.cores import threads_for
from rmtlib.study.data import Data
from rmtlib.study.margins import one_cloud_test


class Clusters(NamedTuple):
    """The test against one cloud, and the clustering of all rows.

    Attributes
    ----------
    test : GaussianTest
    model : KernelSpectralClustering
        Fitted with the test's number of clusters, unless another was asked for.
    labels : array of shape (n,)
        Each row's cluster, from 1, the largest first.
    picture : array of shape (n, 1) or (n, 2)
        Where to draw the rows: on the leading eigenvector or, for over two clusters, on two
        principal axes. Two eigenvectors would put most of many clusters on one spot.
    numbers_only : bool
        Whether categorical columns were left out.
    """

    test: GaussianTest
    model: KernelSpectralClustering
    labels: Array
    picture: Array
    numbers_only: bool

    @property
    def are_apart(self) -> bool:
        """Whether the test saw a gap between clusters, and not only a shape that is no Gaussian."""
        return any(split.is_well_apart for split in self.test.splits)


def find_clusters(data: Data, k: int | None = None, pool: int = 2000, rng: Seed = None) -> Clusters:
    """Test at most ``pool`` independent rows for clusters, then cluster all rows.

    Categories are groups by definition, so they are left out if any numeric column varies.

    Returns
    -------
    Clusters
    """
    rng = np.random.default_rng(rng)
    numeric = data.encoded[:, : data.gaps.shape[1]]
    numbers_only = bool(np.ptp(numeric, axis=0).any())
    X = numeric if numbers_only else data.encoded

    _, independent = np.unique(data.units, return_index=True)
    # Filled cells share one value, and could pass for a cluster.
    complete = independent[~data.gaps[independent].any(axis=1)]
    tested = complete if 2 * len(complete) >= len(independent) else independent
    most = max(pool, 2 * ROWS_A_CLUSTER)
    with threads_for((min(len(X), most), X.shape[1])):
        test = one_cloud_test(X[rng.permutation(tested)[:most]], rng)

    _, distinct, copy_of = np.unique(data.copies, return_index=True, return_inverse=True)
    if k and k > len(distinct):
        raise UnusableFile(f"{data.source}: {len(distinct)} different rows make no {k} clusters")
    model = KernelSpectralClustering(k or test.n_clusters, random_state=rng)
    with threads_for(X.shape):
        model.fit(X[distinct])
    labels = model.labels_[copy_of]
    ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    picture = model.embedding_[copy_of]
    if model.n_clusters_ > 2:
        picture = PCA(min(X.shape[1], 2), random_state=0).fit_transform(X / model.scale_)
    return Clusters(test, model, ranks[labels] + 1, picture, numbers_only)
