"""Finding the table among the arrays of an NPZ file."""

import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from rmtlib.datasets._sheet import Sheet, check_size, find, quoted


def read_npz(path: Path, label: str | None) -> Sheet:
    """Read one matrix and its label array or, if there is no matrix, one array a column."""
    arrays = _load(path)
    if not arrays:
        raise ValueError("the file holds no arrays")
    notes = []
    label_name = None if label is None else list(arrays)[find(label, list(arrays))[0]]
    vectors = {name: a.ravel() for name, a in arrays.items() if a.shape[1:] in [(), (1,)]}
    if label_name is not None and label_name not in vectors:
        raise ValueError(f"the label {label_name!r} has shape {arrays[label_name].shape}, not (n,)")

    matrices = [name for name in arrays if name not in vectors]
    matrices = [name for name in matrices if name.upper() == "X"] or matrices
    if len(matrices) > 1:
        raise ValueError(f"the file holds several matrices, {quoted(matrices)}: name one of them X")
    names, columns = list(vectors), list(vectors.values())
    if matrices:
        X = arrays[matrix := matrices[0]]
        if X.ndim > 2:
            notes.append(f"Each sample of {matrix!r}, of shape {X.shape[1:]}, is flattened.")
        X = X.reshape(len(X), np.prod(X.shape[1:]))
        check_size(rows=X.shape[0], columns=X.shape[1])
        names, columns = [f"{matrix}[{j}]" for j in range(X.shape[1])], list(X.T)
        if label_name is not None:
            names, columns = [*names, label_name], [*columns, vectors[label_name]]
        if unused := [name for name in arrays if name not in (matrix, label_name)]:
            notes.append(f"Left out, as neither the matrix nor the label: {quoted(unused)}.")

    n = len(columns[0]) if columns else 0
    check_size(rows=n, columns=len(columns) - (label is not None))
    for name, column in zip(names, columns, strict=True):
        if len(column) != n:
            raise ValueError(
                f"{name!r} has {len(column)} rows but {names[0]!r} has {n}: "
                "save a dense matrix whose rows are samples, and one label a row"
            )
    return Sheet(names, columns, [f"row {i + 1}" for i in range(n)], notes)


def _load(path: Path) -> dict[str, np.ndarray]:
    arrays = {}
    try:
        with ZipFile(path) as archive:
            check_size(size=sum(member.file_size for member in archive.infolist()))
            for member in archive.namelist():
                arrays[member.removesuffix(".npy")] = _plain_array(archive, member)
    except (BadZipFile, zlib.error, EOFError):
        raise ValueError("the file is damaged or not an NPZ: save it with numpy.savez") from None
    return arrays


def _plain_array(archive: ZipFile, member: str) -> np.ndarray:
    try:
        array = np.lib.format.read_array(archive.open(member), allow_pickle=False)
        array = np.strings.decode(array) if array.dtype.kind == "S" else array
        if array.dtype.kind in "biufU":
            return array
    except ValueError:
        pass
    raise ValueError(
        f"{member!r} is not a plain array of real numbers or text (pickles are never loaded): "
        "save it with .astype(float) or .astype(str)"
    )
