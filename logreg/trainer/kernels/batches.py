"""Shuffling of the rows, and their division into batches."""

from math import ceil
from typing import Literal, NamedTuple

import numpy as np

from logreg.trainer.kernels.intrinsics import prefetch_element, reshape_prefix
from logreg.trainer.kernels.jit import inlined
from logreg.trainer.problem import Family, Problem

GATHER_BUFFER_ELEMENTS = 16_000
PREFETCH_DISTANCE = 4  # in rows
CACHE_LINE_ELEMENTS = 8
UNROLLED_TERM_COUNTS = (3, 7)  # per-row SGD pads a narrower table to the next of these
MIN_TILED_TERMS = 100
MAX_TRANSPOSED_TERMS = 28
MAX_TRANSPOSED_ELEMENTS = 4_000_000


class Batches(NamedTuple):
    size: int
    per_epoch: int
    rng_state: np.ndarray  # (1,): the generator's state
    order: np.ndarray  # the row indices of this epoch
    buffer_start: np.ndarray  # (1,): the index in `order` of the first buffered row, or −1
    X: np.ndarray  # a buffer for the rows of the next few batches
    y: np.ndarray
    row_weights: np.ndarray
    columns: np.ndarray  # a copy of X.T for a narrow full batch, and otherwise empty
    # Numba compiles each case apart, because each has its own types: see specialisation.py.
    is_single_row: Literal[True] | None  # of two classes
    is_wide_softmax: Literal[True] | None
    unrolled_terms: tuple[int, ...]  # the term indices of a narrow single row, or empty; its length is part of its type


def make_batches(problem: Problem, size: int, seed: int) -> Batches:
    row_count, term_count = problem.X.shape
    rng_state = np.array([(seed + 1) * 0x9E3779B97F4A7C15 % 2**64], np.uint64)  # decorrelates adjacent seeds
    is_single = size == 1 and problem.family == Family.BINARY
    batch_count = 0 if size == row_count or is_single else 1 + GATHER_BUFFER_ELEMENTS // (size * (term_count + 2))
    buffer_rows = size * batch_count
    buffers = (
        np.array([-1]),
        np.empty((buffer_rows, term_count)),
        np.empty(buffer_rows, problem.y.dtype),
        np.empty(buffer_rows),
    )
    # Short rows underfill SIMD registers. Column order is 3 times as fast for 3 terms, and 1.25 times for 25.
    should_transpose = (
        size == row_count and term_count <= MAX_TRANSPOSED_TERMS and row_count * term_count <= MAX_TRANSPOSED_ELEMENTS
    )
    columns = problem.X.T.copy() if should_transpose else np.empty((0, 0))
    order = np.arange(row_count, dtype=np.uint32)
    unrolled_terms = tuple(range(term_count)) if is_single and term_count in UNROLLED_TERM_COUNTS else ()
    is_wide_softmax = problem.family == Family.SOFTMAX and term_count >= MIN_TILED_TERMS
    case = is_single or None, is_wide_softmax or None, unrolled_terms
    return Batches(size, ceil(row_count / size), rng_state, order, *buffers, columns, *case)


@inlined
def shuffle_rows(batches: Batches) -> None:
    """Shuffle `batches.order` by Fisher–Yates, with the high bits of Knuth's 64-bit linear congruential generator."""
    order, state, shift = batches.order, batches.rng_state[0], np.uint64(32)
    for i in range(len(order) - 1, 0, -1):
        # Modulo 2⁶⁴. In plain Python the operators * and + would warn of the overflow.
        state = np.add(np.multiply(state, np.uint64(6364136223846793005)), np.uint64(1442695040888963407))
        j = ((state >> shift) * np.uint64(i + 1)) >> shift
        order[i], order[j] = order[j], order[i]
    batches.rng_state[0], batches.buffer_start[0] = state, -1


@inlined
def take_batch(problem: Problem, batches: Batches, batch_index: int) -> Problem:
    """Return `problem` restricted to the rows of one batch."""
    X, y, row_weights = problem.X, problem.y, problem.row_weights
    if batches.is_single_row is not None:
        row, later_row = batches.order[batch_index], batches.order[min(batch_index + PREFETCH_DISTANCE, len(y) - 1)]
        _prefetch_row(problem, later_row)
        X, y, row_weights = (
            reshape_prefix(X[row], (1, X.shape[1])),
            reshape_prefix(y[row:], (1,)),
            reshape_prefix(row_weights[row:], (1,)),
        )
    elif len(batches.columns):
        X = batches.columns.T
    elif batches.per_epoch > 1:
        start = batch_index * batches.size
        if batches.buffer_start[0] < 0 or start >= batches.buffer_start[0] + len(batches.y):
            batches.buffer_start[0] = start
            _gather_rows(problem, batches, batches.order[start : start + len(batches.y)])
        offset = start - batches.buffer_start[0]
        batch_slice = slice(offset, offset + min(batches.size, len(y) - start))
        X, y, row_weights = batches.X[batch_slice], batches.y[batch_slice], batches.row_weights[batch_slice]
    return Problem(problem.family, problem.n_scores, X, y, row_weights, problem.l1, problem.l2)


@inlined
def _prefetch_row(problem: Problem, row: int) -> None:
    """Start loading a row into the CPU cache, so that the wait for memory overlaps the updates before it."""
    x = problem.X[row]
    for j in range(0, len(x) + CACHE_LINE_ELEMENTS - 1, CACHE_LINE_ELEMENTS):  # the row may start within a line
        prefetch_element(x, j)
    prefetch_element(problem.y, row)
    prefetch_element(problem.row_weights, row)


@inlined
def _gather_rows(problem: Problem, batches: Batches, rows: np.ndarray) -> None:
    """Copy `rows` into the buffer. Overlapping the cache misses makes SGD on a million rows 1.7 times as fast."""
    for i in range(len(rows)):
        batches.y[i], batches.row_weights[i] = problem.y[rows[i]], problem.row_weights[rows[i]]
    for i in range(len(rows)):
        row, copy = problem.X[rows[i]], batches.X[i]
        for j in range(len(row)):
            copy[j] = row[j]
