"""Preemptive job queue that limits concurrent jobs by CPU count and estimated memory.

A job's duration is unknown in advance, so it counts as short until it exceeds a quantum of CPU time proportional to its
memory. Short jobs run smallest first, and long jobs are time-sliced, least CPU time first. While there are both, each
kind gets half of the slots. A preempted job blocks at its next progress checkpoint, and keeps its memory.

So that long jobs cannot hold all the memory, part of the budget is reserved. A job that exceeds its quantum there
moves to the main pool or, if that is full, restarts when it has room.
"""

import ctypes
import math
import os
import platform
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import zip_longest
from threading import Event, Lock
from time import monotonic, thread_time

import psutil
lazy import pyarrow as pa

from logreg.errors import DataError
from logreg.progress import report_queue_position

GIGABYTE = 1024**3
SMALL_JOB_BYTES = 16 * 1024**2  # up to this, a job starts without a slot and is not counted against the budget
RESERVE_FRACTION = 0.1
QUANTUM_BYTES_PER_SECOND = 50 * 1024**2  # a third of the rate of reading a file, so that most jobs end in one quantum
MAX_QUANTUM_SECONDS = 4.0
POLL_INTERVAL_SECONDS = 0.1  # also the time slice. A blocked job reports at each poll, where it can be cancelled.


def get_resident_bytes() -> int:
    return int(psutil.Process().memory_info().rss)


def release_freed_memory() -> None:
    """Trim the allocators of Arrow and glibc, whose free lists would count against the memory budget."""
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class _EvictedError(BaseException):
    """Unwinds a job that must restart. It is no `Exception`, so that the job cannot catch it by accident."""


class _Pool(Enum):
    MAIN = auto()
    RESERVE = auto()


@dataclass(eq=False)
class _Job:
    memory_bytes: float
    checkpoint_cpu_time: float  # its thread's CPU clock at the last checkpoint
    run_seconds: float = 0.0
    pool: _Pool | None = None  # None until it is admitted
    is_evicted: bool = False
    queue_position: int = 0
    runnable: Event = field(default_factory=Event)

    @property
    def is_small(self) -> bool:
        return self.memory_bytes <= SMALL_JOB_BYTES

    @property
    def is_long(self) -> bool:
        quantum_seconds = max(self.memory_bytes, SMALL_JOB_BYTES) / QUANTUM_BYTES_PER_SECOND
        return self.run_seconds > min(quantum_seconds, MAX_QUANTUM_SECONDS)


_current_job: ContextVar[_Job | None] = ContextVar("current_job", default=None)


class JobQueue:
    def __init__(
        self,
        budget: float = math.inf,
        slot_count: int = max(os.process_cpu_count() or 1, 2),
        get_used_bytes: Callable[[], int] = get_resident_bytes,
        get_cpu_time: Callable[[], float] = thread_time,
    ) -> None:
        self.budget = budget  # bytes
        self._slot_count, self._get_used_bytes, self._get_cpu_time = slot_count, get_used_bytes, get_cpu_time
        self._jobs: list[_Job] = []  # in order of submission
        self._lock = Lock()
        self._last_dispatch_time = monotonic()

    def run_job(
        self,
        function: Callable[[], object],
        estimate_bytes: Callable[[], float],
        is_cancelled: Callable[[], bool] = lambda: False,
    ) -> None:
        """Call `function` in this thread once it has a slot and memory, unless `is_cancelled()` becomes true first.

        `function` should call `wait_if_preempted` regularly, and must be safe to restart from there.
        Raises `DataError` if the job would exceed the budget even when run alone.
        """
        if _current_job.get():  # a nested job uses its parent's slot: queueing it could deadlock
            function()
            return
        job = _Job(estimate_bytes(), self._get_cpu_time())
        if not job.is_small:
            report_queue_position(0)
        with self._lock:
            self._jobs.append(job)
            self._dispatch()
        token = _current_job.set(job)
        try:
            while self._wait_for_admission(job, is_cancelled):
                with suppress(_EvictedError):
                    function()
                    return
                release_freed_memory()
                with self._lock:
                    job.pool, job.is_evicted = None, False
                    self._dispatch()
        finally:
            _current_job.reset(token)
            if job.pool and not job.is_small:
                release_freed_memory()
            with self._lock:
                self._jobs.remove(job)
                self._dispatch()

    def wait_if_preempted(self, on_poll: Callable[[], None]) -> None:
        """Block while this thread's job has no slot, calling `on_poll` at each poll interval."""
        if job := _current_job.get():
            cpu_time = self._get_cpu_time()
            job.run_seconds += cpu_time - job.checkpoint_cpu_time
            job.checkpoint_cpu_time = cpu_time
            while not self._poll(job):
                if job.is_evicted:
                    raise _EvictedError
                on_poll()

    def wait_for_event(self, event: Event) -> None:
        """Wait up to one poll interval for `event`, which another job will set.

        The wait counts as run time. Otherwise waiting jobs could hold every slot while that job is preempted.
        """
        if not event.wait(POLL_INTERVAL_SECONDS) and (job := _current_job.get()):
            job.run_seconds += POLL_INTERVAL_SECONDS

    def _wait_for_admission(self, job: _Job, is_cancelled: Callable[[], bool]) -> bool:
        """Return True when `job` may start, or False if it is cancelled first."""
        while not is_cancelled():
            if job.pool is None:
                self._check_fits_alone(job)
            if self._poll(job):
                return True
            report_queue_position(job.queue_position)
        return False

    def _poll(self, job: _Job) -> bool:
        """Wait up to one poll interval for `job` to be runnable. Polling threads drive the time slicing."""
        with self._lock:
            if monotonic() - self._last_dispatch_time >= POLL_INTERVAL_SECONDS:
                self._dispatch()
        return job.runnable.wait(POLL_INTERVAL_SECONDS)

    def _check_fits_alone(self, job: _Job) -> None:
        with self._lock:
            is_alone = job.pool is None and not self._sum_bytes(_Pool.MAIN) and not self._sum_bytes(_Pool.RESERVE)
            if not is_alone and job.memory_bytes <= self.budget:
                return
            free_bytes = max(self.budget - self._get_used_bytes(), 0)
        if job.memory_bytes > free_bytes:
            raise DataError(
                f"This needs about {job.memory_bytes / GIGABYTE:.2g} GB of memory, and the server has "
                f"{free_bytes / GIGABYTE:.2g} GB to spare. Use fewer rows or features, or a lower degree."
            )

    def _dispatch(self) -> None:
        """Reassign the slots by priority. The caller holds the lock."""
        self._last_dispatch_time = monotonic()
        free_slot_count, queued_count = self._slot_count, 0
        for job in self._sort_by_priority():
            if job.is_small and not job.is_long:
                job.pool = _Pool.MAIN
                job.runnable.set()
            elif free_slot_count and self._acquire_memory(job):
                free_slot_count -= 1
                job.runnable.set()
            else:
                job.runnable.clear()
                if job.pool is None:
                    job.queue_position = queued_count = queued_count + 1

    def _sort_by_priority(self) -> list[_Job]:
        """Return the jobs with short and long ones alternating. Those that need no slot come last."""
        long_jobs = sorted((job for job in self._jobs if job.is_long), key=lambda job: job.run_seconds)
        short_jobs = sorted((job for job in self._jobs if not job.is_long), key=lambda job: job.memory_bytes)
        pairs = zip_longest([job for job in short_jobs if not job.is_small], long_jobs)
        return [job for pair in pairs for job in pair if job] + [job for job in short_jobs if job.is_small]

    def _acquire_memory(self, job: _Job) -> bool:
        """Assign `job` to a pool that has room for it, and return whether it now holds memory."""
        if job.is_evicted:
            return False
        if job.pool is _Pool.MAIN or (job.pool is _Pool.RESERVE and not job.is_long):
            return True
        # A running job counts both in the used bytes and by its estimate, since it may not have reached its peak.
        free_bytes = self.budget - self._get_used_bytes()
        main_bytes, reserve_bytes = self._sum_bytes(_Pool.MAIN), self._sum_bytes(_Pool.RESERVE)
        reserve_limit = RESERVE_FRACTION * self.budget if math.isfinite(self.budget) else 0
        if job.memory_bytes <= free_bytes - main_bytes - (reserve_limit if main_bytes else reserve_bytes):
            job.pool = _Pool.MAIN
        elif job.pool is _Pool.RESERVE:
            job.is_evicted = True
        elif not job.is_long and job.memory_bytes <= min(reserve_limit, free_bytes) - reserve_bytes:
            job.pool = _Pool.RESERVE
        return job.pool is not None and not job.is_evicted

    def _sum_bytes(self, pool: _Pool) -> float:
        return sum(job.memory_bytes for job in self._jobs if job.pool is pool and not job.is_small)


QUEUE = JobQueue()  # the server sets its budget; in a script it is unlimited
