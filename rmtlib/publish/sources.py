"""The book's sources: its table of contents and its chapters."""

import os
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import nbformat
import yaml
from nbformat import NotebookNode

from rmtlib import resources


def book_root() -> Path:
    """Return the folder of ``_toc.yml``: the shipped book, unless ``RMTLIB_BOOK`` names another."""
    return Path(os.environ.get("RMTLIB_BOOK") or resources.root()).resolve()


def table_of_contents() -> dict[str, Any]:
    """Return the contents of ``_toc.yml``."""
    return yaml.safe_load((book_root() / "_toc.yml").read_text("utf-8"))


def pages() -> dict[str, str]:
    """Map each page, such as ``notebooks/mnist``, to its part's caption, in reading order."""
    toc = table_of_contents()
    parts = {c["file"]: part["caption"] for part in toc["parts"] for c in part["chapters"]}
    return {toc["root"]: "", **parts}


def chapters() -> dict[str, str]:
    """Map each executable chapter's name to its part's caption, in reading order."""
    return {
        Path(page).name: part for page, part in pages().items() if page.startswith("notebooks/")
    }


def read_chapter(name: str) -> NotebookNode:
    """Return a chapter's notebook, whether or not the table of contents lists it."""
    files = {file.stem: file for file in sorted((book_root() / "notebooks").glob("*.ipynb"))}
    require_known("chapter", name, files)
    return nbformat.read(files[name], as_version=4)


def tagged(cell: NotebookNode, tag: str) -> bool:
    """Tell whether a cell has a tag."""
    return tag in cell.metadata.get("tags", ())


def title(notebook: NotebookNode) -> str:
    """Return a notebook's first heading."""
    first = next(cell for cell in notebook.cells if cell.cell_type == "markdown")
    return first.source.partition("\n")[0].partition("<!--")[0].strip("# ")


def require_known(kind: str, name: str, known: Iterable[str]) -> None:
    """Refuse an unknown name, and suggest the nearest known one."""
    known = list(known)
    if name not in known:
        nearest = get_close_matches(name, known, n=1, cutoff=0.5)
        hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(known)}"
        raise ValueError(f"unknown {kind} {name!r}: {hint}")
