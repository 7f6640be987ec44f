"""Numbers as people write them, with a decimal point or a decimal comma."""

import re
from contextlib import suppress
from itertools import product

import numpy as np

from rmtlib.datasets._sheet import Sheet, UnusableFile

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", "."}
NO_NUMBER = MISSING | {"none", "-"}  # These two can also name a class or a category.
_GROUPING = {".": ", '’\u00a0\u202f", ",": ". '’\u00a0\u202f"}
_NUMBER = {
    mark: rf"[-+−]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    r"(?:e[-+−]?\d+)?|true|false"
    for mark, grouping in _GROUPING.items()
}
_TO_PYTHON = {mark: str.maketrans(mark + "−", ".-", drop) for mark, drop in _GROUPING.items()}
is_number = re.compile("|".join(_NUMBER.values()), re.IGNORECASE).fullmatch


def to_floats(cells: np.ndarray, mark: str) -> np.ndarray:
    """Convert a column, with NaN for each cell that is not a number."""
    if cells.dtype.kind in "biuf":
        return cells.astype(float)
    text = "\0" + "\0".join(cells.tolist()).lower()
    if not any(sign in text for sign in _GROUPING[mark] + "_"):  # Python reads 1_2 as 12.
        with suppress(ValueError):
            return np.array(text.replace(mark, ".").split("\0")[1:], dtype=float)
    text = re.sub(rf"\0(?!(?:{_NUMBER[mark]})(?:\0|\Z))[^\0]*", "\0nan", text)
    text = text.translate(_TO_PYTHON[mark]).replace("true", "1").replace("false", "0")
    return np.array(text.split("\0")[1:], dtype=float)


def decimal_marks(sheet: Sheet, used: list[int]) -> dict[int, str]:
    """Return the mark of each column that has one, and refuse to guess what 1,234 means."""
    marks = {}
    # The first row of each column whose points, or whose commas, can all be read both ways.
    doubts: dict[tuple[int, str], int] = {}
    for i, sign in product((i for i in used if sheet.columns[i].dtype.kind == "T"), ".,"):
        rows = np.flatnonzero(np.strings.find(sheet.columns[i], sign) >= 0)
        for j in map(int, rows):
            cell = sheet.columns[i][j].lower()
            fitting = [mark for mark in ".," if re.fullmatch(_NUMBER[mark], cell)]
            if len(fitting) == 1:
                marks[i] = fitting[0]
                doubts.pop((i, sign), None)
                break
            if fitting:
                doubts.setdefault((i, sign), j)
    shown = set(marks.values())
    thousands = []
    for (i, sign), j in doubts.items():
        other = "," if sign == "." else "."
        alone = i not in marks
        usual = sign == "." and (not sheet.delimiter or (not shown and sheet.delimiter != ";"))
        # Thousands are plain beside numbers too small to have them, or in quotes between commas.
        grouped = sign == sheet.delimiter or (alone and np.strings.isdigit(sheet.columns[i]).any())
        if alone and (usual or shown == {sign}):
            marks[i] = sign
        elif grouped and shown == {other}:
            marks[i] = other
            thousands.append(sheet.names[i])
        else:
            raise UnusableFile(
                f"{sheet.columns[i][j]!r} on {sheet.places[j]} may have decimals or a thousands "
                f"separator (column {sheet.names[i]!r}): save the file with commas between cells, "
                "decimal points and no thousands separators"
            )
    sheet.note("Thousands separators are read in", thousands)
    sheet.note("Commas are decimal marks in", [sheet.names[i] for i in marks if marks[i] == ","])
    return marks
