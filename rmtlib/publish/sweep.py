"""Run a chapter over a grid of parameters, and gather one table."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

from rmtlib.publish import batch, parameters, results, sources
from rmtlib.publish.folder import Folder
from rmtlib.publish.formats import csv_table
from rmtlib.publish.jobs import Job


def points(grid: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the product of a grid's lists. A lone value stands for a list of one."""
    axes = {name: value if isinstance(value, list) else [value] for name, value in grid.items()}
    if not axes or not all(axes.values()):
        raise ValueError(
            "a grid gives one or more values for each of its parameters: `n: [64, 128]`"
        )
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def sweep(
    chapter: str, grid_file: Path, out: Path, *, workers: int | None, scheduler: str | None
) -> list[str]:
    """Run the points that have no result yet, write ``results.csv``, and return the failures."""
    notebook, grid = sources.read_chapter(chapter), parameters.read_mapping(grid_file)
    defaults = {name: p.default for name, p in parameters.declared(notebook).items()}
    created = (Job.create(chapter, notebook, point) for point in points(grid))
    jobs = list({job.name: job for job in created}.values())
    with Folder.open(out / "sweeps" / chapter / grid_file.stem) as folder:
        store = folder.path / "notebooks"
        errors = batch.run_missing(jobs, store, workers=workers, scheduler=scheduler)
        rows, notes = [], []
        for job in jobs:
            row = defaults | job.changes
            if job.name in errors:
                row |= {"status": "failed", "message": errors[job.name]}
            else:
                result = results.summarise(batch.stored(job, store))
                row |= {"status": "ok", "notebook": f"notebooks/{job.name}.ipynb"}
                row |= result["values"]
                row |= {f"claim:{claim['name']}": claim["verdict"] for claim in result["claims"]}
                notes += results.not_run({chapter: result})
            rows.append(row)
        last = ["status", "message", "notebook"]
        columns = [*dict.fromkeys(name for row in rows for name in row if name not in last), *last]
        table = csv_table([columns, *([row.get(name) for name in columns] for row in rows)])
        results.write(folder.stage / "results.csv", table)
        results.write_json(
            folder.stage / "sweep.json", chapter=chapter, points=[job.changes for job in jobs]
        )
        folder.commit()
    for line in [f"Wrote {folder.path / 'results.csv'}", *dict.fromkeys(notes)]:
        batch.console.print(line)
    return [f"{chapter} at {j.changes} failed: {errors[j.name]}" for j in jobs if j.name in errors]
