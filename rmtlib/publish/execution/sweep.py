"""Run a chapter over a grid of parameters, and gather one table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rmtlib.publish.authoring import parameters, sources
from rmtlib.publish.authoring.formats import csv_table
from rmtlib.publish.execution import batch, ownership, results, settings
from rmtlib.publish.execution.folder import Folder
from rmtlib.publish.execution.jobs import Job

_LAST_COLUMNS = ("status", "message", "notebook")


def sweep(
    chapter: str, grid_file: Path, out: Path, *, workers: int | None, scheduler: str | None
) -> list[str]:
    """Run the points that have no result yet, write ``results.csv``, and return the failures."""
    notebook = sources.read_chapter(chapter)
    defaults = {name: p.default for name, p in parameters.declared(notebook).items()}
    points = settings.points(settings.read_mapping(grid_file))
    created = [Job.create(chapter, notebook, point) for point in points]
    jobs = list({job.name: job for job in created}.values())  # a repeated point runs once
    with Folder.open(ownership.folder_for(grid_file, out / "sweeps" / chapter)) as folder:
        store = folder.path / "notebooks"
        failures = batch.run_missing(
            jobs, store, folder.scratch, workers=workers, scheduler=scheduler
        )
        rows = []
        notes = []
        for job in jobs:
            if job.name in failures:
                outcome = {"status": "failed", "message": failures[job.name].message}
            else:
                result = results.summarise(batch.stored(job, store))
                outcome = _columns(job, result)
                notes += results.not_run({chapter: result})
            rows.append(defaults | job.changes | outcome)
        changes = [job.changes for job in jobs]
        ownership.keep_foreign_table(folder.path, grid_file, changes)
        grid = ownership.address(grid_file, folder.path)
        results.write(folder.stage / "results.csv", _table(rows))
        results.write_json(folder.stage / "sweep.json", chapter=chapter, grid=grid, points=changes)
        folder.commit()
    batch.console.print(f"Wrote {folder.path / 'results.csv'}")
    for note in dict.fromkeys(notes):
        batch.console.print(note)
    failed = [job for job in jobs if job.name in failures]
    lines = [failures[job.name].line(f"{chapter} at {job.changes}") for job in failed]
    return list(dict.fromkeys(lines))


def _columns(job: Job, result: results.Result) -> dict[str, Any]:
    """Return what a point that ran adds to its row."""
    verdicts = {f"claim:{claim['name']}": claim["verdict"] for claim in result["claims"]}
    status = {"status": "ok", "notebook": f"notebooks/{job.name}.ipynb"}
    return result["values"] | verdicts | status


def _table(rows: Sequence[Mapping[str, Any]]) -> str:
    """Return the rows as CSV, with a column for each name that any of them has."""
    names = dict.fromkeys(name for row in rows for name in row if name not in _LAST_COLUMNS)
    columns = [*names, *_LAST_COLUMNS]
    cells = [[row.get(name) for name in columns] for row in rows]
    return csv_table([columns, *cells])
