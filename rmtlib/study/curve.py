"""The error against the number of rows: measured, predicted by the theory, and forecast.

The labelled rows are cut in two. One half tunes and trains. The other tests, and is the pool from
which the theory predicts. Then the halves change places.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit
from sklearn.pipeline import Pipeline

from rmtlib.checks import Array, Seed
from rmtlib.lssvm import learning_curve
from rmtlib.lssvm.decisions import targets
from rmtlib.lssvm.pool import REACH, SMALLEST
from rmtlib.sampling import thin
from rmtlib.study.cores import side_by_side
from rmtlib.study.data import Data
from rmtlib.study.validation import INFLATION, Measurement, Rate, deal, with_interval

FEWEST_ROWS = 2  # Of each class, in a training set or a pool.
MOST_TRIALS = 10  # By default, a point rests on so many training sets,
TRIAL_ROWS = 4000  # or, in a larger table, on as many as make up this number of rows.
CLEAR = 1.645  # A fall of so many standard errors comes by chance once in twenty.
# If the part of the error that rows can remove goes as 1/√n, then the step from n to 2n gains
# 1 - 1/√2 of what the two steps from n/4 to n did: that is this share of their mean.
USUAL_SHARE = 2 * (1 - 0.5**0.5)
ONE_POINT = 0.01  # A smaller difference between errors does not matter.


class Curve(NamedTuple):
    """Errors by training size.

    Attributes
    ----------
    measured : dict of Rate
        Of the whole procedure: on a quarter of the rows, on half, and in the cross-validation.
    predicted : dict of Rate
        By :func:`rmtlib.lssvm.learning_curve`, for a quarter, half and all of the rows.
    refusal : str
        Why ``predicted`` lacks some of these sizes, if it does.
    forecast : Rate or None
        With twice the rows. Its interval reaches from "the fall goes on undiminished" to "it has
        stopped". None unless the classifier clearly beats guessing: else there is no trend.
    trend : {"falling", "flat", "unclear"}
        Whether the measured fall is beyond chance, or too small for twice the rows to gain a point,
        or neither. Unless it is falling, the forecast's value is the measured error.
    """

    measured: dict[int, Rate]
    predicted: dict[int, Rate]
    refusal: str
    forecast: Rate | None
    trend: str


class Split(NamedTuple):
    """A mask of the labelled rows that test, the other half of the rows, and half of that."""

    tested: Array
    half: Array
    quarter: Array


def error_curve(
    data: Data,
    measurement: Measurement,
    trials: int | None = None,
    pool: int = 2000,
    rng: Seed = None,
) -> Curve:
    """Measure and predict the error with fewer rows, and forecast it with twice as many.

    Each point rests on ``trials`` training sets, rounded up to an even number. The theory sees at
    most ``pool`` rows at a time.

    Returns
    -------
    Curve
    """
    rng = np.random.default_rng(rng)
    rows = data.labelled
    N = len(rows)
    halvings = math.ceil((trials or min(TRIAL_ROWS / N, MOST_TRIALS)) / 2)

    splits = []
    for _ in range(halvings):
        side = deal(data, 2, rng)
        for tested in (side == 0, side == 1):
            splits.append(Split(tested, rows[~tested], _half_of(data, rows[~tested], rng)))
    quarter = round(np.mean([len(split.quarter) for split in splits]))
    sizes = np.array([quarter, round(N / 2), N])
    outcomes = side_by_side(partial(_run, data, sizes, pool), splits, data.encoded.shape)
    mistakes, predictions, refusals = zip(*outcomes, strict=True)
    risks = np.sum(mistakes, axis=0) / halvings  # (2, N): each row's share of mistakes.
    refusal = max(refusals)

    units = data.units[rows]
    trained = round(N - N / len(np.unique(measurement.folds)))
    smaller = [with_interval(risk.mean(), units) for risk in risks]
    measured = {quarter: smaller[0], int(sizes[1]): smaller[1], trained: measurement.error}

    predicted = {}
    if not refusal:
        seen = units[thin(data.classes[rows], 2 * pool)]
        means = zip(sizes.tolist(), np.mean(predictions, axis=0), strict=True)
        predicted = {n: with_interval(error, seen) for n, error in means if np.isfinite(error)}
        if N not in predicted:
            refusal = f"a pool of {pool:,} rows predicts up to {REACH * pool:,}"
        nearest = dict(zip(sizes.tolist(), [*smaller, measurement.error], strict=True))
        if any(_contradicts(nearest[n], rate.value) for n, rate in predicted.items()):
            predicted = {}
            refusal = "it leaves the measured intervals, so it does not suit this table"

    if not measurement.beats_guessing or quarter >= trained:
        return Curve(measured, predicted, refusal, None, "unclear")
    gains = risks[0] - (measurement.predicted != data.classes[rows])
    trend = _trend(gains, units)
    forecast = _forecast(measured, 2 * N, trend == "falling")
    return Curve(measured, predicted, refusal, forecast, trend)


def _run(data: Data, sizes: Array, pool: int, split: Split) -> tuple[Array, Array | None, str]:
    """One split's mistakes after a quarter and after half, and its predictions or their refusal."""
    tested = data.labelled[split.tested]
    models = [data.fit(split.quarter), data.fit(split.half)]
    mistakes = np.zeros((2, len(data.labelled)), dtype=bool)
    for wrong, model in zip(mistakes, models, strict=True):
        wrong[split.tested] = model.predict(data.X[tested]) != data.classes[tested]
    try:
        return mistakes, _predict(data, models[1], split, sizes, pool), ""
    except ValueError as refusal:
        return mistakes, None, str(refusal)


def _half_of(data: Data, rows: Array, rng: np.random.Generator) -> Array:
    """Half of each class's rows, but two at least. A unit's rows come and go together."""
    luck = rng.random(data.units.max() + 1)[data.units]
    kept = []
    for label in np.unique(data.classes[rows]):
        members = rows[data.classes[rows] == label]
        size = max((len(members) + rng.integers(2)) // 2, FEWEST_ROWS)
        kept.append(members[np.argsort(luck[members], kind="stable")[:size]])
    return np.sort(np.concatenate(kept))


def _predict(data: Data, model: Pipeline, split: Split, sizes: Array, most: int) -> Array:
    """The theory's error from the tested rows, at the others' settings. NaN is out of reach."""
    k = len(data.names)
    independent = data.one_of_each(data.units, data.labelled[split.tested])
    counts = np.bincount(data.classes[independent], minlength=k)
    if counts.min() < FEWEST_ROWS or counts.sum() < SMALLEST:
        raise ValueError(
            f"it takes {2 * SMALLEST} independent rows, and {2 * FEWEST_ROWS} of every class"
        )
    pool = independent[thin(data.classes[independent], most)]

    # Sizes count independent rows. The whole table is so exactly twice this half.
    n = 2 * len(independent) * sizes / sizes[-1]
    in_reach = (n >= max(SMALLEST, k)) & (n <= REACH * len(pool))
    errors = np.full(len(sizes), np.nan)
    if in_reach.any():
        classifier = model[-1]
        X = classifier.features(model[0].transform(data.X[pool]))
        y = data.classes[pool]
        threshold: float | str = "auto"
        if k == 2:  # What carries over to other rows is its distance from the mean target.
            tuned_on = data.classes[data.one_of_each(data.copies, split.half)][classifier.support_]
            threshold = classifier.threshold_ - targets(tuned_on).mean() + targets(y).mean()
        curve = learning_curve(X, y, classifier.kernel_, n[in_reach], classifier.gamma_, threshold)
        errors[in_reach] = curve.mean
    return errors


def _contradicts(measured: Rate, prediction: float) -> bool:
    return not measured.low - ONE_POINT <= prediction <= measured.high + ONE_POINT


def _trend(gains: Array, units: Array) -> str:
    """Judge the fall from each row's gain between the smallest training size and the largest."""
    fall = gains.mean()
    by_unit = np.bincount(units, gains - fall)
    variance = INFLATION * (np.sum(by_unit**2) + 1)  # One more, for a change that no row showed.
    margin = CLEAR * np.sqrt(variance) / len(gains)
    if fall > margin:
        return "falling"
    return "flat" if (fall + margin) / 2 < ONE_POINT else "unclear"  # It spans two doublings.


def _forecast(measured: dict[int, Rate], n: int, is_falling: bool) -> Rate:
    """Carry the curve on from its last point, as a line in log odds against log n.

    The value takes a share of the whole curve's slope. The interval's lower end takes the steepest
    slope that leads to the last point, and its upper end none.
    """
    *earlier, last = sorted(measured)
    error, low, high = measured[last]
    floor = high / 100  # Log odds need an error above 0.
    odds = {size: logit(np.clip(rate.value, floor, 1 - floor)) for size, rate in measured.items()}
    slopes = [(odds[last] - odds[size]) / math.log(last / size) for size in earlier]
    reach = math.log(n / last)
    steepest = min(*slopes, 0.0)
    value = expit(logit(error) + USUAL_SHARE * slopes[0] * reach) if is_falling else error
    return Rate(float(value), float(expit(logit(low) + steepest * reach)), high)
