import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from rmtlib import AlphaBetaKernel, GaussianKernel, Mixture, PolynomialKernel, lssvm
from rmtlib.datasets import load_mnist, subsample
from rmtlib.gram import gram_matrix

F = GaussianKernel(1.0)


def assert_moments(law, run, rtol):
    scores = run.by_class()
    means = np.array([g.mean() for g in scores])
    np.testing.assert_allclose(means - run.prior, law.means - run.prior, rtol=rtol)
    np.testing.assert_allclose([g.var() for g in scores], law.variances, rtol=rtol)


@given(st.floats(0.5, 20), st.integers(2, 5000), st.floats(0.01, 100))
def test_error_has_its_closed_form_when_only_means_differ(gap, n, gamma):
    law = lssvm.asymptotic_scores(Mixture.two_classes(50, mean_gap=gap), F, n, gamma)
    assert law.error() == pytest.approx(norm.sf(gap / 2 / np.sqrt(gap + 200 / n)))


def test_theorem_matches_simulation_with_all_three_terms():
    model = Mixture.two_classes(1000, mean_gap=6, trace_gap=60, proportions=[0.4, 0.6])
    kernel = PolynomialKernel.from_derivatives(model.tau, 4, -1, 2)
    law = lssvm.asymptotic_scores(model, kernel, 500)
    terms = np.array([law.terms[name] for name in ("V1", "V2", "V3")])
    assert (terms / terms.sum(axis=0)).min() > 0.2  # A wrong term cannot hide.
    run = lssvm.simulate(model, kernel, 500, trials=40, rng=0)
    np.testing.assert_allclose([g.mean() - 0.2 for g in run.by_class()], law.means - 0.2, rtol=0.1)
    # At finite p, unequal traces move the two variances in opposite directions.
    assert sum(g.var() for g in run.by_class()) == pytest.approx(law.variances.sum(), rel=0.05)


@given(st.floats(0.1, 0.9), st.floats(0, 12), st.floats(-15, 40))
def test_no_threshold_beats_the_best(share, gap, traces):
    model = Mixture.two_classes(40, mean_gap=gap, trace_gap=traces, proportions=[share, 1 - share])
    law = lssvm.asymptotic_scores(model, F, 100)
    grid = law.means.mean() + np.linspace(-8, 8, 200) * law.variances.max() ** 0.5
    assert law.error("auto") <= min(map(law.error, grid)) + 1e-7


def test_a_flat_kernel_has_no_error_in_the_limit():
    flat = PolynomialKernel.from_derivatives(2, 4, 0, 2)
    law = lssvm.asymptotic_scores(Mixture.two_classes(64, correlation=0.4), flat, 256)
    assert law.error() == law.error("auto") == 0


@given(st.floats(0.1, 5), st.floats(-3, -0.1), st.floats(0.1, 5))
def test_corollary_two_means_a_positive_parabola(f, df, d2f):
    kernel = PolynomialKernel.from_derivatives(2, f, df, d2f)
    lowest = kernel(np.array(2 - df / d2f))
    assert abs(lowest) < 1e-9 or all(lssvm.polynomial_conditions(kernel, 2)) == (lowest > 0)


def test_a_parabola_is_its_own_taylor_expansion():
    X, kernel = np.random.default_rng(0).normal(size=(20, 5)), PolynomialKernel(1, -2, 3)
    np.testing.assert_allclose(lssvm.taylor_matrix(X, kernel, 1.7), gram_matrix(X, kernel))


@pytest.mark.parametrize(
    "kernel",
    [PolynomialKernel(1, -4.5, 0), PolynomialKernel(1, -7, 0), AlphaBetaKernel(1, 1)],
)
def test_refined_moments_are_exact_for_parabolas_even_in_low_dimension(kernel):
    model = Mixture.two_classes(
        24, mean_gap=3, trace_gap=5, correlation=0.6, proportions=[0.4, 0.6]
    )
    run = lssvm.simulate(model, kernel, 200, 1e-4, trials=600, n_test=400, rng=0)
    assert_moments(lssvm.refined_scores(model, kernel, 200, 1e-4), run, 0.06)


def test_refined_error_at_the_bottom_of_figure_one():
    model, flat = Mixture.two_classes(128, correlation=0.4), PolynomialKernel(1, -4, 8)
    simulated = lssvm.simulate(model, flat, 512, trials=80, n_test=1024, rng=0).error().mean
    law = lssvm.refined_scores(model, flat, 512)
    assert law.error() == pytest.approx(simulated, abs=0.007)
    g = np.linspace(-0.1, 0.1, 4001)
    np.testing.assert_allclose(np.trapezoid(law.density(g) * g, g), law.means, rtol=1e-3)


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.25, 0.75]])
def test_pool_prediction_matches_refitting_on_the_pool(shares):
    pool, gammas = subsample(*load_mnist((7, 9)), 1200, proportions=shares, rng=0), [1, 100, 1e4]
    predicted = lssvm.predict_error(*pool, F, [[64], [200]], gammas)
    runs = [lssvm.simulate(pool, F, n, gammas, trials=12_000 // n, rng=0) for n in (64, 200)]
    assert abs(predicted - [run.error().mean for run in runs]).mean() < 0.005


@pytest.mark.parametrize("threshold", ["prior", "auto", 0.1])
def test_a_grid_agrees_with_its_points(threshold):
    X, y = subsample(*load_mnist((7, 9)), 300, rng=0)
    sizes, gammas = np.array([16, 50, 120, 300, 600]), np.logspace(-1, 4, 6)
    grid = lssvm.predict_error(X, y, F, sizes[:, None], gammas, threshold)
    for i, j in [(0, 5), (1, 0), (2, 3), (3, 2), (4, 4)]:
        point = lssvm.predict_error(X, y, F, sizes[i], gammas[j], threshold)
        assert point == pytest.approx(grid[i, j], abs=3e-4)
    assert (grid[4] <= grid[3]).all()


def test_the_band_is_about_the_spread_between_pools():
    model = Mixture.two_classes(40, mean_gap=5)
    curves = [lssvm.learning_curve(*model.sample(300, seed), F, 100) for seed in range(40)]
    mean, margin = np.transpose(curves)
    assert margin.mean() == pytest.approx(1.96 * mean.std(), rel=0.4)
