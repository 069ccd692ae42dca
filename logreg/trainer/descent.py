"""The training loop of every family, update rule and batch size.

`apply_update` makes one update, and `run_updates` repeats it. `run_descent` adds the history, progress reports and
early stopping.
"""

from collections.abc import Callable

import numpy as np

from logreg.progress import track_progress
from logreg.trainer.constraints import apply_constraints
from logreg.trainer.kernels.batches import shuffle_rows, take_batch
from logreg.trainer.kernels.jit import inlined, make_read_only
from logreg.trainer.kernels.specialisation import (
    compile_loop,
    compute_batch_gradient,
    pad_narrow_problem,
)
from logreg.trainer.optimizers import take_step
from logreg.trainer.problem import Problem
from logreg.trainer.state import DescentSettings, History, TrainState, init_train_state, select_recorded_steps

WORK_PER_CHUNK = 30_000_000  # multiplications between two progress reports


@inlined
def apply_update(problem: Problem, state: TrainState, update_index: int, batch_index: int) -> None:
    """Make one update of the weights. With the full batch, an epoch is one update and has no shuffle."""
    if batch_index == 0 and state.batches.per_epoch > 1:
        shuffle_rows(state.batches)
    batch = take_batch(problem, state.batches, batch_index)
    compute_batch_gradient(batch, state)  # see gradient.py
    rate = state.learning_rate * state.decay ** float(update_index) if state.decay < 1 else state.learning_rate
    take_step(state.weights, state.gradient, rate, state.optimizer, update_index + 1.0)
    apply_constraints(problem, state.weights, rate, state.optimizer, state.constraints)  # penalties, cut points


@compile_loop
def run_updates(
    problem: Problem, state: TrainState, first: int, last: int, record_steps: np.ndarray, record: np.ndarray
) -> None:
    """Continue from `first` updates to `last`, and write the weights at each of `record_steps` into `record`."""
    record_index, batch_index = 0, first % state.batches.per_epoch
    for update_index in range(first, last):
        apply_update(problem, state, update_index, batch_index)
        batch_index = batch_index + 1 if batch_index + 1 < state.batches.per_epoch else 0
        if record_index < len(record_steps) and record_steps[record_index] == update_index + 1:
            for j in range(len(state.weights)):
                record[record_index, j] = state.weights[j]
            record_index += 1


def estimate_update_work(batch_size: int, weight_count: int) -> int:
    """Return the multiplications of one update: rows × weights, plus overhead."""
    return (batch_size + 2) * (weight_count + 30)


def run_descent(
    problem: Problem,
    settings: DescentSettings,
    start: np.ndarray,
    update_count: int,
    should_stop: Callable[[np.ndarray], bool] | None = None,
    keep_history: bool = True,
) -> tuple[History, TrainState]:
    """Run `update_count` updates, or stop after the first epoch whose weights satisfy `should_stop`.

    Without `keep_history`, the history has only the first and last weights.
    The returned state is that of `pad_narrow_problem(problem)`, so it may have extra weights of 0.
    """
    padded = pad_narrow_problem(problem, settings.batch_size)
    state = init_train_state(padded, settings, start)
    updates_per_epoch = state.batches.per_epoch
    if keep_history:
        steps = select_recorded_steps(update_count, updates_per_epoch, len(start))
    else:
        steps = make_read_only(np.array([0, update_count]))
    record = np.empty((len(steps), len(state.weights)))
    record[0] = state.weights
    # The compiled loop runs in chunks, so that a run can report progress, be cancelled or stop early.
    work_per_update = estimate_update_work(settings.batch_size, len(start))
    chunk_size = updates_per_epoch if should_stop else 1 + WORK_PER_CHUNK // work_per_update
    for first in track_progress(range(0, update_count, chunk_size), may_end_early=should_stop is not None):
        last, recorded_count = min(first + chunk_size, update_count), steps.searchsorted(first, "right")
        run_updates(padded, state, first, last, steps[recorded_count:], record[recorded_count:])
        if should_stop and last < update_count and should_stop(state.weights[: len(start)]):
            # The steps to record were spaced for a longer run. Repeating it gives the same weights.
            return run_descent(problem, settings, start, last, keep_history=keep_history)
    return History(steps, steps / updates_per_epoch, np.ascontiguousarray(record[:, : len(start)])), state
