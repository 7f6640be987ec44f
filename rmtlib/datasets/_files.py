"""Opening each kind of file, and finding the table among named arrays."""

import gzip
import io
import math
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from rmtlib.datasets._layout import find_table
from rmtlib.datasets._sheet import LIMITS, Sheet, UnusableFile, check_size, find, numbered, quoted
from rmtlib.datasets._text import read_text

WORKBOOKS = (".xlsx", ".xlsm")
ARRAYS = (".npz", ".npy", ".mat")
_ADVICE = {
    ".mat": "save plain matrices with -v7, or use writetable",
    **dict.fromkeys([".npz", ".npy"], "save plain arrays, as pickles are never loaded"),
}


def read_file(path: Path, sheet: Sheet) -> None:
    """Fill a sheet with the columns of a file."""
    if not path.is_file():
        raise UnusableFile(f"no such file (the working folder is {Path.cwd()})")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content = file.read(int(LIMITS["MB"] * 1e6) + 1)
        check_size(len(content) / 1e6, "MB")
        arrays = _unpack(io.BytesIO(content), suffix) if suffix in WORKBOOKS + ARRAYS else {}
        arrays |= {k: np.strings.decode(a) for k, a in arrays.items() if a.dtype.kind == "S"}
    except UnusableFile:
        raise
    except Exception as error:  # Each library has its own errors for a damaged file.
        cause = getattr(error, "strerror", None) or f"damaged, or not a plain {path.suffix} file"
        raise UnusableFile(f"{cause}: {_ADVICE.get(suffix, 'save it as CSV')}") from error
    if suffix in ARRAYS:
        _choose_arrays(arrays, sheet, suffix)
    elif suffix in WORKBOOKS:
        largest = max(arrays, key=lambda name: arrays[name].size)
        sheet.note("Left out, as smaller sheets", [name for name in arrays if name != largest])
        rows = enumerate(np.strings.strip(arrays[largest]), 1)
        find_table({f"row {i}": cells for i, cells in rows}, [], sheet)
    else:
        find_table(*read_text(content, sheet), sheet)


def _unpack(file: io.BytesIO, suffix: str) -> dict[str, np.ndarray]:
    """Return the arrays or worksheets of a file, once it is known that they fit the limit."""
    from pandas import read_excel  # These take long to import, and text files need none.
    from scipy.io import loadmat, whosmat
    from scipy.sparse import issparse

    if suffix == ".npy":
        array = np.lib.format.read_array(file, allow_pickle=False)
        return {name: array[name] for name in array.dtype.names or []} or {"X": array}
    if suffix == ".mat":
        check_size(sum(8 * math.prod(shape) for _, shape, _ in whosmat(file)) / 1e6, "MB")
        found = {name: a for name, a in loadmat(file, squeeze_me=True).items() if name[0] != "_"}
        return {name: a.toarray() if issparse(a) else np.array(a) for name, a in found.items()}
    check_size(sum(member.file_size for member in ZipFile(file).infolist()) / 1e6, "MB")
    if suffix == ".npz":
        return {name: np.array(a) for name, a in np.lib.npyio.NpzFile(file).items()}
    frames = read_excel(file, None, header=None, dtype=str, na_filter=False, engine="calamine")
    return {name: frame.to_numpy().astype("T") for name, frame in frames.items()}


def _choose_arrays(arrays: dict[str, np.ndarray], sheet: Sheet, suffix: str) -> None:
    """Take one matrix and its label array or, if there is no matrix, one array a column."""
    columns = {name: a.ravel() for name, a in arrays.items() if np.squeeze(a).ndim < 2}
    matrices = [name for name in arrays if name not in columns]
    matrices = [name for name in matrices if name.upper() == "X"] or matrices
    labels = []
    is_column = sheet.label and sheet.label.isdigit() and sheet.label not in arrays
    if sheet.label and len(arrays) > 1 and not is_column:
        labels = [list(arrays)[find(sheet.label, list(arrays))[0]]]
        if labels[0] not in columns:
            raise UnusableFile(f"the label has shape {arrays[labels[0]].shape}, not (n,)")
    if len(matrices) > 1:
        raise UnusableFile(f"the file holds several matrices, {quoted(matrices)}: name one X")
    if matrices:
        X = arrays[matrices[0]].T if sheet.transpose else arrays[matrices[0]]
        sheet.note("Each sample is flattened, from the shape", [X.shape[1:]] * (X.ndim > 2))
        X = X.reshape(len(X), math.prod(X.shape[1:]))
        check_size(X.shape[1], "columns")
        indexed = [f"{matrices[0]}[{j}]" for j in range(X.shape[1])]
        features = zip(indexed if suffix == ".npz" else numbered(X.shape[1]), X.T, strict=True)
        columns = dict(features) | {name: columns[name] for name in labels}
        unused = [name for name in arrays if name not in matrices + labels]
        sheet.note("Left out, as neither the matrix nor the label", unused)

    n = len(next(iter(columns.values()), []))
    check_size(n, "rows")
    for name, column in columns.items():
        if column.dtype.kind not in "biufUO":
            raise UnusableFile(
                f"{name!r} is not a plain array of real numbers or text: {_ADVICE[suffix]}"
            )
        if len(column) != n:
            raise UnusableFile(
                f"{name!r} has {len(column)} rows but the table has {n}: "
                "give one value a sample, or set transpose if the samples are columns"
            )
        if column.dtype.kind in "UO":  # An empty cell of MATLAB's is an empty array.
            column = np.array([cell if np.size(cell) else "" for cell in column], dtype="T")
        sheet.columns.append(column)
    sheet.names = list(columns)
    sheet.places = [f"row {i + 1}" for i in range(n)]
