"""The report's findings as tables."""

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from rmtlib.study.clusters import Clusters
from rmtlib.study.curve import Curve
from rmtlib.study.data import UNLABELLED, Data
from rmtlib.study.validation import Measurement, calibrated, class_probabilities, with_interval

PER_CENT = ["error (%)", "95% from", "to"]


def row_by_row(
    data: Data, measurement: Measurement | None, final: Pipeline | None, clusters: Clusters
) -> pd.DataFrame:
    """Each row's identifier, ``label``, ``predicted`` class, its ``probability``, and ``cluster``.

    A labelled row is predicted by the fit that held it out. The others are predicted by ``final``,
    the fit on all labelled rows. Without labels, the three middle columns are empty.

    Returns
    -------
    pandas.DataFrame
    """
    n = len(data.X)
    predicted = np.full(n, UNLABELLED)
    probability = np.full(n, np.nan)
    if measurement:
        predicted[data.labelled] = measurement.predicted
        probability[data.labelled] = measurement.probability
    new = np.flatnonzero(data.classes == UNLABELLED)
    if measurement and final and len(new):
        probabilities = calibrated(class_probabilities(final, data, new), measurement.slope)
        predicted[new] = probabilities.argmax(axis=1)
        probability[new] = probabilities.max(axis=1)

    names = np.append(data.names, "")  # So that the class -1 has an empty name.
    columns = {
        "label": names[data.classes],
        "predicted": names[predicted],
        "probability": probability,
        "cluster": clusters.labels,
    }
    heading = data.table.identifier
    if not heading or heading.casefold() in columns:
        heading = "row"
    return pd.DataFrame({heading: data.table.identifiers, **columns})


def class_errors(data: Data, measurement: Measurement) -> pd.DataFrame:
    """Each class's rows and held-out error, in per cent, then those of all classes together.

    Returns
    -------
    pandas.DataFrame
    """
    classes = data.classes[data.labelled]
    units = data.units[data.labelled]
    lines = []
    for label, name in enumerate(data.names):
        members = classes == label
        error = with_interval(np.mean(measurement.predicted[members] != label), units[members])
        lines.append((name, members.sum(), *100 * np.array(error)))
    lines.append(("all classes", len(classes), *100 * np.array(measurement.error)))
    return pd.DataFrame(lines, columns=["class", "rows", *PER_CENT])


def curve_points(data: Data, curve: Curve) -> pd.DataFrame:
    """The measured, predicted and forecast errors, in per cent, by training size.

    Returns
    -------
    pandas.DataFrame
    """
    kinds = {"measured": curve.measured, "predicted": curve.predicted}
    if curve.forecast:
        kinds["forecast"] = {2 * len(data.labelled): curve.forecast}
    lines = [
        (kind, n, *100 * np.array(rate))
        for kind, rates in kinds.items()
        for n, rate in sorted(rates.items())
    ]
    return pd.DataFrame(lines, columns=["kind", "training rows", *PER_CENT])
