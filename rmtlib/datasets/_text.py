"""Cutting a text file into rows of cells."""

import csv
import io
import math
import re
import unicodedata
from itertools import islice
from statistics import mode
from typing import Any

import numpy as np
from charset_normalizer import from_bytes

from rmtlib.datasets._numbers import is_number
from rmtlib.datasets._sheet import LIMITS, Sheet, UnusableFile, check_size

# A file that two of these cut equally well is cut by the first.
DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
DELIMITERS |= {"  ": "runs of blanks", " ": "spaces"}
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
# Past any table within the limits, whichever way it lies and whatever text surrounds it.
TOO_MANY = 3 * LIMITS["columns"]
_COMMENT = re.compile(r"#[ #]|#[^,;\t|]*$|![Ss](eries|ample)_")  # Not the cell #7 or #N/A.
_NOT_TABLES = {
    r"(\S+( \d+:[-+.\deE]+)+\s+)+": "LIBSVM's sparse format is not read: save a full table",
    r"[^-\d,][^,\n]*\n(?=[^,]*,)(-?\d+(,\d+)?\s+)+": (
        "this may be one column with decimal commas, or two: use decimal points, or name both"
    ),
}


def read_text(content: bytes, sheet: Sheet) -> tuple[dict[str, np.ndarray], list[list[str]]]:
    """Return each line's cells, and the ways to cut the comment above them into names."""
    # Tables are not prose, so the encodings that fit are ranked by our order, not by plausibility.
    fitting = from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    decoded = min(fitting, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if decoded is None or "\0" in str(decoded):
        raise UnusableFile("not text in UTF-8, UTF-16 or Windows-1252: save it as CSV, in UTF-8")
    if decoded.encoding == "cp1252":
        sheet.notes.append("The text is read as Windows-1252: if accents look wrong, use UTF-8.")
    file = enumerate(io.TextIOWrapper(io.BytesIO(content), decoded.encoding), 1)
    filled = islice(((i, line) for i, line in file if line.strip(",; \t\n")), TOO_MANY)
    lines = {i: unicodedata.normalize("NFC", line.lstrip("\ufeff")) for i, line in filled}
    if len(lines) == TOO_MANY:
        check_size(len(lines), "rows")
    if blank := max(lines, default=0) - len(lines):
        sheet.notes.append(f"Blank lines are skipped ({blank}).")
    comments = {i: lines.pop(i).strip() for i in list(lines) if _COMMENT.match(lines[i])}
    sheet.note("Read as comments", list(comments.values()))

    texts = list(lines.values())
    sample = texts[:5] + texts[:: len(texts) // 50 + 1]
    sample += islice((text for text in texts if "\t\t" in text), 5)
    sample = [text[:2000] for text in sample]
    for pattern, fault in _NOT_TABLES.items():
        if re.fullmatch(pattern, "".join(texts[:20]) + "\n"):
            raise UnusableFile(fault)
    sheet.delimiter = max(DELIMITERS, key=lambda delimiter: _fit(sample, delimiter))
    if sheet.delimiter != ",":
        sheet.notes.append(f"Cells are separated by {DELIMITERS[sheet.delimiter]}.")

    rows = {}
    numbers = list(lines)
    reader = _reader(texts, sheet.delimiter, strict=True)
    done = 0
    try:
        for cells in reader:
            if len(cells) >= TOO_MANY:
                check_size(len(cells), "columns")
            rows[f"line {numbers[done]}"] = np.strings.strip(np.array(cells, dtype="T"))
            done = reader.line_num
    except csv.Error as error:
        raise UnusableFile(
            f"line {numbers[done]} cannot be read ({error}): check its quotes"
        ) from None
    above = comments.get(min(lines, default=0) - 1, "").lstrip("# ")
    return rows, [re.split(cut, above) for cut in (r" *[,;\t|] *", r"\s{2,}", r"\s+")]


def _reader(lines: list[str], delimiter: str, strict: bool = False) -> Any:
    """Return a ``csv.reader``, for which a run of blanks that aligns columns is one tab."""
    tidy = (line.strip() if delimiter[0] == " " else line for line in lines)
    if delimiter == "  ":
        tidy = (re.sub(r"\s{2,}", "\t", line) for line in tidy)
        delimiter = "\t"
    # Strict parsing catches a quote that would swallow rows, but allows no space after a quote.
    tidy = (re.sub(rf'" +(?=[{delimiter}\n]|$)', '"', line) for line in tidy)
    return csv.reader(tidy, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _fit(lines: list[str], delimiter: str) -> tuple[int, int]:
    """Score a delimiter by the numbers that it gives in rows of one length, then by those rows."""
    if delimiter[0] == " ":  # Not the spaces in the text of a table that has other delimiters.
        lines = [x for x in lines if not re.search("[,;|]", re.sub(r'"[^"]*"|\d,\d', "", x))]
    rows = [next(_reader([line], delimiter)) for line in lines]
    widths = [min(len(row), 30) for row in rows]  # Long lines come cut short.
    equal = [row for row, width in zip(rows, widths, strict=True) if width == mode(widths) > 1]
    cells = (cell.strip() for row in equal for cell in row)
    return sum(len(cell) for cell in cells if is_number(cell)), len(equal)
