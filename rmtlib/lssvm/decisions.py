"""From held-out scores to decisions: the error, the thresholds and the probabilities.

``Y`` holds the targets ±1: one column for two classes, and one for each class otherwise. Scores
have the same shape.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, ndtr

from rmtlib.checks import Array
from rmtlib.lssvm.law import LEAST_DEVIATION, best_threshold, tails

LEAST_GAIN = 0.05  # Scores that are worth less are worth nothing: the largest class wins.


def targets(classes: Array) -> Array:
    """±1, in one column for two classes, and otherwise in one for each class against the rest."""
    Y = 2 * np.eye(classes.max() + 1)[classes] - 1
    return Y[:, 1:] if Y.shape[1] == 2 else Y


def gain(scores: Array, Y: Array, variance: float = 0) -> float:
    """The slope of the targets' regression on the scores, both taken from ȳ.

    It is 1 for scores that estimate E[y | x], and large for those that a ridge has shrunk. If the
    scores are only means, ``variance`` is the sum of their variances.
    """
    signal = scores - Y.mean(axis=0)
    slope = np.vdot(signal, Y - Y.mean(axis=0)) / (np.vdot(signal, signal) + variance or 1)
    return max(float(slope), LEAST_GAIN)


def class_thresholds(prior: Array, gain: float, threshold: float | str) -> Array:
    """The thresholds of k > 2 scores whose mean targets are ``prior``.

    ``"auto"`` ranks the classes as the best guess at E[y | x] does, which is ȳ + gain (g - ȳ).
    """
    if threshold == "auto":
        return prior * (1 - 1 / max(gain, LEAST_GAIN))
    return prior if threshold == "prior" else np.full(len(prior), threshold)


def blur(values: Array, n: int) -> float:
    """The usual width of a kernel density estimate: n^(-1/5) standard deviations."""
    return max(values.std() * n**-0.2, LEAST_DEVIATION)


def judge(scores: Array, Y: Array, threshold: float | str) -> tuple[float, Array]:
    """The error of held-out scores, and the thresholds at which it is taken.

    Counting mistakes is too noisy to choose by, so each score is blurred first.
    """
    n, columns = Y.shape
    if columns > 1:
        thresholds = class_thresholds(Y.mean(axis=0), gain(scores, Y), threshold)
        decisions = scores - thresholds
        margins = decisions[Y > 0] - np.where(Y > 0, -np.inf, decisions).max(axis=1)
        return float(ndtr(-margins / blur(margins, n)).mean()), thresholds

    g = scores[:, 0]
    y = Y[:, 0]
    deviations = np.where(y < 0, blur(g[y < 0], n), blur(g[y > 0], n))
    lonely = min(np.sum(y < 0), np.sum(y > 0)) < 2  # Leaving it out would empty its class.
    xi = y.mean() if isinstance(threshold, str) else threshold
    if threshold == "auto" and not np.ptp(g):  # Equal scores: the larger class wins.
        xi = 0.0
    elif threshold == "auto" and not lonely:
        xi = best_threshold(g, deviations, y, np.ones(n))
    return float(tails(g, deviations, y, xi).mean()), np.array([xi], dtype=float)


def log_probabilities(decisions: Array, slope: float) -> Array:
    """log softmax(slope · decisions), of shape (n, k). Of two classes, the first has the score 0.

    The most probable class is so the one that is predicted.
    """
    if decisions.shape[1] == 1:
        decisions = np.column_stack([np.zeros(len(decisions)), decisions])
    return log_softmax(slope * decisions, axis=1)


def calibrate(decisions: Array, classes: Array) -> float:
    """The slope under which held-out decisions give the most likely probabilities.

    As in Platt's scaling, each label is doubted a little, as if every class had one more sample
    that could be any. That keeps the slope finite when no held-out sample is misclassified.
    """
    n = len(classes)
    k = max(decisions.shape[1], 2)
    targets = (n * np.eye(k)[classes] + 1) / (n + k)
    unit = np.sqrt(np.mean(decisions**2)) or 1.0

    def loss(log_slope: float) -> float:
        return -float(np.vdot(targets, log_probabilities(decisions, np.exp(log_slope) / unit)))

    return float(np.exp(minimize_scalar(loss, bounds=(-8, 8)).x) / unit)
