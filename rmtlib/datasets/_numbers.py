"""Numbers as spreadsheets write them, with a decimal point or a decimal comma."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from rmtlib.datasets._sheet import Sheet

_SPACERS = " '’\u00a0\u202f"
_GROUPING = {".": "," + _SPACERS, ",": "." + _SPACERS}
_PATTERN = {
    mark: re.compile(
        rf"[-+−]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+−]?\d+)?"
    )
    for mark, grouping in _GROUPING.items()
}
_TO_PYTHON = {mark: str.maketrans(mark + "−", ".-", drop) for mark, drop in _GROUPING.items()}
_BOOLEANS = {"true": 1.0, "false": 0.0}
MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "."}


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number under either decimal mark."""
    return any(pattern.fullmatch(cell) for pattern in _PATTERN.values())


def to_floats(column: np.ndarray, mark: str) -> np.ndarray:
    """Convert a column, with NaN for each cell that is not a number."""
    if column.dtype.kind in "biuf":
        return column.astype(float)
    match, cells = _PATTERN[mark].fullmatch, column.tolist()
    plain = "\0".join(cells).translate(_TO_PYTHON[mark]).split("\0")  # One call is much faster.
    pairs = zip(cells, plain, strict=True)
    return np.array([float(p) if match(c) else _BOOLEANS.get(c.lower(), np.nan) for c, p in pairs])


def decimal_mark(sheet: Sheet, used: list[int]) -> str:
    """Return the mark that the columns' numbers show, and refuse to guess what 1,234 means."""
    votes, doubt = {".": 0, ",": 0}, None
    for place, cell in islice(_cells_with_a_mark(sheet, used), 20_000):
        marks = [mark for mark, pattern in _PATTERN.items() if pattern.fullmatch(cell)]
        if len(marks) == 1:
            votes[marks[0]] += 1
        elif "," in cell or sheet.delimiter == ";":
            doubt = doubt or f"{cell!r} on {place}"
    if doubt and not any(votes.values()):
        raise ValueError(
            f"{doubt} may have decimals or a thousands separator: "
            "save the file with commas between cells, decimal points and no thousands separators"
        )
    return "," if votes[","] > votes["."] else "."


def _cells_with_a_mark(sheet: Sheet, used: list[int]) -> Iterator[tuple[str, str]]:
    texts = [sheet.columns[i] for i in used if sheet.columns[i].dtype.kind not in "biuf"]
    for place, *cells in zip(sheet.places, *texts, strict=True):
        yield from ((place, c) for c in cells if ("." in c or "," in c) and is_number(c))
