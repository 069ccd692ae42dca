"""The data of a descent: its settings, its state between updates, and its recorded history."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from logreg.trainer.constraints import ConstraintState, init_constraint_state
from logreg.trainer.kernels.batches import Batches, make_batches
from logreg.trainer.kernels.jit import make_read_only
from logreg.trainer.kernels.matrix_products import make_scratch
from logreg.trainer.optimizers import Optimizer, OptimizerState, init_optimizer_state
from logreg.trainer.problem import Problem

MAX_RECORDED_STEPS = 300
FINAL_EPOCH_COUNT = 8  # all recorded, so that an oscillation is visible
MAX_RECORDED_VALUES = 3_000_000  # a very wide model records fewer steps


class DescentSettings(NamedTuple):
    optimizer: Optimizer
    batch_size: int
    learning_rate: float
    decay: float
    momentum: float
    seed: int


class TrainState(NamedTuple):
    """A run in progress. The loop changes its arrays in place."""

    learning_rate: float
    decay: float
    weights: np.ndarray
    gradient: np.ndarray
    scratch: np.ndarray
    batches: Batches
    optimizer: OptimizerState
    constraints: ConstraintState


def init_train_state(problem: Problem, settings: DescentSettings, start: np.ndarray) -> TrainState:
    weights = np.zeros(len(problem.l1))  # longer than `start` if the problem is padded
    weights[: len(start)] = start
    return TrainState(
        settings.learning_rate,
        settings.decay,
        weights=weights,
        gradient=np.empty(len(weights)),
        scratch=make_scratch(problem),
        batches=make_batches(problem, settings.batch_size, settings.seed),
        optimizer=init_optimizer_state(settings.optimizer, settings.momentum, len(weights)),
        constraints=init_constraint_state(problem, weights, settings.batch_size),
    )


@dataclass(frozen=True, eq=False)
class History:
    update: np.ndarray  # the number of updates made, from 0
    epoch: np.ndarray  # (steps,)
    weights: np.ndarray  # (steps, parameters), as trained


def _select_cubic_steps(last: int, count: int) -> np.ndarray:
    """Return up to `count` increasing integers that end at `last`, with gaps that grow from 1."""
    if last <= count:
        return np.arange(1, last + 1)
    rank = np.arange(1, count + 1)
    return rank + np.rint((last - count) * (rank / count) ** 3).astype(np.int64)


def _select_epochs(last: int, count: int) -> np.ndarray:
    """Return `_select_cubic_steps`, with each round epoch (such as 50, 500 or 2,000) replacing the one before it."""
    epochs = _select_cubic_steps(last, count)
    round_epochs = np.outer(10 ** np.arange(len(str(last))), np.arange(1, 10)).ravel()
    round_epochs = round_epochs[(epochs.min(initial=last) < round_epochs) & (round_epochs < last)]
    epochs[epochs.searchsorted(round_epochs, "right") - 1] = round_epochs
    return epochs


@lru_cache(maxsize=64)
def select_recorded_steps(update_count: int, batch_count: int, weight_count: int) -> np.ndarray:
    """Return the update counts to record: the first, the last, every epoch if they fit, then some within epochs."""
    capacity = min(MAX_RECORDED_STEPS, MAX_RECORDED_VALUES // weight_count)
    epoch_count = update_count // batch_count
    epoch_steps = (
        _select_epochs(epoch_count, capacity if epoch_count <= capacity or batch_count == 1 else capacity * 3 // 4)
        * batch_count
    )
    batch_steps = _select_cubic_steps(update_count, max(capacity - len(epoch_steps), 20 if batch_count > 1 else 1))
    final_steps = np.arange(max(epoch_count - FINAL_EPOCH_COUNT, 0), epoch_count) * batch_count
    return make_read_only(np.unique(np.concatenate([[0], epoch_steps, batch_steps, final_steps])))
