"""Run the jobs that have no result yet, on local cores or on a Dask cluster."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from joblib import cpu_count
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from rmtlib.datasets.catalogue import file_digest
from rmtlib.publish.execution import cluster, results, user_files
from rmtlib.publish.execution.folder import write_whole
from rmtlib.publish.execution.jobs import FileDigests, Job
from rmtlib.publish.execution.kernel import Failure, Outcome, execute, failed

console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def run_missing(
    jobs: Sequence[Job],
    store: Path,
    scratch: Path,
    *,
    workers: int | None = None,
    threads: int = 1,
    scheduler: str | None = None,
    meanwhile: Callable[[], None] = lambda: None,
) -> dict[str, Failure]:
    """Bring each job's notebook in ``store`` up to date, and map those that failed to the cause.

    The user's files are copied into ``scratch``. ``meanwhile`` is called once the jobs are running.
    """
    digests = {path: file_digest(Path(path)) for path in _paths(jobs)}
    pending = [job for job in jobs if not _is_stored(job, store, digests)]
    console.print(f"{len(pending)} to run, {len(jobs) - len(pending)} up to date")
    failures: dict[str, Failure] = {}
    if not pending:
        return failures
    frozen = user_files.freeze(_paths(pending), digests, scratch)
    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # failures are reported below
    if scheduler:
        pool = cluster.connect(scheduler, frozen, console.print)
    else:
        pool = _cores(workers, threads, frozen)
    with pool as submit, _progress_bar() as progress:
        futures = {submit(job): job for job in pending}
        bar = progress.add_task("Executing", total=len(pending))
        meanwhile()
        for done, future in enumerate(as_completed(futures), 1):
            job = futures.pop(future)
            outcome = _outcome(future)
            status = _store(job, outcome, store, digests)
            if outcome.failure:
                failures[job.name] = outcome.failure
            values = [f"{name}={value}" for name, value in job.changes.items()]
            console.print(f"[{done}/{len(pending)}]", job.chapter, *values, f"({status})")
            progress.advance(bar)
    return failures


def stored(job: Job, store: Path) -> nbformat.NotebookNode:
    """Return a job's executed notebook."""
    return nbformat.read(store / f"{job.name}.ipynb", as_version=4)


def _paths(jobs: Sequence[Job]) -> set[str]:
    return {path for job in jobs for path in job.files.values()}


def _progress_bar() -> Progress:
    columns: list[Any] = [
        "{task.description}",
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    ]
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def _is_stored(job: Job, store: Path, digests: FileDigests) -> bool:
    try:
        return job.is_answered_by(stored(job, store), digests)
    except (FileNotFoundError, ValueError):
        return False


def _outcome(future: Future[Outcome]) -> Outcome:
    if future.cancelled():
        return failed("the connection to the scheduler was lost")
    if error := future.exception():  # such as a point that killed one worker after another
        return failed(f"{type(error).__name__}: {error}")
    return future.result()


def _store(job: Job, outcome: Outcome, store: Path, digests: FileDigests) -> str:
    """Save what a job left, and return a few words on it."""
    traceback = store / f"{job.name}.failed.ipynb"
    traceback.unlink(missing_ok=True)
    if outcome.notebook is None:
        return "failed"
    if outcome.failure:
        write_whole(traceback, nbformat.writes(outcome.notebook))
        return f"failed: see {traceback}"
    status = f"{results.summarise(outcome.notebook)['seconds']} s"
    if outcome.is_reusable:
        outcome.notebook.metadata["fingerprint"] = job.fingerprint(digests)
    else:
        status += "; rmtlib's code has changed, so the next command will run this again"
    write_whole(store / f"{job.name}.ipynb", nbformat.writes(outcome.notebook))
    return status


@contextmanager
def _cores(
    workers: int | None, threads: int, frozen: Mapping[str, Path]
) -> Iterator[Callable[[Job], Future[Outcome]]]:
    """Threads are enough here: each only waits for its kernel."""
    stop = threading.Event()
    pool = ThreadPoolExecutor(workers or cpu_count())
    try:
        yield lambda job: pool.submit(execute, job, frozen, threads, stop.is_set)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
