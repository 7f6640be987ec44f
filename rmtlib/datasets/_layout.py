"""Finding the table among rows of cells: its titles, header, units and footers."""

import re
from collections import Counter
from statistics import median_high

import numpy as np

from rmtlib.datasets._columns import ID_NAME, ROW_NAME
from rmtlib.datasets._numbers import NO_NUMBER, is_number, to_floats
from rmtlib.datasets._sheet import Sheet, UnusableFile, check_size, fold, numbered

GLANCE = 100  # So many rows and columns show what a table looks like.
SURE = 2  # One sign of a header can be chance.
SHORT = 6  # Up to so many numbers can come in order by chance.
FAR = 3  # A value is far from a column's middle at so many times the column's range.
NEARLY_ALL = 0.85  # Leaves room for the measurements that round to whole numbers.
RARE = 0.25  # A pattern in fewer rows than this is no habit of the samples.


def find_table(lines: dict[str, np.ndarray], commented: list[list[str]], sheet: Sheet) -> None:
    """Fill a sheet from the cells at each place in a file, and any names in a comment above."""
    places = [place for place, cells in lines.items() if any(cells)]
    sheet.note("Skipped, as blank", [place for place, cells in lines.items() if not any(cells)])
    if not places:
        raise UnusableFile("the file is empty")
    rows = [lines[place] for place in places]
    usual = _usual_shapes(rows)
    start, end = _extent(rows, usual)
    sheet.note("Skipped, as titles or footers", list(map(_joined, rows[:start] + rows[end:])))
    rows, places = rows[start:end], places[start:end]

    names, grid = _names_and_samples(rows, places, commented, usual, sheet)
    places = places[len(rows) - len(grid) :]
    if sheet.transpose and len(grid):
        names, grid, places = _transposed(names, grid, sheet)
    check_size(len(grid), "rows")
    sheet.names = [names[0] or ROW_NAME, *names[1:]]
    sheet.columns = list(grid.T)
    sheet.places = places


def _names_and_samples(
    rows: list[np.ndarray],
    places: list[str],
    commented: list[list[str]],
    usual: set[str],
    sheet: Sheet,
) -> tuple[list[str], np.ndarray]:
    """Return the names of the columns, and the cells below any header and units."""
    has_row_names = sheet.header is not False and _lacks_a_corner(rows, sheet.delimiter)
    if has_row_names:
        rows[0] = np.insert(rows[0], 0, "")
    if len(rows) > 1 and usual.isdisjoint(map(_shape, rows[1])):  # Units may stop short.
        rows[1] = np.append(rows[1], np.zeros(len(rows[0]), dtype="T"))
    grid = _grid(rows, places)
    signs = max(has_row_names, _signs_of_names(grid, usual, sheet.label))
    commented = [names for names in commented if len(names) == grid.shape[1] and all(names)]
    if commented and (not signs or sheet.header is False):
        return max(commented, key=lambda names: fold(sheet.label or "") in map(fold, names)), grid
    first = places[0]
    if sheet.header is None and 0 < signs < SURE:
        raise UnusableFile(f"{first} could be a header or a sample: set header to True or False")
    if not (signs if sheet.header is None else sheet.header):
        sheet.notes.append(f"{first.capitalize()} is read as data: columns are numbered.")
        return numbered(grid.shape[1]), grid
    if any(map(is_number, grid[0])):
        sheet.notes.append(f"The header is {first}, though it holds numbers.")
    top = 1
    while not sheet.transpose and _is_units(grid[top : top + GLANCE], usual):
        top += 1
    sheet.note("Skipped, as a row of units", list(map(_joined, grid[1:top])))
    return grid[0].tolist(), grid[top:]


def _joined(cells: np.ndarray) -> str:
    return " ".join(filter(None, cells))


def _shape(cell: str) -> str:
    """Return what cells of one kind share: s7 is like s12, and any number is like another."""
    return "0" if is_number(cell) else re.sub(r"\d+", "0", cell)


def _usual_shapes(rows: list[np.ndarray]) -> set[str]:
    """Return the shapes that several rows have, which are those of samples."""
    sample = rows[:: len(rows) // (5 * GLANCE) + 1]
    shapes = (set(map(_shape, [*cells[:GLANCE], cells[-1]])) for cells in sample if any(cells[1:]))
    counts = Counter(shape for row in shapes for shape in row if fold(shape) not in NO_NUMBER)
    return {"0"} | {shape for shape, count in counts.items() if count > 1}


def _extent(rows: list[np.ndarray], usual: set[str]) -> tuple[int, int]:
    """Return where the table starts and ends. Around it are half-empty rows unlike any sample."""
    width = median_high(map(len, rows))
    filled = [cells[cells != ""] for cells in rows]
    half = median_high(map(len, filled)) / 2
    full = (i for i, cells in enumerate(rows) if len(cells) == width and len(filled[i]) > half)
    start = next(full, 0)
    while start and not usual.isdisjoint(map(_shape, rows[start])):
        above = filled[start - 1]
        misfit = len(above) <= half or abs(len(rows[start - 1]) - width) > 1
        if misfit and _shape(above[0]) not in usual:
            break
        start -= 1
    end = len(rows)
    while len(last := filled[end - 1]) <= half and usual.isdisjoint(map(_shape, last)):
        samples = rows[start + 1 : min(end - 1, start + GLANCE)]
        if not any(map(_is_word, last)) or _is_named_like(rows[end - 1], samples):
            break
        end -= 1
    return start, end


def _is_named_like(row: np.ndarray, others: list[np.ndarray]) -> bool:
    """Tell whether a row is as long as the others, which have a name each, and has such a name."""
    names = [cells[0] for cells in others if len(cells) == len(row)]
    return len(set(names)) == len(others) and _style(row[0]) in map(_style, names)


def _style(name: str) -> str:
    """Return how a name is written: Ann Lee is like Bo Berg, but not like END or Source: me."""
    return re.sub("[A-Z]+", "A", re.sub("[a-z]+", "a", name))


def _lacks_a_corner(rows: list[np.ndarray], delimiter: str) -> bool:
    """Tell whether the rows have names with no cell above them, as R writes them."""
    first, *below = rows
    longer = all(len(cells) == len(first) + 1 > 2 for cells in below)
    names = {cells[0] for cells in below if not re.fullmatch(r"-?\d+\.\d\d+", cells[0])}
    # A matrix's names may repeat. With other delimiters, the header may just be too short.
    may_repeat = delimiter in (" ", "\t") and all(_is_word(cells[0]) for cells in below)
    are_names = may_repeat or len(names) == len(below)
    return longer and are_names and any(cells[-1] for cells in below)


def _grid(rows: list[np.ndarray], places: list[str]) -> np.ndarray:
    """Stack the rows, which may differ only by empty cells at their ends."""
    width = len(rows[0])
    needed = np.flatnonzero(rows[0])[-1] + 1
    grid = np.zeros((len(rows), width), dtype="T")
    for i, cells in enumerate(rows):
        if len(cells) < needed or any(cells[width:]):
            raise UnusableFile(
                f"{places[i]} has {len(cells)} cells but {places[0]} has {width}: "
                "give every row one cell a column, and quote cells that hold the delimiter"
            )
        grid[i, : len(cells)] = cells[:width]
    return grid


def _is_word(cell: str) -> bool:
    return not is_number(cell) and fold(cell) not in NO_NUMBER


def _is_units(grid: np.ndarray, usual: set[str]) -> bool:
    """Tell whether the first row is like no sample, and has a word above a number."""
    if len(grid) < 2 or not usual.isdisjoint(map(_shape, grid[0])):
        return False
    return any(_is_word(cells[0]) and any(map(is_number, cells)) for cells in grid.T)


def _signs_of_names(grid: np.ndarray, usual: set[str], label: str | None) -> int:
    """Count the signs that the first row holds names rather than a sample."""
    if len(grid) < 2 or (label and _is_word(label) and fold(label) in map(fold, grid[0])):
        return SURE
    cells = grid[:GLANCE, :GLANCE]
    values = to_floats(np.strings.replace(cells.ravel(), ",", "."), ".").reshape(cells.shape)
    numeric = np.isfinite(values[1:]).any(axis=0)
    numbers = np.array([bool(is_number(cell)) for cell in cells[0]])
    words = np.array([_is_word(cell) for cell in cells[0]])
    alike = np.array([[_shape(cell) in usual for cell in row] for row in cells])
    if np.sum(words & numeric) >= max(numbers.sum(), 1):
        return SURE
    if not numbers.any():
        return 0 if np.sum(words & alike[0]) > words.sum() / 2 else SURE
    if np.any(words & alike[0]):
        return 0
    odd_word = np.any(words & alike[1:].all(axis=0)) or np.any(words & numeric)
    odd_corner = ID_NAME.fullmatch(cells[0, 0]) and all(cells[1:, 0])
    axis = values[:, numeric & np.isfinite(values[0])]
    return bool(odd_word or odd_corner) + _signs_of_an_axis(axis)


def _signs_of_an_axis(values: np.ndarray) -> int:
    """Count the ways in which the first row, unlike the others, reads as years or wavelengths."""
    top, below = values[0], values[1:]
    if len(np.unique(top)) < 2:
        return 0
    low, high = np.nanmin(below, axis=0), np.nanmax(below, axis=0)
    far = (low < high) & (abs(top - (low + high) / 2) > FAR * (high - low))
    whole = values % 1 == 0
    alone = np.mean(whole[1:] != whole[0], axis=0) > NEARLY_ALL
    steps = np.diff(values, axis=1)
    one_way = np.all(steps > 0, axis=1) | np.all(steps < 0, axis=1)
    even = np.isclose(steps, steps[:, :1]).all(axis=1) & (len(top) > 2)
    even |= np.all(values == np.arange(len(top)), axis=1)  # The names that pandas gives.
    nearly_even = np.isclose(steps, steps[:, :1], rtol=0.3).all(axis=1) & (len(top) >= SHORT)
    patterns = [one_way & (even | (len(top) > SHORT)), one_way & nearly_even]
    rare = sum(rows[0] and rows[1:].mean() < RARE for rows in patterns)
    return int(rare) + int(np.mean(far | alone) > 0.5)


def _transposed(
    names: list[str], grid: np.ndarray, sheet: Sheet
) -> tuple[list[str], np.ndarray, list[str]]:
    """Make samples of the columns of numbers. The first column may name the features."""
    turned = grid.T
    named = ID_NAME.fullmatch(names[0]) or _signs_of_names(turned, {"0"}, sheet.label)
    features = turned[0].tolist() if named else numbered(len(grid))
    sheet.note("The features take their names from", names[:1] if named else [])
    ignored = set(map(fold, sheet.ignore)) & set(map(fold, names))
    sheet.ignore = [name for name in sheet.ignore if fold(name) not in ignored]
    others = range(bool(named), len(names))
    numeric = [i for i in others if any(map(is_number, turned[i]))]
    kept = [i for i in numeric if fold(names[i]) not in ignored]
    dropped = sorted(set(others) - set(kept))
    sheet.note("Not samples, as ignored or without numbers", [names[i] for i in dropped])
    is_label = named and fold(names[0]) == fold(sheet.label or ROW_NAME)
    grid = np.column_stack([np.array(names, dtype="T"), turned])[kept]
    return [names[0] if is_label else "", *features], grid, [f"column {i + 1}" for i in kept]
