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
_COMMENT = re.compile(
    r"\s*#(?!\d*[,;|]|\S*?([,;|]\S|\t)|N/A)"  # But not a first cell such as #7 or #N/A.
    r"|%+ [^,;|\t]*$"  # MATLAB's, but not a first name such as "% fat".
    r"|![Ss](eries|ample)_"  # The Gene Expression Omnibus's.
)
# R writes a quote inside a quoted cell as \", where CSV doubles it.
_QUOTED_BY_R = re.compile(r'(?<![^\s,;])"([^"\\]|\\.)*"(?![^\s,;])')
_NAME_CUTS = [r" *[,;\t|] *", r"\s{2,}", r"\s+"]
_NOT_TABLES = {
    r'(?s)\s*[\[{]\s*[\[{"].*': "JSON is not read: save the table as CSV",
    r"(\S+( \d+:[-+.\deE]+)+\s+)+": "LIBSVM's sparse format is not read: save a full table",
    r"[^-\d,][^,\n]*\n(?=[^,]*,)(-?\d+(,\d+)?\s+)+": (
        "this may be one column with decimal commas, or two: use decimal points, or name both"
    ),
}


def read_text(content: bytes, sheet: Sheet) -> tuple[dict[str, np.ndarray], list[list[str]]]:
    """Return each line's cells, and the ways to cut the comments above them into names."""
    lines, comments = _lines(content, sheet)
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

    top = min(lines, default=0)
    above = [comment.lstrip("#% ") for i, comment in reversed(comments.items()) if i < top]
    return _split(lines, sheet.delimiter), [
        re.split(cut, comment) for comment in above[:5] for cut in _NAME_CUTS
    ]


def _lines(content: bytes, sheet: Sheet) -> tuple[dict[int, str], dict[int, str]]:
    """Return the lines that hold cells, and the comments, by their numbers."""
    # Tables are not prose, so the encodings that fit are ranked by our order, not by plausibility.
    fitting = from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    decoded = min(fitting, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if decoded is None or "\0" in str(decoded):
        raise UnusableFile("not text in UTF-8, UTF-16 or Windows-1252: save it as CSV, in UTF-8")
    if decoded.encoding == "cp1252":
        sheet.notes.append("The text is read as Windows-1252: if accents look wrong, use UTF-8.")
    lines, comments, blank = {}, {}, 0
    for i, line in enumerate(io.TextIOWrapper(io.BytesIO(content), decoded.encoding), 1):
        line = unicodedata.normalize("NFC", line.lstrip("\ufeff"))
        if not line.strip(",; \t\n"):
            blank += 1
        elif _COMMENT.match(line):
            comments[i] = line.strip()
        else:
            lines[i] = line
        if i - blank == TOO_MANY:
            check_size(TOO_MANY, "rows")
    if blank:
        sheet.notes.append(f"Blank lines are skipped ({blank}).")
    sheet.note("Read as comments", list(comments.values()))
    return lines, comments


def _split(lines: dict[int, str], delimiter: str) -> dict[str, np.ndarray]:
    """Return the cells of each row. A quoted cell may span lines."""
    rows = {}
    numbers = list(lines)
    reader = _reader(list(lines.values()), delimiter, strict=True)
    done = 0
    try:
        for cells in reader:
            if len(cells) >= TOO_MANY:
                check_size(len(cells), "columns")
            rows[f"line {numbers[done]}"] = np.array(list(map(str.strip, cells)), dtype="T")
            done = reader.line_num
    except csv.Error as error:
        raise UnusableFile(
            f"line {numbers[done]} cannot be read ({error}): check its quotes"
        ) from None
    return rows


def _reader(lines: list[str], delimiter: str, strict: bool = False) -> Any:
    """Return a ``csv.reader``, for which the blanks that align columns are one delimiter."""
    tidy = (_with_doubled_quotes(line) for line in lines)
    if delimiter[0] == " ":
        blanks = re.compile(r"\s{2,}|\t" if delimiter == "  " else r"\t")
        delimiter = "\t" if delimiter == "  " else " "
        tidy = (blanks.sub(delimiter, line.strip()) for line in tidy)
    # Strict parsing catches a quote that would swallow rows, but allows no space after a quote.
    tidy = (re.sub(rf'" +(?=[{delimiter}\n]|$)', '"', line) for line in tidy)
    return csv.reader(tidy, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _with_doubled_quotes(line: str) -> str:
    if '\\"' not in line:
        return line
    return _QUOTED_BY_R.sub(lambda cell: cell[0].replace('\\"', '""'), line)


def _fit(lines: list[str], delimiter: str) -> tuple[int, int, bool]:
    """Score a delimiter by the numbers that it gives in rows of one length, then by those rows.

    A tie goes to the delimiter that leaves a header one cell short, above row names.
    """
    if delimiter[0] == " ":  # Not the spaces in the text of a table that has other delimiters.
        lines = [x for x in lines if not re.search("[,;|]", re.sub(r'"[^"]*"|\d,\d', "", x))]
    if delimiter == " ":  # Tabs are taken for spaces only in lines that hold nothing but numbers.
        lines = [x for x in lines if "\t" not in x or all(map(is_number, x.split()))]
    rows = [next(_reader([line], delimiter)) for line in lines]
    widths = [min(len(row), 30) for row in rows]  # Long lines come cut short.
    equal = [row for row, width in zip(rows, widths, strict=True) if width == mode(widths) > 1]
    cells = (cell.strip() for row in equal for cell in row)
    digits = sum(len(cell) for cell in cells if is_number(cell))
    return digits, len(equal), bool(equal) and widths[:2] == [mode(widths) - 1, mode(widths)]
