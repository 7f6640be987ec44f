import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from rmtlib import Mixture
from rmtlib.mixture import ENTRIES, class_counts
from rmtlib.sampling import splitter


@pytest.mark.parametrize("entries", ENTRIES)
def test_samples_have_the_moments_of_the_mixture(entries):
    model = Mixture.two_classes(
        4, mean_gap=8, correlation=0.6, trace_gap=2, proportions=[0.3, 0.7], entries=entries
    )
    found = Mixture.from_data(*model.sample(200_000, rng=0))
    np.testing.assert_allclose(found.means, model.means, atol=0.02)
    np.testing.assert_allclose(found.covariances, model.covariances, atol=0.05)
    np.testing.assert_allclose(found.proportions, [0.3, 0.7])


def test_separation_has_its_closed_form():
    gap = Mixture.two_classes(100, mean_gap=5, correlation=0.4).separation()
    assert gap == pytest.approx((5, 0, sum(2 * (100 - d) * 0.16**d for d in range(1, 100))))


def test_a_singular_covariance_samples_on_its_line():
    X, _ = Mixture([[0, 0]], [[[1, 2], [2, 4]]]).sample(100, rng=0)
    np.testing.assert_allclose(X[:, 1], 2 * X[:, 0], atol=1e-3)


def test_oracle_is_the_largest_weighted_density():
    model = Mixture.two_classes(5, mean_gap=1, correlation=0.5, proportions=[0.4, 0.6])
    X, _ = model.sample(300, rng=0)
    parts = zip(model.proportions, model.means, model.covariances, strict=True)
    densities = [c * multivariate_normal(mean, C).pdf(X) for c, mean, C in parts]
    np.testing.assert_array_equal(model.oracle(X), np.argmax(densities, axis=0))


@given(st.integers(1, 10_000), st.lists(st.floats(0.01, 1), min_size=1, max_size=6))
def test_class_counts_add_up_and_stay_within_one(n, weights):
    shares = np.divide(weights, sum(weights))
    counts = class_counts(n, shares)
    assert counts.sum() == n
    assert abs(counts - n * shares).max() <= 1


def test_draws_from_data_are_disjoint_and_keep_their_labels():
    X, y = np.arange(100.0)[:, None], np.tile(["b", "a"], 50)
    (A, a), (B, _) = splitter((X, y), [0.25, 0.75])([20, 40], np.random.default_rng(0))
    assert len({*A.flat, *B.flat}) == 60
    assert np.bincount(a).tolist() == [5, 15]
    np.testing.assert_array_equal(a, 1 - A[:, 0] % 2)


@pytest.mark.parametrize(
    ("covariance", "proportional_to"),
    [("spiked", [1, 1, 1, 6]), ("power-law", [1 / 2, 3**-0.5, 2**-0.5, 1])],
)
def test_the_spiked_and_the_power_law_covariance(covariance, proportional_to):
    _, C = Mixture.two_classes(4, covariance=covariance, correlation=0.5).covariances
    np.testing.assert_allclose(C, np.diag(proportional_to) * 4 / sum(proportional_to))
    _, C = Mixture.two_classes(4, covariance=covariance).covariances
    np.testing.assert_array_equal(C, np.eye(4))
