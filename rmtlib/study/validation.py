"""The error of the whole procedure, by cross-validation, and whether it beats chance."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtr
from scipy.stats import rankdata
from sklearn.pipeline import Pipeline

from rmtlib.checks import Array, Seed
from rmtlib.lssvm.decisions import calibrate, log_probabilities
from rmtlib.study.cores import side_by_side
from rmtlib.study.data import Data

LEVEL = 0.01  # Of the tests. The page makes several, so it asks for more than the usual 5%.
MANY_ROWS = 1000  # Up to so many rows there are ten folds, and beyond it five.
# Row i helps to predict row j, and j to predict i, so their mistakes go together. On noise that
# doubles the variance of a cross-validated mean, as if there were half as many rows.
INFLATION = 2
LEAST_PROBABILITY = 1e-6  # Not 0, so that one mislabelled row cannot decide the calibration.


class Rate(NamedTuple):
    """An error rate, and the ends of its 95% interval."""

    value: float
    low: float
    high: float


def with_interval(error: float, units: Array) -> Rate:
    """Jeffreys' interval for a cross-validated error on rows that belong to these units.

    Units of m₁, m₂, … rows are worth (Σ m)²/Σ m² independent rows. With n half of that, the
    ends are the 2.5% and 97.5% points of the law Beta(n e + ½, n (1 - e) + ½).
    """
    _, m = np.unique(units, return_counts=True)
    n = m.sum() ** 2 / np.sum(m**2) / INFLATION
    low, high = betaincinv(n * error + 0.5, n * (1 - error) + 0.5, [0.025, 0.975])
    return Rate(float(error), float(min(low, error)), float(max(high, error)))


class Measurement(NamedTuple):
    """What cross-validation found. The arrays have one entry for each labelled row.

    Attributes
    ----------
    folds : array
    predicted : array
        The class that a fit on the other folds gave.
    probability : array
        That fit's probability for it, at the slope that suits the other folds.
    slope : float
        The one that suits all folds: see :func:`calibrated`.
    error : Rate
    pvalue : float
        Against the hypothesis that the features say nothing of the class.
    confusion : array of shape (k, k)
        How many rows of each class (down) were put in each class (across).
    """

    folds: Array
    predicted: Array
    probability: Array
    slope: float
    error: Rate
    pvalue: float
    confusion: Array

    @property
    def guessing(self) -> float:
        """The error of always answering the largest class."""
        sizes = self.confusion.sum(axis=1)
        return float(1 - sizes.max() / sizes.sum())

    @property
    def is_significant(self) -> bool:
        """Whether the features say anything of the class."""
        return self.pvalue <= LEVEL

    @property
    def beats_guessing(self) -> bool:
        """Whether they say enough to make the error clearly smaller."""
        return self.is_significant and self.error.high < self.guessing


def cross_validate(data: Data, rng: Seed = None) -> Measurement:
    """Predict each labelled row by a fit, tuning included, that saw neither it nor its twins.

    Returns
    -------
    Measurement
    """
    rows = data.labelled
    classes = data.classes[rows]
    k = len(data.names)
    folds = 10 if len(rows) <= MANY_ROWS else 5
    if data.is_balanced:  # With more folds, a tested class would be smaller than its rivals.
        folds = min(folds, data.samples.max())
    fold_of = deal(data, folds, rng)

    probabilities = np.empty((len(rows), k))

    def hold_out(fold: int) -> None:
        tested = fold_of == fold
        probabilities[tested] = class_probabilities(data.fit(rows[~tested]), data, rows[tested])

    side_by_side(hold_out, np.unique(fold_of), data.encoded.shape)
    predicted = probabilities.argmax(axis=1)

    logarithms = _logarithms(probabilities)
    probability = np.empty(len(rows))
    for fold in np.unique(fold_of):
        others = fold_of != fold
        slope = calibrate(logarithms[others], classes[others])
        probability[~others] = calibrated(probabilities[~others], slope).max(axis=1)

    confusion = np.zeros((k, k), dtype=int)
    np.add.at(confusion, (classes, predicted), 1)
    independent = np.isin(rows, data.one_of_each(data.units, rows))
    return Measurement(
        folds=fold_of,
        predicted=predicted,
        probability=probability,
        slope=calibrate(logarithms, classes),
        error=with_interval(np.mean(predicted != classes), data.units[rows]),
        pvalue=rank_test(probabilities[independent], classes[independent], fold_of[independent]),
        confusion=confusion,
    )


def deal(data: Data, folds: int, rng: Seed, by_class: bool = True) -> Array:
    """The fold of each labelled row. Units are dealt out like cards, by default class by class."""
    rows = data.labelled
    _, first, units, sizes = np.unique(
        data.units[rows], return_index=True, return_inverse=True, return_counts=True
    )
    # A unit that holds several classes is dealt with its rarest one, which must be spread most.
    classes = data.classes[rows] if by_class else np.zeros(len(rows), dtype=int)
    rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))
    rarest = rarity[classes[first]]
    np.minimum.at(rarest, units, rarity[classes])

    luck = np.random.default_rng(rng).random(len(sizes))
    order = np.lexsort((luck, -sizes, rarest))  # The last key counts first.
    places = np.argsort(order)
    return (places % folds)[units]


def class_probabilities(model: Pipeline, data: Data, rows: Array) -> Array:
    """The probability of each class for these rows. A class that the fit never saw has 0."""
    probabilities = np.zeros((len(rows), len(data.names)))
    probabilities[:, model.classes_] = model.predict_proba(data.X[rows])
    return probabilities


def calibrated(probabilities: Array, slope: float) -> Array:
    """Each probability to the power ``slope``, rescaled so that a row sums to 1.

    A fit takes its confidence from the rows that tuned it, and twins among them fool it. A slope
    below 1 takes the excess back, and leaves the predicted class as it is.
    """
    return np.exp(log_probabilities(_logarithms(probabilities), slope))


def _logarithms(probabilities: Array) -> Array:
    return np.log(np.maximum(probabilities, LEAST_PROBABILITY))


def rank_test(probabilities: Array, classes: Array, folds: Array) -> float:
    """The p-value for "a class's held-out probability is no higher on its own rows".

    This sees a rare class too, which hardly moves the error. In a fold of m rows, let R hold each
    column's ranks over m, and Y the classes' indicators, both centred. Over all orders of the
    labels, the sum S = Σ R ⊙ Y has the mean 0 and the variance Σ (RᵀR) ⊙ (YᵀY) / (m - 1).
    """
    S = 0.0
    variance = 0.0
    for fold in np.unique(folds):
        members = folds == fold
        m = np.count_nonzero(members)
        R = rankdata(probabilities[members], axis=0) / m
        R -= R.mean(axis=0)
        Y = np.eye(R.shape[1])[classes[members]]
        Y -= Y.mean(axis=0)
        S += np.sum(R * Y)
        variance += np.sum((R.T @ R) * (Y.T @ Y)) / max(m - 1, 1)
    return float(ndtr(-S / np.sqrt(INFLATION * variance))) if variance > 0 else 1.0
