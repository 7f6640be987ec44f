import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_digits

from rmtlib import LSSVM, study
from rmtlib.study import answers, curve


def test_noise_promises_nothing(data_of):
    covered = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        data = data_of(rng.normal(size=(45, 20)), rng.integers(2, size=45))
        found = study.error_curve(data, study.cross_validate(data, rng), trials=4, rng=rng)
        assert found.forecast is None
        assert answers.more_rows(data, found).startswith("This file cannot tell")
        rates = [*found.measured.values(), *found.predicted.values()]
        covered += [low < 0.5 < high for _, low, high in rates]
    assert len(covered) == 48 and np.mean(covered) >= 0.85


def test_the_curve_holds_the_errors_on_rows_outside_the_file(data_of):
    X, y = load_digits(return_X_y=True)
    rng = np.random.default_rng(0)

    def truth(n):
        splits = (np.split(rng.permutation(len(X)), [n]) for _ in range(5))
        return np.mean([1 - LSSVM().fit(X[a], y[a]).score(X[b], y[b]) for a, b in splits])

    rows = rng.permutation(len(X))[:200]
    data = data_of(X[rows], y[rows])
    found = study.error_curve(data, study.cross_validate(data, rng), trials=2, rng=rng)
    assert found.trend == "falling"
    assert found.forecast.value < found.measured[180].value
    for n, rate in [*found.measured.items(), *found.predicted.items(), (400, found.forecast)]:
        assert rate.low < truth(n) < rate.high


def test_the_theory_never_sees_the_rows_that_tuned_it(data_of, monkeypatch):
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    data = data_of(rng.normal(size=(60, 5)) + y[:, None], y)
    measurement = study.cross_validate(data, rng)
    fit = data.fit
    tuned_on = {}
    overlaps = []

    def spy_on_fit(rows):
        model = fit(rows)
        tuned_on[model] = rows
        return model

    def spy_on_theory(data, model, rows, sizes, most):
        overlaps.append(len(np.intersect1d(tuned_on[model], rows)))
        return np.full(3, 0.5)

    monkeypatch.setattr(data, "fit", spy_on_fit)
    monkeypatch.setattr(curve, "_predict", spy_on_theory)
    study.error_curve(data, measurement, trials=4, rng=rng)
    assert overlaps == [0, 0, 0, 0]


def test_a_small_pool_keeps_a_rare_class_and_says_how_far_it_reaches(data_of):
    y = np.arange(400) < 6
    data = data_of(np.random.default_rng(0).normal(size=(400, 3)) + 4 * y[:, None], y)
    found = study.error_curve(data, study.cross_validate(data, 0), trials=2, pool=60, rng=0)
    [n] = found.predicted
    assert n == pytest.approx(100, abs=1)
    assert found.refusal == "a pool of 60 rows predicts up to 120"


def test_a_curve_that_has_reached_the_best_error_is_not_said_to_fall(data_of):
    y = np.arange(600) % 2
    data = data_of(np.random.default_rng(0).normal(size=(600, 1)) + 7 * y[:, None], y)
    found = study.error_curve(data, study.cross_validate(data, 0), trials=2, rng=0)
    assert answers.more_rows(data, found).startswith("Hardly")
    assert found.forecast.low <= stats.norm.sf(3.5) <= found.forecast.high


def test_the_forecast_by_hand():
    measured = {25: study.Rate(0.4, 0.3, 0.5), 100: study.Rate(0.1, 0.06, 0.15)}
    falling = (0.1 * 0.25**0.292893, 0.06 * 0.5, 0.15)
    assert curve._forecast(measured, 200, is_falling=True) == pytest.approx(falling)
    assert curve._forecast(measured, 200, is_falling=False).value == 0.1
