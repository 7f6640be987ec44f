"""Which grid file a sweep's folder belongs to, so that no grid overwrites another's table."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rmtlib.datasets.catalogue import file_digest
from rmtlib.publish.execution.batch import console
from rmtlib.publish.execution.folder import read_json
from rmtlib.publish.execution.jobs import digest


def address(grid: Path, folder: Path) -> str:
    """Return the way from a folder to a grid, which holds when both are moved or copied."""
    grid = grid.resolve()
    folder = folder.resolve()
    if grid.anchor != folder.anchor:  # two drives of Windows
        return grid.as_posix()
    return Path(os.path.relpath(grid, folder)).as_posix()


def folder_for(grid: Path, parent: Path) -> Path:
    """Return the folder named after a grid, or a second one if another grid has that name."""
    usual = parent / grid.stem
    second = parent / f"{grid.stem}-{digest(address(grid, parent))[:8]}"
    owner = _owner(usual)
    if owner and owner.exists() and not owner.samefile(grid):
        console.print(f"{usual} belongs to {owner}, so this sweep goes to {second}")
        return second
    return second if second.exists() else usual


def keep_foreign_table(folder: Path, grid: Path, points: Sequence[Mapping[str, Any]]) -> None:
    """Copy a table that would lose rows, unless it is known to come from this very grid.

    Its grid may have been moved or deleted, and rmtlib 0.1 did not record it.
    """
    table = folder / "results.csv"
    if not table.exists() or _owner(folder) == grid.resolve():
        return
    earlier = read_json(folder / "sweep.json").get("points")
    if earlier and set(map(repr, earlier)) <= set(map(repr, points)):
        return
    copy = folder / f"results-{file_digest(table):.8}.csv"
    shutil.copyfile(table, copy)
    console.print(f"The earlier table may be another grid's, so it is kept as {copy}")


def _owner(folder: Path) -> Path | None:
    recorded = read_json(folder / "sweep.json").get("grid")
    return (folder / recorded).resolve() if recorded else None
