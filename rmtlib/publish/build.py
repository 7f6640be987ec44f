"""The commands that end in pages: the whole book, or one chapter."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from joblib import cpu_count
from nbformat import NotebookNode

from rmtlib.publish import batch, claims, parameters, pdf, results, sources
from rmtlib.publish.batch import console
from rmtlib.publish.folder import Folder
from rmtlib.publish.jobs import Job, book_digest, digest
from rmtlib.publish.pages import with_outputs


def build(
    out: Path, values: Mapping[str, Any], *, strict: bool, as_pdf: bool, workers: int | None
) -> list[str]:
    """Execute what changed, check the claims and render the book. Return what went wrong."""
    browser = pdf.find_browser() if as_pdf else None
    book = {name: sources.read_chapter(name) for name in sources.chapters()}
    shares = parameters.distribute(values, {n: parameters.declared(nb) for n, nb in book.items()})
    jobs = [Job.create(name, notebook, shares[name]) for name, notebook in book.items()]
    with Folder.open(out) as folder:
        notebooks, problems = _execute(jobs, out, workers=workers)
        found = {name: results.summarise(notebook) for name, notebook in notebooks.items()}
        problems += results.surprises(found) + (results.not_run(found) if strict else [])
        problems = problems or _publish(notebooks, folder, strict=strict, browser=browser)
    if not problems:
        pages = [out / "html" / "index.html", *([out / "book.pdf"] if as_pdf else [])]
        _summarise(found, pages)
    return problems


def run(chapter: str, out: Path, values: Mapping[str, Any]) -> list[str]:
    """Execute one chapter and render it as a page of its own. Return what went wrong."""
    job = Job.create(chapter, sources.read_chapter(chapter), values)
    with Folder.open(out / "runs" / chapter) as folder:
        notebooks, problems = _execute([job], out, threads=cpu_count())
        if problems:
            return problems
        _publish(notebooks, folder, alone=True)
    found = {chapter: results.summarise(notebooks[chapter])}
    for claim in found[chapter]["claims"]:
        console.print(f"  {claim['name']}: {claim['verdict']}")
    _summarise(found, [folder.path / "html" / "index.html"])
    return results.surprises(found)


def _execute(
    jobs: Sequence[Job], out: Path, **options: Any
) -> tuple[dict[str, NotebookNode], list[str]]:
    store = out / ".rmtlib" / "cache"
    errors = batch.run_missing(jobs, store, **options)
    done = [job for job in jobs if job.name not in errors]
    return (
        {job.chapter: with_outputs(job.notebook, batch.stored(job, store)) for job in done},
        [f"{job.chapter} failed: {errors[job.name]}" for job in jobs if job.name in errors],
    )


def _publish(
    notebooks: Mapping[str, NotebookNode],
    folder: Folder,
    *,
    alone: bool = False,
    strict: bool = False,
    browser: str | None = None,
) -> list[str]:
    """Render unless the folder is current. Return the warnings if they count as failures."""
    # Cell ids are left out: nbformat invents them for a notebook that has none.
    cells = [
        (n, c.source, c.metadata, c.get("outputs")) for n in notebooks for c in notebooks[n].cells
    ]
    stamp, manifest = digest(cells, book_digest()), folder.manifest()
    current = manifest.get("stamp") == stamp and folder.is_whole()
    if current and (not browser or "book.pdf" in manifest["files"]):
        warnings = manifest["warnings"]
    else:
        from rmtlib.publish.render import render  # Sphinx is slow to import

        console.print("Rendering")
        warnings = render(notebooks, folder.stage, alone)
        if not (strict and warnings):
            if browser:
                pdf.print_book(browser, folder.stage / "html", folder.stage / "book.pdf")
            folder.commit(stamp=stamp, warnings=warnings)
    if strict:
        return warnings
    for warning in warnings:
        console.print(warning)
    return []


def _summarise(found: Mapping[str, results.Result], pages: Sequence[Path]) -> None:
    counts = results.count_verdicts(found)
    if tally := [f"{count} {claims.VERDICTS[key]}" for key, count in counts.items() if count]:
        console.print(f"Claims: {', '.join(tally)}")
    for line in [f"Open {page}" for page in pages] + results.not_run(found):
        console.print(line)
