"""The program in which chapters run: one kernel, or a warm parent that forks one for each job.

With no argument, it is a kernel in the current folder. With a socket's descriptor, it is a parent.
A parent runs no chapter itself, so each of its kernels starts from the same state.
"""

import gc
import io
import os
import shutil
import signal
import sys
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

# In a kernel's folder
CONNECTION_FILE = "kernel.json"
PYTHON_LOG = "stderr.log"  # all that Python writes to stderr
NATIVE_LOG = "native.log"  # what compiled code has written there since the last cell ended

# Most of a small chapter's time. None may load the inline backend, which needs a running kernel.
_JUPYTER = ("ipykernel.kernelapp", "ipykernel.debugger")  # these do not import NumPy
_FOR_ALL_CHAPTERS = ("rmtlib.publish.authoring.chapter", "rmtlib.plots")
_FOR_SOME_CHAPTERS = ("rmtlib.clustering", "rmtlib.study")
_POLL_SECONDS = 0.005
_JUPYTER_COLUMNS = 20  # pandas shows this many if it is imported in a kernel, and else guesses


def run_kernel(*options: str) -> None:
    """Be the kernel of the job in the current folder, until killed."""
    from ipykernel.kernelapp import IPKernelApp

    folder = Path.cwd()
    os.environ["RMTLIB_BOOK"] = str(folder)
    os.environ["IPYTHONDIR"] = str(folder / "ipython")
    app = IPKernelApp.instance()
    connection = str(folder / CONNECTION_FILE)
    app.initialize(["-f", connection, "--HistoryManager.hist_file=:memory:", *options])
    _keep_last_words(folder, app.shell)
    app.start()


def serve(client: Connection) -> None:
    """Take the kernels' variables. Then fork a kernel for each folder, and send its exit status."""
    _preload(_JUPYTER)
    os.environ.update(client.recv())
    _preload(_FOR_ALL_CHAPTERS)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that `finally` kills the kernel
    served = 0
    while True:
        folder = client.recv()
        if not isinstance(folder, Path):  # a signal for a kernel that had ended by itself
            continue
        if served == 1:  # these do not pay for a single job
            _preload(_FOR_SOME_CHAPTERS)
            _rehearse()
        gc.freeze()  # a kernel that scanned the parent's objects would have to copy them all
        parent = os.getpid()
        kernel = os.fork()
        if kernel == 0:
            client.close()
            _leave_parent(folder)
            run_kernel(f"--IPKernelApp.parent_handle={parent}")
            return
        try:
            client.send(_supervise(kernel, client))
        except (EOFError, ConnectionError):  # a killed client leaves a copy of the user's file
            shutil.rmtree(folder, ignore_errors=True)
            return
        served += 1


def _preload(modules: tuple[str, ...]) -> None:
    gc.disable()  # imports make little garbage
    for name in modules:
        with suppress(Exception):  # the chapter will meet the same error, and report it
            import_module(name)
    gc.freeze()
    gc.enable()


def _rehearse() -> None:
    """Fill the caches that every chapter's first notebook and first figure would fill."""
    import nbformat
    from matplotlib.figure import Figure

    nbformat.validate(nbformat.v4.new_notebook())
    figure = Figure()
    figure.add_subplot(xlabel="$x$")
    for kind in ("png", "pdf"):
        figure.savefig(io.BytesIO(), format=kind)


def _leave_parent(folder: Path) -> None:
    """Make a forked process like a new kernel that has imported the libraries itself."""
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.chdir(folder)
    _send_stderr_to(folder / PYTHON_LOG)
    import numpy as np
    import pandas as pd

    np.random.seed()  # noqa: NPY002  # or all kernels would draw the same unseeded numbers
    pd.set_option("display.max_columns", _JUPYTER_COLUMNS)


def _supervise(kernel: int, client: Connection) -> int:
    """Pass the client's signals to a kernel until it ends. If the client goes, kill the kernel."""
    try:
        while True:
            ended, status = os.waitpid(kernel, os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status)
            if client.poll(_POLL_SECONDS):
                os.kill(kernel, client.recv())
    finally:
        with suppress(ProcessLookupError):
            os.killpg(kernel, signal.SIGKILL)  # with any process that the chapter started


def _keep_last_words(folder: Path, shell: Any) -> None:
    """Log stderr at once. ipykernel sends it on from a thread, for which a crash does not wait."""
    stream: Any = sys.stderr
    unbuffered = io.FileIO(folder / PYTHON_LOG, "a")
    stream.echo = io.TextIOWrapper(unbuffered, "utf-8", "replace", write_through=True)
    native_log = folder / NATIVE_LOG
    _send_stderr_to(native_log)

    def show_in_notebook() -> None:
        if text := native_log.read_text("utf-8", "replace"):
            native_log.write_bytes(b"")
            stream.write(text)

    shell.events.register("post_execute", show_in_notebook)


def _send_stderr_to(file: Path) -> None:
    with file.open("ab") as log:
        os.dup2(log.fileno(), 2)


if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # the current folder, which IPython puts back after the standard library
    if sys.argv[1:]:
        serve(Connection(int(sys.argv[1])))
    else:
        run_kernel()
