"""Copies of the user's files, so that a job reads the very bytes that its fingerprint describes."""

import json
import os
import re
import shutil
import string
from collections.abc import Iterable
from pathlib import Path, PurePath

from rmtlib.datasets.catalogue import file_digest
from rmtlib.publish.authoring.formats import escape
from rmtlib.publish.execution.jobs import FileDigests


def freeze(paths: Iterable[str], digests: FileDigests, folder: Path) -> dict[str, Path]:
    """Copy each file into ``folder``, check it against its digest, and return the copies."""
    folder.mkdir(parents=True, exist_ok=True)
    frozen = {}
    for number, path in enumerate(paths):
        frozen[path] = shutil.copyfile(path, folder / str(number))
        if file_digest(frozen[path]) != digests[path]:
            raise ValueError(f"{path} changed while it was read: run again once it is complete")
    return frozen


class Mirror:
    """A folder in which a chapter finds the user's ``/a/b.csv`` as ``FOLDER/a/b.csv``.

    Taking ``FOLDER`` out of what the chapter wrote then leaves the user's own path, however the
    chapter escaped it.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._drive = ""

    def place(self, path: str, content: Path | bytes) -> str:
        """Write the copy of the file at ``path``, and return the copy's path."""
        original = PurePath(os.path.normpath(path))  # with no "..", which could leave the folder
        self._drive = original.drive
        copy = self._folder / original.relative_to(original.anchor)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copyfile(content, copy)
        else:
            copy.write_bytes(content)
        return str(copy)

    def restore(self, text: str) -> str:
        """Put the user's paths in place of the copies', in the JSON of a notebook."""
        folder = "".join(map(_any_spelling, str(self._folder)))
        drive = json.dumps(self._drive).strip('"')
        return re.sub(folder, lambda _: drive, text)


def _any_spelling(sign: str) -> str:
    """JSON, repr and LaTeX put backslashes before some signs, and Markdown spells them out."""
    if sign not in string.punctuation:
        return re.escape(sign)
    return rf"(?:\\{{0,3}}{re.escape(sign)}|{re.escape(escape(sign))})"
