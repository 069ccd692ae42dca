"""Blockwise processing of rows, with bounded memory, cancellation and a thread pool."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, reduce
from math import ceil
from operator import iadd
from threading import Lock

import numpy as np
from threadpoolctl import ThreadpoolController

from logreg.progress import track_progress
from logreg.trainer.problem import Problem

BLOCK_ELEMENTS = 300_000  # fits in the CPU cache
MIN_THREADED_ELEMENTS = 2_000  # below this, no library starts threads
MAX_THREADS = 8

_thread_limit_lock = Lock()
_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


def map_blocks[Result](
    function: Callable[[slice], Result], row_count: int, width: int, min_rows: int = 512
) -> Iterator[Result]:
    """Yield `function` of each slice of rows, in order. The slices do not depend on the number of threads."""
    block_count = ceil(min(row_count * width / BLOCK_ELEMENTS, row_count / min_rows))
    if block_count <= 1:
        yield function(slice(0, row_count))
        return
    blocks, pool = (
        [
            slice(row_count * index // block_count, row_count * (index + 1) // block_count)
            for index in range(block_count)
        ],
        _pool.get(),
    )
    results = pool.map(function, blocks) if pool else map(function, blocks)
    for _ in track_progress(blocks):
        yield next(results)


def compute_block_mean(compute_mean: Callable[[Problem], np.ndarray], problem: Problem) -> np.ndarray:
    """Return the mean over all rows, given a function that computes the mean over a block of rows."""
    row_count, width = len(problem.y), len(problem.l1)
    if row_count * width <= BLOCK_ELEMENTS:
        return compute_mean(problem)
    weighted_means = map_blocks(
        lambda block: compute_mean(problem.select_rows(block)) * ((block.stop - block.start) / row_count),
        row_count,
        width,
    )
    return reduce(iadd, weighted_means)


@contextmanager
def use_thread_pool(element_count: int) -> Iterator[None]:
    """Distribute blocks over as many threads as BLAS was allowed, and limit BLAS to one thread.

    With two idle cores a large exact fit is then about 1.35 times as fast.
    BLAS's own threads spin while they wait for each other, which on a busy machine is up to 100 times slower.
    The limit is process-wide, and only the thread that set it can restore it, so one caller at a time sets it.
    """
    with ExitStack() as stack:
        if element_count > MIN_THREADED_ELEMENTS and _thread_limit_lock.acquire(blocking=False):
            stack.callback(_thread_limit_lock.release)
            blas_thread_counts = [library.num_threads for library in _get_blas_controller().lib_controllers]
            if max(blas_thread_counts, default=1) > 1:
                stack.enter_context(_get_blas_controller().limit(limits=1))
            if (
                element_count > BLOCK_ELEMENTS
                and (thread_count := min(*blas_thread_counts, os.process_cpu_count() or 1, MAX_THREADS)) > 1
            ):
                pool = ThreadPoolExecutor(thread_count)
                stack.callback(pool.shutdown, cancel_futures=True)
                stack.callback(_pool.reset, _pool.set(pool))
        yield


@cache
def _get_blas_controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
