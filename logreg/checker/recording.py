"""Records an implementation's history on given data, by training it again for each number of epochs."""

import time

import numpy as np

from logreg.checker.calling.trainer_calls import Interface
from logreg.checker.checks.training_checks import NEGLIGIBLE_RATE
from logreg.checker.history import RecordedRun, RunRequest, make_recorded_run
from logreg.checker.reference import Sample

RUN_TIMEOUT_SECONDS = 8.0
RECORDING_BUDGET_SECONDS = 0.4  # of CPU time, for the runs before the last epoch
MAX_STEP_COUNT = 120
CONSECUTIVE_EPOCH_COUNT = 5


def record_run(interface: Interface, request: RunRequest) -> RecordedRun:
    """Return the weights at as many epochs as the time budget allows. Raises `CallError`."""
    sample = Sample(request.X, request.y)

    def train_weights(rate: float, epochs: int) -> np.ndarray:
        result = interface.train(sample, rate, epochs, timeout_seconds=RUN_TIMEOUT_SECONDS)
        with np.errstate(all="ignore"):
            return interface.unscale_weights(interface.read_weights(result, sample), sample)

    started = time.process_time()
    final_weights = train_weights(request.learning_rate, max(request.epochs, interface.min_epochs))
    epoch_budget = request.epochs * RECORDING_BUDGET_SECONDS / max(time.process_time() - started, 1e-4)
    epochs = _select_epochs(interface.min_epochs, max(request.epochs, interface.min_epochs), epoch_budget)
    start = train_weights(NEGLIGIBLE_RATE, interface.min_epochs).round(10)
    weights = [start, *(train_weights(request.learning_rate, count) for count in epochs[:-1]), final_weights]
    return make_recorded_run(request.X, request.y, np.array([0, *epochs]), np.array(weights))


def _select_epochs(first: int, last: int, epoch_budget: float) -> list[int]:
    """Return epochs from `first` to `last` at geometric intervals, as many as sum to about `epoch_budget`."""
    consecutive = range(first, min(first + CONSECUTIVE_EPOCH_COUNT, last))
    for count in range(MAX_STEP_COUNT, 3, -1):
        epochs = sorted({*consecutive, *np.geomspace(first, last, count).round().astype(int).tolist()})
        if sum(epochs[:-1]) <= epoch_budget:
            break
    return epochs
