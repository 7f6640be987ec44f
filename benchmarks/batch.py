"""Time `rmtlib sweep` beside a shell loop of plain papermill, and `rmtlib run` up to its page.

The small point is the first chapter, with all its figures, on a 32 × 64 matrix.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import pandas as pd
from joblib import cpu_count

CHAPTER = "primer"
SMALL = {"p": 32, "n": 64, "trials": 2}
OPTIONS = [word for name, value in SMALL.items() for word in ("-p", name, str(value))]
RMTLIB = [sys.executable, "-m", "rmtlib"]
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
TARGET = 3


def seconds(command, folder, environment, **options):
    start = time.perf_counter()
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, **options
    )
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - start


def time_run(folder, environment, repeats):
    """The medians of the whole command and of what it adds to the chapter's own seconds."""
    totals = []
    overheads = []
    for repeat in range(repeats + 1):
        out = folder / f"run-{repeat}"
        total = seconds([*RMTLIB, "run", CHAPTER, *OPTIONS, "--out", out], folder, environment)
        results = json.loads((out / "runs" / CHAPTER / "results.json").read_text("utf-8"))
        totals.append(total)
        overheads.append(total - results["chapters"][CHAPTER]["seconds"])
    # The first run fills the caches of the disk and of matplotlib.
    return statistics.median(totals[1:]), statistics.median(overheads[1:])


def time_sweep(folder, environment, points):
    (folder / "grid.yml").write_text(json.dumps(SMALL | {"seed": list(range(points))}))
    return seconds([*RMTLIB, "sweep", CHAPTER, "grid.yml"], folder, environment)


def time_loop(folder, environment, points, notebook):
    """One papermill a core, each on one BLAS thread, as in a sweep."""
    papermill = [sys.executable, "-m", "papermill", notebook, "loop-{}.ipynb", *OPTIONS]
    command = ["xargs", "-P", str(cpu_count()), "-I", "{}", *papermill, "-p", "seed", "{}"]
    seeds = "".join(f"{seed}\n" for seed in range(points))
    return seconds(command, folder, environment | ONE_THREAD, input=seeds)


def outputs(file):
    """Each cell's printed text and other outputs, but for the last cell's, which hold the time."""
    cells = []
    for cell in nbformat.read(file, as_version=4).cells[:-1]:
        shown = cell.get("outputs", [])
        text = "".join(output.text for output in shown if output.output_type == "stream")
        cells.append((text, [output for output in shown if output.output_type != "stream"]))
    return cells


def count_equal(folder, points):
    """How many of the first points gave the same outputs in the sweep as in the loop."""
    sweep = folder / "_build" / "sweeps" / CHAPTER / "grid"
    files = pd.read_csv(sweep / "results.csv", index_col="seed")["notebook"]
    pairs = [(sweep / files[seed], folder / f"loop-{seed}.ipynb") for seed in range(points)]
    return sum(outputs(ours) == outputs(theirs) for ours, theirs in pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=200, help="of the sweep; 0 times `run` only")
    parser.add_argument("--loop", type=int, default=40, help="points on which to time the loop")
    parser.add_argument("--runs", type=int, default=5, help="repeats of `rmtlib run`")
    parser.add_argument(
        "--checkout", type=Path, default=Path(__file__).parents[1], help="the rmtlib to time"
    )
    arguments = parser.parse_args()
    checkout = arguments.checkout.resolve()
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    # The kernel of plain papermill is the `python` on PATH.
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    points = arguments.points
    looped = min(arguments.loop, points)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        total, overhead = time_run(folder, environment, arguments.runs)
        print(f"rmtlib run: {total:.2f} s to the page, of which {overhead:.2f} s is overhead")
        if not points:
            return 0
        sweep = time_sweep(folder, environment, points)
        print(f"rmtlib sweep: {sweep:.1f} s for {points} points on {cpu_count()} cores", flush=True)
        loop = time_loop(folder, environment, looped, checkout / "notebooks" / f"{CHAPTER}.ipynb")
        print(f"papermill loop: {loop:.1f} s for {looped} points")
        ratio = (loop / looped) / (sweep / points)
        print(f"ratio a point: {ratio:.2f}, target {TARGET}{'' if ratio >= TARGET else ', missed'}")
        equal = count_equal(folder, looped)
        print(f"same outputs both ways: {equal} of {looped}")
    return 0 if equal == looped else 1


if __name__ == "__main__":
    sys.exit(main())
