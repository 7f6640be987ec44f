"""Links from a chapter to its source and to Binder, when GitHub Actions builds the book."""

import os
from pathlib import Path
from urllib.parse import quote

from rmtlib.publish.authoring import sources

_GITHUB = "https://github.com"


def links(chapter: str) -> dict[str, str]:
    """Map the words of each link to its address, at the commit that is being built."""
    repository = os.environ.get("GITHUB_REPOSITORY")
    checkout = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    if not repository or checkout != sources.book_root():  # the repository only uses rmtlib
        return {}
    server = os.environ.get("GITHUB_SERVER_URL", _GITHUB)
    commit = os.environ.get("GITHUB_SHA", "HEAD")
    path = quote(f"notebooks/{chapter}.ipynb")
    found = {"View its source": f"{server}/{repository}/blob/{commit}/{path}"}
    if server != _GITHUB:  # Binder cannot reach a company's own server
        return found
    binder = f"https://mybinder.org/v2/gh/{repository}/{commit}?urlpath=lab/tree/{path}"
    return {"Run this chapter on Binder": binder, **found}
