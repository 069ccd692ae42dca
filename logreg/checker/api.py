"""Checks an implementation, or records its run, in a subprocess."""

from dataclasses import dataclass

import numpy as np

from logreg.checker.history import RecordedRun, RunRequest
from logreg.checker.process import MEMORY_LIMIT_MB, TIMEOUT_SECONDS, WorkerError, run_in_subprocess
from logreg.checker.report import CheckReport
from logreg.checker.sources import Source, prepare_source
from logreg.errors import DataError


@dataclass(frozen=True, eq=False)
class Recording:
    report: CheckReport
    run: RecordedRun | None  # None if the trainer could not be called, or failed on the given data
    run_error: str = ""  # why it failed on the given data


def check_implementation(
    source: Source, *, timeout_seconds: float = TIMEOUT_SECONDS, memory_limit_mb: float = MEMORY_LIMIT_MB
) -> CheckReport:
    """Check an implementation of logistic regression: a path to a .py or .ipynb file, a class or a module.

    The code runs with the caller's permissions: the subprocess is not a sandbox.
    """
    return _run_worker(source, None, timeout_seconds, memory_limit_mb).report


def record_implementation(
    source: Source,
    X: np.ndarray,
    y: np.ndarray,
    learning_rate: float,
    epochs: int,
    *,
    timeout_seconds: float = TIMEOUT_SECONDS,
    memory_limit_mb: float = MEMORY_LIMIT_MB,
) -> Recording:
    """Check an implementation, and record its training on `X` and the 0/1 labels `y`, with no penalty or batches.

    `learning_rate` is that of the mean gradient: code that sums the gradient receives it divided by the row count.
    """
    X, y = np.array(X, float), np.array(y)
    if X.ndim != 2 or y.shape != (len(X),) or not np.isin(y, (0, 1)).all():
        raise DataError(
            f"X must be a matrix and y a 0 or 1 for each of its rows; the shapes are {X.shape} and {y.shape}."
        )
    if not (learning_rate > 0 and epochs >= 1):
        raise DataError(f"learning_rate and epochs must be positive, not {learning_rate} and {epochs}.")
    request = RunRequest(X, y.astype(int), float(learning_rate), int(epochs))
    return _run_worker(source, request, timeout_seconds, memory_limit_mb)


def _run_worker(
    source: Source, request: RunRequest | None, timeout_seconds: float, memory_limit_mb: float
) -> Recording:
    prepared = prepare_source(source)
    try:
        return Recording(*run_in_subprocess((prepared, request), timeout_seconds, memory_limit_mb))
    except WorkerError as error:
        if request is not None:  # a limit that only the requested run exceeds is no mistake in the code
            return Recording(_run_worker(source, None, timeout_seconds, memory_limit_mb).report, None, str(error))
        return Recording(CheckReport(prepared.name, (error.finding,)), None)
