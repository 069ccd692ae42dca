"""Runs one task in a subprocess, with a temporary directory, a timeout and a memory limit. It is not a sandbox."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from logreg.checker.catalog import make_finding
from logreg.checker.report import Finding
from logreg.progress import Progress, create_reporter

TIMEOUT_SECONDS = 20.0
MEMORY_LIMIT_MB = 1024
POLL_INTERVAL_SECONDS = 0.02
REQUEST_FILENAME, RESPONSE_FILENAME = "request.pickle", "response.pickle"


class WorkerError(Exception):
    """The subprocess ended without a result."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


def run_in_subprocess(request: object, timeout_seconds: float, memory_limit_mb: float) -> Any:
    """Pass `request` to `worker.py`, and return its response. Raises `WorkerError`."""
    with tempfile.TemporaryDirectory(prefix="logreg-check-", ignore_cleanup_errors=True) as name:
        directory = Path(name)
        (directory / "work").mkdir()
        (directory / REQUEST_FILENAME).write_bytes(pickle.dumps(request))
        import_paths = [str(Path(__file__).parents[2]), *(str(Path(entry).resolve()) for entry in sys.path)]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(import_paths),
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "NUMBA_DISABLE_JIT": "1",  # compiling a student's @njit for each trial shape would take minutes
        }
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "logreg.checker.worker", name],
            cwd=directory / "work",
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # ignored on Windows
        )
        descendants: set[psutil.Process] = set()
        try:
            _wait_for_exit(process, descendants, timeout_seconds, memory_limit_mb)
        finally:
            _kill_process_tree(process, descendants)
        try:
            return pickle.loads((directory / RESPONSE_FILENAME).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            cause = f"The Python process ended with status {process.returncode} before the check finished."
            raise WorkerError(make_finding("exception", cause)) from error


def _wait_for_exit(
    process: subprocess.Popen[bytes], descendants: set[psutil.Process], timeout_seconds: float, memory_limit_mb: float
) -> None:
    """Poll the memory of the process and its children, since macOS and Windows enforce no `RLIMIT_AS`."""
    deadline, report_progress = time.monotonic() + timeout_seconds, create_reporter()
    while process.poll() is None:
        report_progress(Progress())  # the listener raises to cancel an outdated check
        if time.monotonic() > deadline:
            raise WorkerError(make_finding("timeout", f"The check did not end within {timeout_seconds:g} s."))
        with suppress(psutil.Error):
            root = psutil.Process(process.pid)
            children = root.children(recursive=True)
            descendants.update(children)
            if sum(member.memory_info().rss for member in (root, *children)) > memory_limit_mb * 2**20:
                cause = f"The code used more than the memory limit of {memory_limit_mb:,g} MB."
                raise WorkerError(make_finding("exception", cause))
        time.sleep(POLL_INTERVAL_SECONDS)


def _kill_process_tree(process: subprocess.Popen[bytes], descendants: set[psutil.Process]) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)  # includes children that started after the last poll
    for descendant in descendants:
        with suppress(psutil.Error):
            descendant.kill()
    process.kill()
    process.wait()
