"""A reader's own data: which columns are features, and what the classes are."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from rmtlib.datasets import catalogue
from rmtlib.datasets._delimited import read_delimited
from rmtlib.datasets._npz import read_npz
from rmtlib.datasets._numbers import MISSING, decimal_mark, to_floats
from rmtlib.datasets._sheet import Sheet, check_size, find, fold, quoted

MIN_ROWS = 4
MAX_CLASSES = 50
SMALL_CLASS = 10
TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", "")
_ID_NAME = re.compile(r"(?i:^|unnamed: \d+|index|(?:.*[ _.-])?(?:id|idx))|.*[a-z]I[dD]")


class UnusableFile(ValueError):
    """A file is ambiguous or unusable. One line gives its path, the cause and the fix."""


@dataclass(frozen=True, eq=False)
class Table:
    """A data set read from a file.

    Attributes
    ----------
    X : ndarray of shape (n, p)
        The features as finite floats, not normalised.
    y : ndarray of shape (n,) or None
        The labels, as strings.
    features : list of str
        The names of the columns of ``X``.
    label : str or None
        The name of the label column, as the file spells it.
    notes : list of str
        Plain sentences on everything that was left out or decided. They quote the file:
        show them as text, not as markup.
    """

    X: np.ndarray
    y: np.ndarray | None
    features: list[str]
    label: str | None
    notes: list[str]
    categories: dict[str, np.ndarray] = field(default_factory=dict)
    identifiers: np.ndarray = field(default_factory=lambda: np.array([], dtype=str))
    identifier: str | None = None


def load_table(
    path: str | Path,
    label: str | None = None,
    *,
    ignore: Sequence[str] = (),
    header: bool | None = None,
    transpose: bool = False,
) -> Table:
    """Read a CSV, TSV or NPZ file of at most 40,000 rows, 5,000 columns and 200 MB.

    Text, empty and identifier columns are left out, each with a note. No sample is dropped
    and no value is filled in.

    Parameters
    ----------
    path : str or pathlib.Path
    label : str, optional
        The column (in an NPZ file, the array) that holds the classes, in any letter case.
        In a file with no header, its number, from 1.
    ignore : sequence of str
        Columns to leave out.

    Returns
    -------
    Table

    Raises
    ------
    ValueError
        If the file is ambiguous or unusable. One line gives the cause, the place and the fix.
    """
    return _load(path, label, ignore, header, transpose, complete=True)


def load_records(
    path: str | Path,
    label: str | None = None,
    *,
    ignore: Sequence[str] = (),
    header: bool | None = None,
    transpose: bool = False,
) -> Table:
    """Read a file as `load_table` does, but keep missing cells, empty labels and categories."""
    return _load(path, label, ignore, header, transpose, complete=False)


def _load(
    path: str | Path,
    label: str | None,
    ignore: Sequence[str],
    header: bool | None,
    transpose: bool,
    complete: bool,
) -> Table:
    path = Path(path).expanduser()
    label = None if label in (None, "") else _as_name(label)
    ignore = [_as_name(name) for name in ([ignore] if np.isscalar(ignore) else ignore)]
    try:
        if not path.is_file():
            raise ValueError(f"no such file (the working folder is {Path.cwd()})")
        if header is not None or transpose:
            raise ValueError("header and transpose are not read yet")
        check_size(size=path.stat().st_size)
        if path.suffix.lower() == ".npz":
            return _interpret(read_npz(path, label), label, ignore, complete)
        if path.suffix.lower() in TEXT_SUFFIXES:
            return _interpret(read_delimited(path, label), label, ignore, complete)
        raise ValueError(f"{path.suffix} files are not read: save the table as CSV, TSV or NPZ")
    except (OSError, ValueError) as error:
        raise UnusableFile(f"{path}: {getattr(error, 'strerror', error)}") from None


def example_table() -> Table:
    """Load the synthetic example: 600 rows, 40 features and two classes in the column ``group``.

    Returns
    -------
    Table
    """
    (path,) = catalogue.locate("example")
    return load_table(path, "group")


def _as_name(value: object) -> str:
    return unicodedata.normalize("NFC", str(value))


def _interpret(sheet: Sheet, label: str | None, ignore: list[str], complete: bool) -> Table:
    n = len(sheet.places)
    if n < MIN_ROWS:
        raise ValueError(f"the table needs at least {MIN_ROWS} rows of data, and has {n}")
    skipped = {i for name in ignore for i in find(name, sheet.names)}
    if skipped:
        sheet.notes.append(
            f"Left out on request: {quoted(sheet.names[i] for i in sorted(skipped))}."
        )
    y = None
    if label is not None:
        position, *others = find(label, sheet.names)
        if others:
            raise ValueError(f"{len(others) + 1} columns are named {label!r}: rename all but one")
        label, y = sheet.names[position], _labels(sheet, position, complete)
        skipped.add(position)

    used = [i for i in range(len(sheet.names)) if i not in skipped]
    X, names, categories, identifier = _features(sheet, used, complete)
    if np.any(X[-1] != X[:-1], axis=1).all() and np.allclose(
        X[-1], X[:-1].sum(axis=0), rtol=1e-3, atol=0
    ):
        raise ValueError(f"{sheet.places[-1]} is the total of the rows above it: delete it")
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        sheet.notes.append(f"Several columns share a name, and all are kept: {quoted(repeated)}.")
    if suspects := [name for name in names if fold(name) in ("label", "class", "target", "group")]:
        sheet.notes.append(f"Used as a feature, though named like a label: {quoted(suspects)}.")
    if len(names) > n:
        sheet.notes.append(
            f"There are more features ({len(names)}) than samples ({n}). The theory allows it; "
            "check that the rows are the samples."
        )
    identifiers = np.arange(1, n + 1) if identifier is None else sheet.columns[identifier]
    name = None if identifier is None else sheet.names[identifier]
    typed = np.array([str(cell) for cell in identifiers])
    return Table(X, y, names, label, sheet.notes, categories, typed, name)


def _features(
    sheet: Sheet, used: list[int], complete: bool
) -> tuple[np.ndarray, list[str], dict[str, np.ndarray], int | None]:
    """Return the numeric columns and their names, and note the others."""
    mark = decimal_mark(sheet, used)
    if mark == ",":
        sheet.notes.append("Commas in numbers are read as decimal marks.")
    columns, names, noted = [], [], defaultdict(list)
    categories, identifiers = {}, []
    for i in used:
        name, cells = sheet.names[i] or f"column {i + 1}", sheet.columns[i]
        values = to_floats(cells, mark)
        bad = np.flatnonzero(~np.isfinite(values))
        words = [j for j in bad if fold(str(cells[j])) not in MISSING]
        if len(bad) == len(cells) and not words:
            noted["Left out, as empty"].append(name)
        elif len(words) > len(cells) - len(bad):
            if not complete and len(set(cells)) <= min(MAX_CLASSES, len(cells) / 2):
                categories[name] = np.array(["" if fold(c) in MISSING else fold(c) for c in cells])
                continue
            if len(set(cells)) == len(cells):
                identifiers.append(i)
            noted["Left out, as text rather than plain numbers"].append(name)
        elif words or (complete and len(bad)):
            j = (words or bad)[0]
            fault = f"{quoted([cells[j]])}, not a finite number" if words else "a missing value"
            raise ValueError(
                f"{sheet.places[j]}, column {name!r} has {fault} ({len(words or bad)} in this "
                "column): correct the cell, delete the row, or list the column in ignore"
            )
        elif _is_identifier(sheet.names[i], values):
            noted["Left out, as a row number or identifier"].append(name)
            identifiers.append(i)
        else:
            if np.all(np.diff(values) > 0) and np.all(values % 1 == 0):
                noted["Kept, though increasing like an identifier or a date"].append(name)
            columns.append(values)
            names.append(name)
    remarks = [f"{what}: {quoted(which)}." for what, which in noted.items()]
    if not columns and not categories:
        raise ValueError(" ".join(["no column of numbers is left to use as a feature.", *remarks]))
    sheet.notes += remarks
    X = np.column_stack(columns) if columns else np.empty((len(sheet.places), 0))
    return X, names, categories, next(iter(identifiers), None)


def _is_identifier(name: str, values: np.ndarray) -> bool:
    """Tell whether a column of whole numbers is named like an identifier, or numbers the rows."""
    if np.any(values % 1):
        return False
    return bool(_ID_NAME.fullmatch(name)) or bool(np.all(np.diff(np.sort(values)) == 1))


def _labels(sheet: Sheet, position: int, complete: bool) -> np.ndarray:
    """Return a column as class names, once it is clear that it holds classes."""
    column, name = sheet.columns[position], f"the label column {sheet.names[position]!r}"
    texts = (str(cell).strip() if cell == cell else "" for cell in column)
    y = np.array([re.sub(r"^(-?\d+)[.,]0+$", r"\1", text) for text in texts])  # 1.0 is class 1.
    if complete and "" in y:
        place = sheet.places[np.argmax(y == "")]
        raise ValueError(f"{name} is empty on {place}: fill in the class or delete the row")
    classes, first, sizes = np.unique(y[y != ""], return_index=True, return_counts=True)
    if len(classes) == 1:
        raise ValueError(f"{name} has a single class, {quoted(classes)}: give another, or no label")
    if len(classes) > min(MAX_CLASSES, len(y) / 2):
        raise ValueError(
            f"{name} has {len(classes)} different values in {len(y)} rows, like a measurement or "
            f"an identifier: give a column of at most {MAX_CLASSES} classes, or no label"
        )
    if sizes.min() == 1:
        raise ValueError(
            f"class {quoted([classes[sizes.argmin()]])} has only one sample, on "
            f"{sheet.places[np.flatnonzero(y)[first[sizes.argmin()]]]}: correct its label"
        )
    spellings = Counter(map(fold, classes))
    for what, which in {
        f"Classes with fewer than {SMALL_CLASS} samples": classes[sizes < SMALL_CLASS].tolist(),
        "Read as a class, not as a missing label": [c for c in classes if fold(c) in MISSING],
        "Kept as separate classes, though alike": [c for c in classes if spellings[fold(c)] > 1],
    }.items():
        if which:
            sheet.notes.append(f"{what}: {quoted(which)}.")
    return y
