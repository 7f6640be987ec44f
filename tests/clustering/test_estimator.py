import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_moons
from sklearn.utils.estimator_checks import parametrize_with_checks

from rmtlib import (
    AlphaBetaKernel,
    GaussianKernel,
    KernelSpectralClustering,
    Mixture,
    PolynomialKernel,
    clustering,
)
from rmtlib.baselines import UsualSpectralClustering
from rmtlib.clustering import NearestNeighbours, accuracy, estimator
from rmtlib.clustering.partition import k_means
from rmtlib.datasets import load_mnist, subsample


@parametrize_with_checks(
    [KernelSpectralClustering(), KernelSpectralClustering(2, GaussianKernel())]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_the_matrix_is_centred_with_a_zero_diagonal():
    X, P = np.random.default_rng(0).normal(size=(12, 5)), np.eye(12) - 1 / 12
    expected = P @ (np.exp(-cdist(X, X, "sqeuclidean") / 10) - np.eye(12)) @ P
    found = clustering.centred_kernel_matrix(X, GaussianKernel())
    np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("n", [30, 400])
@pytest.mark.parametrize(
    "kernel",  # The third has huge negative eigenvalues, and the fourth is almost constant.
    [AlphaBetaKernel(2, 1), GaussianKernel(), AlphaBetaKernel(-20, 1), GaussianKernel(1e5)],
)
@pytest.mark.parametrize("gap", [0, 20])
def test_eigenpairs_are_the_largest_of_the_dense_matrix(n, kernel, gap):
    X = (Mixture.two_classes(50, mean_gap=gap).sample(n, 0)[0] + 1e3).astype(np.float32)
    fit = KernelSpectralClustering(3, kernel, random_state=0).fit(X)
    K = clustering.centred_kernel_matrix(X, kernel, rescale=True)
    size = np.linalg.norm(K, 2)
    expected = np.linalg.eigvalsh(K - 2 * size / n)[:-3:-1]  # Without the constant vector.
    np.testing.assert_allclose(fit.eigenvalues_, expected, atol=1e-4 * size)
    np.testing.assert_allclose(K @ fit.embedding_, fit.embedding_ * expected, atol=1e-3 * size)


@given(st.lists(st.floats(-10, 10), min_size=3, max_size=30, unique=True))
def test_two_means_on_a_line_is_optimal(values):
    x = np.array(values)[:, None]
    labels = k_means(x, 2, np.random.default_rng(0))
    cost = sum(((x[labels == a] - x[labels == a].mean()) ** 2).sum() for a in np.unique(labels))
    assert cost <= KMeans(2, n_init=5, random_state=0).fit(x).inertia_ + 1e-9


def test_neighbours_agree_with_scikit_learn():
    X, _ = subsample(*load_mnist((2, 6)), 500, rng=0)
    ours = KernelSpectralClustering(2, NearestNeighbours(), random_state=0).fit_predict(X)
    assert accuracy(ours, UsualSpectralClustering(2, "nearest_neighbors").fit_predict(X)) > 0.99


PROBLEMS = {
    "covariances": Mixture.two_classes(128, correlation=0.55).sample(800, 0),
    "means": Mixture.two_classes(128, mean_gap=16).sample(800, 0),
    "norms": Mixture.two_classes(128, trace_gap=100).sample(800, 0),
    "moons": make_moons(800, noise=0.05, random_state=0),
    "blobs": make_blobs([400, 200, 150, 50], 20, random_state=0),
}


@pytest.mark.parametrize("cap", [3000, 700])
@pytest.mark.parametrize("name", PROBLEMS)
def test_the_default_solves_each_kind_and_reports_how(monkeypatch, name, cap):
    monkeypatch.setattr(estimator, "SELECTION_SAMPLES", cap)
    X, y = PROBLEMS[name]
    X, k = 300 * X + 1000, y.max() + 1
    fit = KernelSpectralClustering(k, random_state=0).fit(X)
    assert accuracy(y, fit.labels_) > 0.93
    again = KernelSpectralClustering(k, fit.kernel_, fit.normalise_, random_state=1).fit(X)
    assert accuracy(fit.labels_, again.labels_) > 0.995
    np.testing.assert_allclose(fit.eigenvalues_, again.eigenvalues_, rtol=1e-3)


@pytest.mark.parametrize("kernel", ["auto", PolynomialKernel(1, -5, 7)])
def test_the_same_seed_gives_the_same_partition_of_noise_whatever_the_labels(kernel):
    X = np.random.default_rng(0).normal(size=(300, 40))
    model = KernelSpectralClustering(4, kernel, random_state=5)
    np.testing.assert_array_equal(model.fit_predict(X), model.fit_predict(X, np.arange(300) % 4))


def test_accuracy_matches_clusters_to_classes():
    assert accuracy(list("aabbcc"), [2, 2, 0, 0, 0, 1]) == 5 / 6
