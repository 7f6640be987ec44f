"""Draws for an experiment, from a mixture or from labelled data alike."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from rmtlib.checks import Array, labelled
from rmtlib.mixture import Mixture, check_proportions, class_counts

Source = Mixture | tuple[ArrayLike, ArrayLike]
Draw = Callable[[Sequence[int], np.random.Generator], list[tuple[Array, Array]]]


def splitter(source: Source, proportions: ArrayLike | None = None) -> Draw:
    """A function that draws disjoint sets (X, y) of given sizes, each sorted by class.

    Every set has the given class proportions, by default those of the source.
    """
    if isinstance(source, Mixture):
        model = source
        if proportions is not None:
            model = Mixture(model.means, model.covariances, proportions, model.entries)
        shares = model.proportions
    elif isinstance(source, tuple) and len(source) == 2:
        X, y = labelled(*source)
        members = [np.flatnonzero(y == a) for a in range(y.max() + 1)]
        natural = np.bincount(y) / len(y)
        shares = natural if proportions is None else check_proportions(proportions, len(members))
    else:
        raise ValueError("source must be a Mixture or a tuple (X, y)")

    def draw(sizes: Sequence[int], rng: np.random.Generator) -> list[tuple[Array, Array]]:
        counts = np.array([class_counts(size, shares) for size in sizes])
        if not counts.all():
            raise ValueError(f"{min(sizes)} samples leave a class empty at proportions {shares}")
        if isinstance(source, Mixture):
            return [model.sample(size, rng) for size in sizes]
        picks = []
        for rows, needs in zip(members, counts.T, strict=True):
            if needs.sum() > len(rows):
                raise ValueError(
                    f"{needs.sum()} samples are needed of a class that has {len(rows)}"
                )
            chosen = rng.choice(rows, needs.sum(), replace=False)
            picks.append(np.split(chosen, needs.cumsum()[:-1]))
        return [(X[rows], y[rows]) for rows in map(np.concatenate, zip(*picks, strict=True))]

    return draw
