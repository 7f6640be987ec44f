import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from rmtlib.datasets import standardise, subsample

LABELS = np.repeat(["b", "a"], [60, 40])
ROWS = np.arange(100)[:, None]


def test_standardise_uses_one_scale_for_all_features():
    assert_allclose(standardise([[0, 0], [2, 14]]), [[-0.2, -1.4], [0.2, 1.4]])


@given(scale=st.floats(1e-3, 1e3), shift=st.floats(-1e3, 1e3))
def test_standardise_ignores_units(scale, shift):
    X = np.random.default_rng(0).normal(size=(10, 3))
    assert_allclose(standardise(scale * X + shift), standardise(X), atol=1e-8)


@pytest.mark.parametrize(
    ("X", "cause"), [([1, 2], "2 axes"), ([[1], [np.nan]], "NaN"), ([[0.1]] * 3, "no variance")]
)
def test_standardise_names_what_is_wrong(X, cause):
    with pytest.raises(ValueError, match=cause):
        standardise(X)


@given(n=st.integers(8, 80), seed=st.integers(0, 99))
def test_subsample_draws_distinct_rows_with_their_own_labels(n, seed):
    X, y = subsample(ROWS, LABELS, n, proportions=(0.25, 0.75), rng=seed)
    assert len(np.unique(X)) == n
    assert_array_equal(LABELS[X[:, 0]], y)
    assert abs(np.sum(y == "a") - n / 4) < 1


def test_subsample_is_balanced_shuffled_and_seeded():
    X, y = subsample(ROWS, LABELS, 60, rng=0)
    assert np.sum(y == "a") == 30
    assert set(y[:30]) == {"a", "b"}
    assert_array_equal(X, subsample(ROWS, LABELS, 60, rng=0)[0])
    assert set(X.flat) != set(subsample(ROWS, LABELS, 60, rng=1)[0].flat)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"n": 90}, "needs 45 samples of class 'a', but it has only 40"),
        ({"n": 0}, "n must be an integer"),
        ({"n": 2.5}, "n must be an integer"),
        ({"proportions": [1.0]}, "proportions must be 2"),
        ({"proportions": [0.9, 0.9]}, "proportions"),
        ({"proportions": [-0.5, 1.5]}, "proportions"),
        ({"y": LABELS[1:]}, "shapes"),
    ],
)
def test_subsample_names_what_is_wrong(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        subsample(**{"X": ROWS, "y": LABELS, "n": 10, **arguments})
