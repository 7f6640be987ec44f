"""Text and tables as Markdown and CSV. Text stays text in each."""

import csv
import io
import re
import string
from collections.abc import Iterable, Sequence
from numbers import Number
from typing import Any

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
_NUMBER = re.compile(r"[+-]?[\d.]+(e[+-]?\d+)?%?")


def one_line(text: object) -> str:
    """Return ``text`` with each run of white space as one space."""
    return " ".join(str(text).split())


def escape(text: object) -> str:
    """Make any text safe to put in Markdown.

    Returns
    -------
    str
        One line that shows ``text`` literally, in the book and in Jupyter.
    """
    return _PUNCTUATION.sub(lambda match: f"&#{ord(match[0])};", one_line(text))


def fence_around(text: str, mark: str) -> str:
    """Return a Markdown fence of ``mark`` that nothing in ``text`` can close."""
    longest = max(map(len, re.findall(f"{mark}+", text)), default=0)
    return mark * max(3, longest + 1)


def python_block(code: str) -> str:
    """Return Python code as a block of Markdown."""
    fence = fence_around(code, "`")
    return f"{fence}python\n{code.rstrip()}\n{fence}"


def markdown_table(rows: Sequence[Sequence[str]], align: str = "") -> str:
    """Return a pipe table of Markdown cells, header first; ``align`` has an l or r a column."""
    rule = ["--:" if side == "r" else ":--" for side in align.ljust(len(rows[0]))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:]))


def csv_table(rows: Iterable[Iterable[Any]]) -> str:
    """Return CSV text in which no cell is a spreadsheet formula."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_guard, row) for row in rows)
    return buffer.getvalue()


def _guard(value: Any) -> Any:
    if value is None or isinstance(value, Number):
        return value
    text = str(value)
    formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if formula else text
