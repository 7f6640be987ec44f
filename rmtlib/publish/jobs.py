"""A chapter with its parameters, and the fingerprint that says whether it must rerun."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

import rmtlib
from rmtlib import datasets, resources
from rmtlib.publish import parameters, results, sources

_PACKAGE = Path(rmtlib.__file__).parent
# The modules of this folder that run inside a notebook. The others cannot change its outputs.
_IN_KERNEL = ("chapter", "claims", "figures", "formats", "parameters")


@dataclass
class Job:
    """One execution of a chapter. It holds all that a worker on another machine needs."""

    chapter: str
    notebook: NotebookNode
    changes: dict[str, Any]
    library: str
    file_digests: list[str]
    attachments: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def create(cls, chapter: str, notebook: NotebookNode, values: Mapping[str, Any]) -> "Job":
        """Check a user's values. A relative file name starts from the current folder."""
        try:
            changes = parameters.changes(parameters.declared(notebook), values)
        except ValueError as error:
            raise ValueError(f"{chapter}: {error}") from None
        files = {n: Path(changes[n]).expanduser() for n in parameters.FILES if changes.get(n)}
        for name, file in files.items():
            if not file.is_file():
                raise ValueError(f"{chapter}: parameter {name}: there is no file {str(file)!r}")
            changes[name] = str(file.absolute())
        return cls(chapter, notebook, changes, library_digest(), file_digests(files.values()))

    @property
    def name(self) -> str:
        """A file name for this chapter at these parameters."""
        return f"{self.chapter}-{digest(self.changes)[:12]}"

    @property
    def code(self) -> list[str]:
        """The code cells. Prose is no part of the fingerprint: editing it reruns nothing."""
        return [cell.source for cell in self.notebook.cells if cell.cell_type == "code"]

    @property
    def uses_eeg(self) -> bool:
        """Whether the chapter reads the EEG archive."""
        return any(loader in "".join(self.code) for loader in ("load_eeg", "load_pair"))

    def fingerprint(self) -> str:
        """Digest the code, the parameters, the library and the data as they are now."""
        archive = datasets.data_home() / datasets.eeg.ARCHIVE
        eeg = file_digests([archive]) if self.uses_eeg and archive.is_file() else None
        return digest(self.code, self.changes, self.library, self.file_digests, eeg, _versions())

    def is_answered_by(self, executed: NotebookNode) -> bool:
        """Tell whether an earlier execution stands. Missing data is looked for again."""
        if executed.metadata.get("fingerprint") != self.fingerprint():
            return False
        complete = not results.not_run({self.chapter: results.summarise(executed)})
        return complete or (self.uses_eeg and not _eeg_is_available())


def digest(*parts: object) -> str:
    """Return a digest of plain Python values."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def file_digests(files: Iterable[Path]) -> list[str]:
    """Return a digest of each file's contents."""
    digests = []
    for file in files:
        with file.open("rb") as stream:
            digests.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return digests


@cache
def library_digest() -> str:
    """Digest the code and the embedded data that a chapter can use."""
    modules = [
        file
        for file in sorted(_PACKAGE.rglob("*.py"))
        if file.relative_to(_PACKAGE).parts[0] not in ("publish", "cli.py", "_bundle")
    ]
    modules += [_PACKAGE / "publish" / f"{name}.py" for name in _IN_KERNEL]
    data = sorted((resources.root() / "data").glob("*.npz"))
    return digest([file.read_text("utf-8") for file in modules], file_digests(data))


def book_digest() -> str:
    """Digest all that goes into the pages, but for the executed chapters."""
    root = sources.book_root()
    files = [*root.glob("_*.yml"), *root.glob("book/**/*"), *_PACKAGE.rglob("*.py")]
    files = sorted(file for file in files if file.is_file())
    return digest(files, file_digests(files), version("jupyter-book"))


@cache
def _versions() -> list[str]:
    return [version(name) for name in ("numpy", "scipy", "scikit-learn", "pandas", "matplotlib")]


@cache
def _eeg_is_available() -> bool:
    try:
        datasets.load_eeg()
    except datasets.DataUnavailable:
        return False
    return True
