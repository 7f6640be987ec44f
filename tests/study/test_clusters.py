import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine

from rmtlib import Mixture, study
from rmtlib.study import answers


def test_one_correlated_gaussian_has_no_clusters_even_beside_a_category(data_of):
    counts = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(100, 6)) @ rng.normal(size=(6, 6))
        X[rng.random(X.shape) < 0.08] = np.nan
        site = rng.choice(["north", "south"], 100)
        found = study.find_clusters(data_of(X, categories={"site": site}), rng=rng)
        counts.append(found.labels.max())
    assert counts.count(1) >= 8  # The test errs once in twenty.


@pytest.mark.parametrize("shape", [np.exp, np.tanh, lambda Z: np.floor(np.exp(Z))])
def test_one_skewed_flat_or_counted_population_has_no_clusters(data_of, shape):
    counts = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        Z = 0.8 * rng.normal(size=(400, 6)) + 0.6 * rng.normal(size=(400, 1))
        counts.append(study.find_clusters(data_of(shape(Z)), rng=rng).labels.max())
    assert counts.count(1) >= 5


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer])
def test_real_groups_are_found_whatever_the_seed(data_of, load):
    data = data_of(load().data)
    assert all(study.find_clusters(data, rng=seed).labels.max() > 1 for seed in range(4))


def test_a_gap_in_one_column_and_a_difference_in_covariance_are_clusters(data_of):
    X = np.random.default_rng(0).normal(size=(200, 4))
    X[:60, 0] += 6
    assert study.find_clusters(data_of(X), rng=0).test.n_clusters == 2
    X, _ = Mixture.two_classes(128, correlation=0.6).sample(600, rng=0)
    assert study.find_clusters(data_of(np.exp(X)), rng=0).test.n_clusters == 2


def test_groups_are_counted_and_numbered_by_size(data_of):
    y = np.repeat([2, 1, 3], [50, 80, 30])
    X = np.random.default_rng(0).normal(size=(160, 5)) + 9 * np.eye(5)[y]
    found = study.find_clusters(data_of(X), rng=0)
    np.testing.assert_array_equal(found.labels, y)
    assert answers.any_clusters(found).startswith("Yes, 3,")


def test_a_number_that_is_asked_for_is_not_passed_off_as_found(data_of):
    found = study.find_clusters(data_of(np.arange(24).reshape(12, 2) ** 2), k=3, rng=0)
    assert set(found.labels) == {1, 2, 3}
    assert answers.any_clusters(found).startswith("This file cannot tell")
    assert answers.any_clusters(found).endswith("makes 3, as you asked.")
