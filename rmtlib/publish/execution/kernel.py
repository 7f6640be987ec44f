"""Execute one job through papermill, in a kernel of its own."""

import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from rmtlib.publish.authoring.formats import one_line
from rmtlib.publish.execution import results
from rmtlib.publish.execution.jobs import Job, library_digest, library_is_untouched
from rmtlib.publish.execution.manager import Kernel
from rmtlib.publish.execution.user_files import Mirror

_WATCH_SECONDS = 0.2


@dataclass
class Failure:
    """One line on why a job stopped."""

    message: str
    is_about_file: bool = False

    def line(self, job: str) -> str:
        """Return the command's error. A fault in the user's file is not the chapter's failure."""
        return self.message if self.is_about_file else f"{job} failed: {self.message}"


@dataclass
class Outcome:
    """An executed notebook, as far as it got. It is reusable if the library stayed as it was."""

    notebook: NotebookNode | None = None
    failure: Failure | None = None
    is_reusable: bool = False


def failed(message: str) -> Outcome:
    """Return the outcome of a job that left no notebook."""
    return Outcome(failure=Failure(one_line(message)))


def execute(
    job: Job, contents: Mapping[str, Path | bytes], threads: int, cancelled: Callable[[], bool]
) -> Outcome:
    """Run a job in a scratch folder. The kernel is killed as soon as ``cancelled()`` is true.

    ``contents`` has what the chapter must find in each of ``job.files``, by its path.
    """
    if job.library != library_digest():
        return failed("the worker's rmtlib differs from the client's: install the same one")
    with tempfile.TemporaryDirectory(prefix="rmtlib-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        results.write(scratch / f"notebooks/{job.chapter}.ipynb", nbformat.writes(job.notebook))
        mirror = Mirror(scratch / "files")
        copies = {key: mirror.place(path, contents[path]) for key, path in job.files.items()}
        output = scratch / "executed.ipynb"
        kernel = Kernel(scratch, threads)
        try:
            with _watching(kernel, cancelled):
                _run_papermill(job.notebook, job.changes | copies, output, kernel)
            raised = None
        except papermill.PapermillExecutionError as error:
            raised = error
        except DeadKernelError:
            return failed(mirror.restore(kernel.cause_of_death()))
        text = output.read_text("utf-8")
    notebook = nbformat.reads(mirror.restore(text) if copies else text, as_version=4)
    del notebook.metadata["papermill"]  # it holds scratch paths and a copy of the input
    if raised:
        return _raised(raised, notebook, mirror.restore(raised.evalue))
    try:
        results.summarise(notebook)
    except ValueError as error:  # an inconsistent chapter
        return failed(str(error))
    return Outcome(notebook, is_reusable=library_is_untouched())


def _run_papermill(notebook: NotebookNode, values: dict, output: Path, kernel: Kernel) -> None:
    papermill.execute_notebook(
        notebook,
        str(output).replace("{", "{{").replace("}", "}}"),  # papermill formats its paths
        values,
        kernel_name="python3",
        language="python",
        kernel_manager_class=kernel.manager_class(),
        shutdown_kernel="immediate",
        progress_bar=False,
        request_save_on_cell_execute=False,
    )


def _raised(error: papermill.PapermillExecutionError, notebook: NotebookNode, text: str) -> Outcome:
    """Return the outcome of a chapter that raised an exception with the message ``text``."""
    if error.ename == "UnusableFile":
        return Outcome(failure=Failure(one_line(text), is_about_file=True))
    cell = f"In [{error.exec_count}] `{error.source.splitlines()[0]}`"
    return Outcome(notebook, Failure(one_line(f"{error.ename}: {text} (cell {cell})")))


@contextmanager
def _watching(kernel: Kernel, cancelled: Callable[[], bool]) -> Iterator[None]:
    """Abandon the kernel if the job is cancelled while papermill waits for it."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_WATCH_SECONDS):
            if cancelled():
                kernel.abandon()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
