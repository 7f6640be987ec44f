"""What the file readers hand to ``load_table``: named columns, not yet interpreted."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

MAX_ROWS = 40_000
MAX_COLUMNS = 5_000
MAX_MEGABYTES = 200


@dataclass
class Sheet:
    """Columns of text or numbers, with each row's place in the file for messages."""

    names: list[str]
    columns: list[np.ndarray]
    places: list[str]
    notes: list[str]
    delimiter: str = ""


def check_size(*, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    """Refuse a table that is over a limit; ``size`` is in bytes."""
    for value, limit, unit in [
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (size / 1e6, MAX_MEGABYTES, "MB"),
    ]:
        if value > limit:
            raise ValueError(f"the table is over the limit of {limit:,} {unit}: save a part of it")


def fold(name: str) -> str:
    """Return a name without the differences of case and spacing that people overlook."""
    return " ".join(name.casefold().split())


def quoted(values: Iterable[object]) -> str:
    """Quote values on one short line."""
    texts = [str(value) for value in values]
    shown = ", ".join(repr(text if len(text) <= 60 else text[:60] + "…") for text in texts[:10])
    return shown if len(texts) <= 10 else f"{shown} and {len(texts) - 10} more"


def find(wanted: str, names: Sequence[str]) -> list[int]:
    """Return the positions of a name, or refuse it and suggest the nearest one."""
    folded = {fold(name): name for name in names}
    found = [i for i, name in enumerate(names) if name == wanted] or [
        i for i, name in enumerate(names) if fold(name) in (fold(wanted), f"column {wanted}")
    ]
    if not found:
        nearest = difflib.get_close_matches(fold(wanted), folded, n=1)
        hint = f"did you mean {folded[nearest[0]]!r}?" if nearest else f"it has {quoted(names)}"
        raise ValueError(f"the table has no column {wanted!r}; {hint}")
    return found
