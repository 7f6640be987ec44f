"""Rows that occur more than once.

Leave-one-out is fooled by a copy: the row that is left out stays in, as its twin. But discrete
features repeat by nature, and new data will then have twins in the training set too.
"""

import numpy as np

from rmtlib.checks import Array
from rmtlib.linalg import row_key

MOST_DISAGREEMENT = 0.05  # Copies share their label. If more twins disagree, they are no copies.
MOST_LEVELS = 20  # A feature with more values is not discrete.
CROWDED = 10  # With fewer possible rows than so many for each sample, repeats come by chance.


def originals(X: Array, classes: Array) -> Array:
    """For each row, the number of the first row that it is a copy of, or its own."""
    keys = np.array([hash(row_key(row)) for row in X])
    _, values, counts = np.unique(keys, return_inverse=True, return_counts=True)
    pairs = values * (classes.max() + 1) + classes  # One number for each (row's values, class).
    _, first, groups = np.unique(pairs, return_index=True, return_inverse=True)

    disagreements = len(first) - len(counts)
    if disagreements > MOST_DISAGREEMENT * np.sum(counts > 1) or is_crowded(X):
        return np.arange(len(X))
    return first[groups]


def without_copies(X: Array, classes: Array) -> Array:
    """The numbers of the rows that do not merely copy an earlier one, in order."""
    return np.unique(originals(X, classes))


def is_crowded(X: Array) -> bool:
    """Whether the features are discrete, and have too few combinations for the rows to differ."""
    combinations = 1
    for column in X.T:
        levels = len(np.unique(column))
        combinations *= levels
        if levels > MOST_LEVELS or combinations > CROWDED * len(X):
            return False
    return True
