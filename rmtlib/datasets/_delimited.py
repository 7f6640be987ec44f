"""Finding the table in a CSV or TSV file: its delimiter, header and rows."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from itertools import islice
from pathlib import Path
from statistics import median_high

import numpy as np
from charset_normalizer import from_path

from rmtlib.datasets._numbers import MISSING, is_number, to_floats
from rmtlib.datasets._sheet import MAX_ROWS, Sheet, check_size, fold, quoted

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
Row = tuple[int, np.ndarray]  # A line number and that line's cells.


def read_delimited(path: Path, label: str | None) -> Sheet:
    """Read a text file into columns of strings."""
    # Tables are not prose, so the encodings that fit are ranked by our order, not by plausibility.
    fitting = from_path(path, cp_isolation=ENCODINGS, threshold=math.inf)
    decoded = min(fitting, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if decoded is None or "\0" in str(decoded):
        raise ValueError("the file is not text in UTF-8, UTF-16 or Windows-1252: save it as UTF-8")
    text = unicodedata.normalize("NFC", str(decoded))
    sample = [line[:2000] for line in islice(io.StringIO(text[:5_000_000], None), 200)]
    delimiter = max(DELIMITERS, key=lambda candidate: _numeric_characters(sample, candidate))
    notes = []
    if decoded.encoding == "cp1252":
        notes.append("The text is read as Windows-1252; if accents look wrong, save it as UTF-8.")
    if delimiter != ",":
        notes.append(f"Cells are separated by {DELIMITERS[delimiter]}.")

    rows = _without_remarks(_split(text, delimiter, notes), notes)
    first_line, first = rows[0]
    if _is_header(first.tolist(), [cells for _, cells in rows[1:20]], label):
        names, rows = first.tolist(), rows[1:]
        if any(map(is_number, names)):
            notes.append(f"Line {first_line} is read as the header, though it holds numbers.")
    else:
        names = [f"column {i + 1}" for i in range(len(first))]
        notes.append(f"Line {first_line} is read as data, not as a header: columns are numbered.")
    check_size(rows=len(rows))

    table = np.zeros((len(rows), len(names)), dtype="T")
    needed = np.flatnonzero(first)[-1] + 1
    for i, (line, cells) in enumerate(rows):
        if len(cells) < needed or any(cells[len(names) :]):
            raise ValueError(
                f"line {line} has {len(cells)} cells but line {first_line} has {len(names)}: "
                f"give every row one cell a column, and quote cells with {DELIMITERS[delimiter]}"
            )
        table[i, : len(cells)] = cells[: len(names)]
    return Sheet(names, list(table.T), [f"line {line}" for line, _ in rows], notes, delimiter)


def _numeric_characters(lines: list[str], delimiter: str) -> int:
    """Score a delimiter by how much of the text it cuts into numbers."""
    rows = (next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines)
    cells = (cell.strip() for row in rows if len(row) > 1 for cell in row)
    return sum(len(cell.rstrip(",")) for cell in cells if is_number(cell))


def _split(text: str, delimiter: str, notes: list[str]) -> list[Row]:
    """Return the rows that are not blank."""
    # Strict parsing catches a quote that would swallow rows, but allows no space after a quote.
    text = re.sub(rf'" +(?=[{delimiter}\r\n]|$)', '"', text)
    lines = io.StringIO(text, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, blank, line = [], 0, 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                rows.append((line, np.array(cells, dtype="T")))
                # The margin leaves room for a header and titles.
                check_size(rows=len(rows) - MAX_ROWS // 100, columns=len(cells))
            else:
                blank += 1
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} cannot be read ({error}): check its quotes") from None
    if not rows:
        raise ValueError("the file is empty")
    if blank:
        notes.append(f"Blank lines are skipped ({blank}).")
    return rows


def _without_remarks(rows: list[Row], notes: list[str]) -> list[Row]:
    """Drop titles and footers: text around the table that fills at most half of a row."""
    filled = [cells[cells != ""] for _, cells in rows[:100]]
    half = median_high(map(len, filled)) / 2
    start = next(i for i, cells in enumerate(filled) if len(cells) > half or is_number(cells[0]))
    end = len(rows)
    while np.count_nonzero(last := rows[end - 1][1]) <= half and not any(map(is_number, last)):
        end -= 1
    for line, cells in rows[:start] + rows[end:]:
        remark = quoted([" ".join(filter(None, cells))])
        notes.append(f"Line {line} is skipped as a title or footer: {remark}.")
    return rows[start:end]


def _is_header(first: list[str], below: list[np.ndarray], label: str | None) -> bool:
    """Tell whether a row names the label, is mostly text above numbers, or reads like an axis."""
    words = {i: fold(cell) for i, cell in enumerate(first) if not is_number(cell)}
    if len(words) == len(first) or (label is not None and fold(label) in words.values()):
        return True
    numeric = Counter(i for row in below for i, cell in enumerate(row) if is_number(cell))
    names = sum(word not in MISSING and 2 * numeric[i] > len(below) for i, word in words.items())
    if names >= len(first) - len(words):
        return True
    # Column numbers or wavelengths: they increase evenly, or for too long to be chance.
    steps = np.diff(to_floats(np.array([cell for cell in first if is_number(cell)]), "."))
    return len(steps) > 1 and steps.min() > 0 and (np.ptp(steps) < 1e-9 or len(steps) > 8)
