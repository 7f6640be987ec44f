"""Warm parents, from which kernels are forked with their libraries already imported."""

import atexit
import os
import signal
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path

from platformdirs import user_cache_path

from rmtlib.publish.execution import launcher

# Windows has no fork, and the system libraries of macOS do not survive one.
CAN_FORK = sys.platform == "linux"
COMMAND = [sys.executable, "-m", launcher.__name__]
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def environment(threads: int) -> dict[str, str]:
    """Return a kernel's variables, which set its threads and ignore the user's plotting style."""
    variables = os.environ | dict.fromkeys(_THREADS, str(threads))
    if data := variables.get("RMTLIB_DATA"):  # a kernel works in another folder
        variables["RMTLIB_DATA"] = str(Path(data).expanduser().absolute())
    variables["MPLCONFIGDIR"] = str(user_cache_path("rmtlib") / "matplotlib")
    variables["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    variables["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # or its notice is every kernel's stderr
    return variables


class _Parent:
    """A process that runs ``launcher.serve``. It ends when this one does, however that happens."""

    def __init__(self) -> None:
        self.connection, its_end = Pipe()
        self.stderr = tempfile.TemporaryFile()  # noqa: SIM115  # lives as long as the process
        self.process = subprocess.Popen(
            [*COMMAND, str(its_end.fileno())],
            pass_fds=[its_end.fileno()],
            env=environment(1),  # until `set_threads`
            cwd=Path(__file__).parent,  # the user's folder may hold a matplotlibrc
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=self.stderr,
            start_new_session=True,  # Ctrl-C is for the command to handle
        )
        its_end.close()
        atexit.register(self.process.terminate)  # one that is importing would notice late

    def set_threads(self, threads: int) -> None:
        """Give the parent its variables. It waits for them before it imports NumPy."""
        self.tell(environment(threads))

    def tell(self, message: object) -> None:
        """Send a message, unless the parent is dead, which its kernel's ``wait`` reports."""
        with suppress(ConnectionError):
            self.connection.send(message)


# The parents that have no kernel at present, by their number of threads.
_idle: dict[int, list[_Parent]] = defaultdict(list)


def warm_up() -> None:
    """Start the parent of a kernel on all cores, so that it imports while this process does."""
    if CAN_FORK:
        parent = _Parent()
        from joblib import cpu_count  # so slow an import that the parent starts first

        threads = cpu_count()
        parent.set_threads(threads)
        _idle[threads].append(parent)


def _take_parent(threads: int) -> _Parent:
    with suppress(IndexError):
        while True:
            parent = _idle[threads].pop()
            if parent.process.poll() is None:
                return parent
    parent = _Parent()
    parent.set_threads(threads)
    return parent


class ForkedKernel:
    """A kernel in ``folder``, with as much of ``subprocess.Popen`` as jupyter_client uses."""

    stdin = stdout = stderr = None

    def __init__(self, folder: Path, threads: int) -> None:
        self.returncode: int | None = None
        self._is_abandoned = False
        self._folder = folder
        self._threads = threads
        self._parent = _take_parent(threads)
        self._parent.tell(folder)

    def poll(self) -> int | None:
        """Return the exit status, or None while the kernel runs."""
        if self.returncode is None and self._parent.connection.poll():
            self.wait()
        return self.returncode

    def wait(self) -> int:
        """Wait for the exit status, and free the parent for another kernel."""
        if self.returncode is None:
            try:
                self.returncode = self._parent.connection.recv()
                if not self._is_abandoned:
                    _idle[self._threads].append(self._parent)
            except (EOFError, ConnectionError):  # the parent died, and its kernel follows it
                self.returncode = self._parent.process.wait()
                self._parent.stderr.seek(0)
                (self._folder / launcher.PYTHON_LOG).write_bytes(self._parent.stderr.read())
        return self.returncode

    def send_signal(self, number: int) -> None:
        """Send a signal to the kernel."""
        if self.poll() is None:
            self._parent.tell(number)
        if number == signal.SIGKILL:
            self.wait()  # or jupyter_client would sleep for a tenth of a second

    def terminate(self) -> None:
        """End the kernel with its parent, even one that is still importing. Any thread may call."""
        self._is_abandoned = True
        if self.returncode is None:  # afterwards, the parent may be another job's
            self._parent.process.terminate()
