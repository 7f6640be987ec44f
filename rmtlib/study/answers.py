"""The report's findings in plain sentences. They quote the file: show them as text."""

import numpy as np

from rmtlib.clustering.null import ROWS_A_CLUSTER
from rmtlib.study.clusters import Clusters
from rmtlib.study.curve import ONE_POINT, Curve
from rmtlib.study.data import Data
from rmtlib.study.differences import Differences
from rmtlib.study.validation import Measurement, Rate

LEAST_PVALUE = 0.001  # Smaller ones are not told apart.
NAMED = 5  # A list of columns names so many.


def told_apart(measurement: Measurement) -> str:
    """Can the classes be told apart?"""
    p = _pvalue(measurement.pvalue)
    if measurement.beats_guessing:
        return f"Yes: the predictions are clearly better than chance ({p})."
    if measurement.is_significant:
        return (
            f"In part. The features do say something of the class ({p}), but the error is not "
            "clearly below that of always guessing."
        )
    return (
        f"Not from this file: the predictions are not clearly better than chance ({p}). "
        "A difference that is too weak for this many rows cannot be ruled out."
    )


def how_well(data: Data, measurement: Measurement) -> str:
    """How well?"""
    classes = "both classes" if len(data.names) == 2 else f"all {len(data.names)} classes"
    answer = (
        f"On rows that it has not seen, over {classes}, the classifier errs "
        f"on {_rate(measurement.error)}. Always guessing the largest class errs on "
        f"{_per_cent(measurement.guessing)}."
    )
    if measurement.is_significant and measurement.error.value > 0:
        sizes = measurement.confusion.sum(axis=1)
        missed = sizes - measurement.confusion.diagonal()
        worst = np.argmax(missed / sizes)
        answer += (
            f" The class missed most often is “{data.names[worst]}”: "
            f"{missed[worst]:,} of its {sizes[worst]:,} rows."
        )
    return answer


def more_rows(data: Data, curve: Curve) -> str:
    """Would more rows help?"""
    if curve.forecast is None:
        return "This file cannot tell: until the error is clearly below guessing, it has no trend."
    first = min(curve.measured)
    last = max(curve.measured)
    change = (
        f"From {first:,} training rows to {last:,}, the error went from "
        f"{_per_cent(curve.measured[first].value)} to {_per_cent(curve.measured[last].value)}"
    )
    twice = f"With {2 * len(data.labelled):,} labelled rows"
    if curve.trend == "falling":
        return f"Probably. {change}. {twice}, expect about {_rate(curve.forecast)}."
    if curve.trend == "flat":
        return f"Hardly. {change}, so twice the rows should gain less than a point."
    _, low, high = curve.forecast
    return (
        f"This file cannot tell. {change}, which is no clear fall. {twice}, expect between "
        f"{_per_cent(low)} and {_per_cent(high)}."
    )


def any_clusters(clusters: Clusters) -> str:
    """Are there clusters, and how many?"""
    k = clusters.test.n_clusters
    p = _pvalue(clusters.test.pvalue)
    if not clusters.test.splits:
        answer = f"This file cannot tell: the test takes {2 * ROWS_A_CLUSTER} different rows."
    elif k == 1:
        answer = f"None were found: the rows pass for one cloud, skewed or not ({p})."
    elif clusters.are_apart:
        answer = f"Yes, {k}, and they are well apart ({p})."
    else:
        answer = (
            f"Perhaps {k}. The rows fail the test for one cloud ({p}), but no clear gap divides "
            "them, and one bent or fan-shaped cloud can fail it too."
        )
    if clusters.model.n_clusters_ != k:
        answer += f" This page makes {clusters.model.n_clusters_}, as you asked."
    return answer


def how_they_differ(differences: Differences, measurement: Measurement) -> str:
    """Name the significant differences, and no others."""
    first, second = differences.pair
    classes = f"“{first}” and “{second}”"
    if not differences.significant:
        answer = f"No difference between {classes} stands out from the noise of these estimates."
        if measurement.is_significant:
            answer += " They sum over all features, and can miss one that the classifier uses."
        return answer
    strongest, *others = differences.significant
    answer = f"The classes {classes} differ in their {strongest}"
    if others:
        answer += f", and less strongly in their {' and '.join(others)}"
    if not measurement.is_significant:
        answer += ". That shows over many rows, but did not help to classify single ones"
    return f"{answer}."


def what_was_done(data: Data) -> list[str]:
    """How the table's gaps, categories, empty labels and repeats were treated."""
    n = len(data.X)
    notes = []
    if data.gaps.any():
        gappy = [data.table.features[j] for j in np.flatnonzero(data.gaps.any(axis=0))]
        notes.append(
            f"Missing cells ({data.gaps.sum():,}, in {_some(gappy)}) were filled with the "
            "column's median. In each fold, that is the median of the training rows."
        )
    if data.table.categories:
        notes.append(
            f"Used as categories: {_some(list(data.table.categories))}. Each level became a "
            "column of 0 and 1, and an empty cell counts as a level."
        )
    if 0 < len(data.labelled) < n:
        notes.append(
            f"Rows with no label ({n - len(data.labelled):,}) are predicted by a final fit on all "
            "the others."
        )
    distinct = len(np.unique(data.copies))
    if distinct < n:
        notes.append(
            f"Rows that repeat another, exactly or nearly ({n - distinct:,}), add nothing to the "
            "evidence. Each stays with its twin, in one fold and in one cluster."
        )
    if len(np.unique(data.units)) < distinct:
        notes.append(
            f"Rows that share a value of {_some(data.subjects)} stay in one fold, and count as one "
            "sample. If they are independent, list that column in the parameter ignore."
        )
    if data.standardise:
        notes.append("Each feature was scaled to unit variance, as you asked.")
    return notes


def _rate(rate: Rate) -> str:
    value, low, high = map(_per_cent, rate)
    return f"{value} (95% interval: {low} to {high})"


def _per_cent(share: float) -> str:
    """With a second decimal below 1%, where a rare class leaves all errors."""
    return f"{share:.2%}" if 0 < share < ONE_POINT else f"{share:.1%}"


def _pvalue(value: float) -> str:
    return f"p < {LEAST_PVALUE}" if value < LEAST_PVALUE else f"p = {value:.2g}"


def _some(names: list[str]) -> str:
    listed = ", ".join(f"“{name}”" for name in names[:NAMED])
    return listed if len(names) <= NAMED else f"{listed} and {len(names) - NAMED:,} more"
