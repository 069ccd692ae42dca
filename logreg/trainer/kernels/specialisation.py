"""Specialisations of the training loop. The code that runs is still `apply_update`, compiled once for each case.

- Per-row SGD on two classes receives arrays whose shapes are compile-time constants, so that the compiler removes the
  loops over rows and scores.
- If its table is narrow, the compiler also unrolls the loops over weights, and keeps the weights in registers. Its
  sigmoid then comes from a table, which wider rows would evict from the CPU cache.
- A wide softmax model multiplies by the slopes of two classes at a time.
"""

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any

import numpy as np

from logreg.trainer.constraints import ConstraintState
from logreg.trainer.gradient import compute_gradient
from logreg.trainer.kernels.batches import UNROLLED_TERM_COUNTS
from logreg.trainer.kernels.intrinsics import make_local_array, reshape_prefix
from logreg.trainer.kernels.jit import compiled, inlined, make_read_only, replace_callee
from logreg.trainer.kernels.matrix_products import add_narrow_products, add_products, add_tiled_products
from logreg.trainer.kernels.sigmoid_table import compute_table_sigmoid
from logreg.trainer.losses import sigmoid
from logreg.trainer.problem import Family, Problem, slice_rows
from logreg.trainer.state import TrainState

MAX_PADDED_ROWS = 500_000  # bounds the memory of the padded copy

type LoopFunction = Callable[[Problem, TrainState, int, int, np.ndarray, np.ndarray], None]

_run_inlined_loop: Any = None  # `compile_loop` binds it in its copy of `_run_narrow`
_compute_narrow_gradient = replace_callee(
    replace_callee(compute_gradient, sigmoid, compute_table_sigmoid), add_products, add_narrow_products
)
_compute_tiled_gradient = replace_callee(compute_gradient, add_products, add_tiled_products)


@inlined
def compute_batch_gradient(batch: Problem, state: TrainState) -> None:
    """Call `compute_gradient`, in the specialisation that suits the batch."""
    _dispatch_gradient(batch, state, state.batches.is_single_row, state.batches.is_wide_softmax)


@inlined
def _dispatch_gradient(
    batch: Problem, state: TrainState, is_single_row: bool | None, is_wide_softmax: bool | None
) -> None:
    """The flags are arguments because Numba does not compile a branch that an argument of None excludes."""
    if is_single_row is not None:
        X = reshape_prefix(batch.X, (1, len(state.weights) - 1))
        y, row_weights = reshape_prefix(batch.y, (1,)), reshape_prefix(batch.row_weights, (1,))
        row = slice_rows(Problem(Family.BINARY.value, 1, X, y, row_weights, batch.l1, batch.l2), 0, 1)
        scratch = make_local_array((2, 1, 1))
        if len(state.batches.unrolled_terms):
            _compute_narrow_gradient(row, state.weights, state.gradient, scratch)
        else:
            compute_gradient(row, state.weights, state.gradient, scratch)
    elif is_wide_softmax is not None:
        _compute_tiled_gradient(batch, state.weights, state.gradient, state.scratch)
    else:
        compute_gradient(batch, state.weights, state.gradient, state.scratch)


def _run_narrow(
    problem: Problem, state: TrainState, first: int, last: int, record_steps: np.ndarray, record: np.ndarray
) -> None:
    """Run the loop on local arrays of constant length, which become registers."""
    weight_count = 1 + len(state.batches.unrolled_terms)
    weights, gradient = make_local_array((weight_count,)), make_local_array((weight_count,))
    for j in range(weight_count):
        weights[j], gradient[j] = state.weights[j], state.gradient[j]
    rate, decay, _, _, scratch, batches, optimizer, (retention, threshold, shrinkage, gaps) = state
    # Two classes have no gaps between cut points. A loop over them would keep the weights in memory.
    constraints = ConstraintState(retention, threshold, shrinkage, reshape_prefix(gaps, (0,)))
    local_state = TrainState(rate, decay, weights, gradient, scratch, batches, optimizer, constraints)
    _run_inlined_loop(problem, local_state, first, last, record_steps, record)
    for j in range(weight_count):
        state.weights[j], state.gradient[j] = weights[j], gradient[j]


def compile_loop(loop: LoopFunction) -> LoopFunction:
    """Compile `loop`, and `_run_narrow` around it for a narrow table."""
    # Not a closure: Numba's cache key has a closure's pickled variables, whose bytes differ between processes.
    scope = globals() | {"_run_inlined_loop": inlined(loop)}
    run_narrow, run_general = compiled(FunctionType(_run_narrow.__code__, scope)), compiled(loop)

    @wraps(loop)
    def run_loop(problem: Problem, state: TrainState, *arguments: Any) -> None:
        (run_narrow if state.batches.unrolled_terms else run_general)(problem, state, *arguments)

    return run_loop


def pad_narrow_problem(problem: Problem, batch_size: int) -> Problem:
    """For per-row SGD, pad a narrow table to a width that is unrolled, with zero columns whose weights stay 0."""
    row_count, term_count = problem.X.shape
    width = next((count for count in UNROLLED_TERM_COUNTS if count >= term_count), term_count)
    if batch_size > 1 or problem.family != Family.BINARY or width == term_count or row_count > MAX_PADDED_ROWS:
        return problem
    X, indices = np.zeros((row_count, width)), np.arange(1 + width)
    X[:, :term_count] = problem.X
    l1, l2 = problem.l1.take(indices, mode="clip"), problem.l2.take(indices, mode="clip")
    return Problem(problem.family, problem.n_scores, make_read_only(X), problem.y, problem.row_weights, l1, l2)
