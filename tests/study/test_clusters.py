import numpy as np

from rmtlib import study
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
