"""The job queue, on CPU clocks that the tests advance."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event, local
from types import SimpleNamespace
from uuid import uuid4

import pytest

from logreg import DataError
from logreg.progress import observe_progress, track_progress
from logreg.runtime import cache
from logreg.runtime.cache import ResultCache
from logreg.runtime.job_queue import JobQueue

MB = 1024**2
TIMEOUT_SECONDS = 30
thread_state = local()


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Job:
    """A cached computation that passes checkpoints until it is finished or cancelled."""

    def __init__(self, megabytes, dependency=None):
        self.key, self.dependency, self.cpu_time = uuid4(), dependency, 0
        self.memory_bytes, self.start_count, self.step_count, self.position = megabytes * MB, 0, 0, None
        self.finished, self.is_cancelled, self.poll_count = Event(), False, 0

    def request(self):
        thread_state.job = self
        with observe_progress(self.handle_progress, self.handle_queued):
            return self.get_result()

    def get_result(self):
        return ResultCache().get_or_compute("job", self.key, self.compute, True, lambda: self.memory_bytes)

    def compute(self):
        self.start_count += 1
        if self.dependency:
            return self.dependency.get_result()
        for _ in track_progress(range(10**9)):
            self.step_count, self.poll_count = self.step_count + 1, 0
            if self.finished.wait(0.002):
                break
        return "result"

    def handle_progress(self, _):
        self.poll_count += 1
        if self.is_cancelled:
            raise InterruptedError

    def handle_queued(self, position):
        self.position = position
        self.handle_progress(None)

    @property
    def is_preempted(self):
        return self.poll_count > 1

    def finish(self):
        self.finished.set()
        assert self.future.result(TIMEOUT_SECONDS) == "result"


@pytest.fixture
def server(monkeypatch):
    """Two slots and a budget of 1,000 MB, of which 100 MB are in use and 100 MB are the reserve."""
    jobs = []
    monkeypatch.setattr(cache, "QUEUE", JobQueue(1000 * MB, 2, lambda: 100 * MB, lambda: thread_state.job.cpu_time))

    def submit_job(megabytes, dependency=None):
        jobs.append(job := Job(megabytes, dependency))
        job.future = executor.submit(job.request)
        wait_until(lambda: job.start_count or job.position or job.future.done())
        return job

    def submit_long_job(megabytes):
        job = submit_job(megabytes)
        job.cpu_time, step_count = 10, job.step_count
        wait_until(lambda: job.step_count > step_count + 2 or job.is_preempted or job.position)
        return job

    with ThreadPoolExecutor(20) as executor:
        yield SimpleNamespace(submit_job=submit_job, submit_long_job=submit_long_job)
        for job in jobs:
            job.is_cancelled = True


@pytest.mark.parametrize("megabytes", [1, 20, 300])
def test_a_short_job_starts_at_once_beside_many_long_jobs(server, megabytes):
    long_jobs = [server.submit_long_job(30) for _ in range(8)]
    server.submit_job(megabytes).finish()
    assert [job.start_count for job in long_jobs] == [1] * 8


@pytest.mark.parametrize("megabytes", [1, 30])
def test_long_jobs_are_time_sliced_over_the_slots(server, megabytes):
    jobs = [server.submit_long_job(megabytes) for _ in range(4)]
    wait_until(lambda: [job.is_preempted for job in jobs] == [False, False, True, True])
    jobs[0].cpu_time = jobs[1].cpu_time = 11
    wait_until(lambda: [job.is_preempted for job in jobs] == [True, True, False, False])


def test_jobs_that_wait_for_a_preempted_job_yield_their_slots_to_it(server):
    shared = server.submit_job(30)
    dependents = [server.submit_job(20, dependency=shared) for _ in range(2)]
    wait_until(lambda: shared.is_preempted)
    shared.finish()
    assert [job.future.result(TIMEOUT_SECONDS) for job in dependents] == ["result"] * 2


def test_a_preempted_job_can_be_cancelled(server):
    jobs = [server.submit_long_job(30) for _ in range(3)]
    wait_until(lambda: sum(job.is_preempted for job in jobs) == 1)
    preempted = next(job for job in jobs if job.is_preempted)
    preempted.is_cancelled = True
    assert isinstance(preempted.future.exception(TIMEOUT_SECONDS), InterruptedError)


def test_short_jobs_of_one_size_run_in_order_and_allocate_nothing_while_queued(server):
    jobs = [server.submit_job(150) for _ in range(4)]
    assert [(job.start_count, job.position) for job in jobs] == [(1, 0), (1, 0), (0, 1), (0, 2)]
    jobs[0].finish()
    wait_until(lambda: jobs[2].start_count and jobs[3].position == 1)
    assert jobs[3].start_count == 0


def test_a_smaller_job_preempts_a_queue_of_larger_ones(server):
    for _ in range(4):
        server.submit_job(150)
    server.submit_job(20).finish()


def test_a_job_waits_for_memory_while_a_slot_is_free(server):
    first, second = server.submit_job(500), server.submit_job(500)
    assert (second.start_count, second.position) == (0, 1)
    first.finish()
    second.finish()


def test_a_short_job_starts_when_long_jobs_fill_the_memory(server):
    long_jobs = [server.submit_long_job(200) for _ in range(5)]
    assert [job.start_count for job in long_jobs] == [1, 1, 1, 1, 0]
    server.submit_job(90).finish()


def test_a_long_job_gives_up_the_reserve_and_restarts_when_memory_is_free(server):
    largest, evicted = server.submit_long_job(800), server.submit_long_job(90)
    wait_until(lambda: evicted.position == 1)
    server.submit_job(90).finish()
    assert evicted.start_count == 1
    largest.finish()
    evicted.finish()
    assert (largest.start_count, evicted.start_count) == (1, 2)


def test_a_job_that_exceeds_the_free_memory_is_refused_before_it_starts(server):
    refused = server.submit_job(950)
    with pytest.raises(DataError, match=r"about 0\.93 GB .* has 0\.88 GB to spare. Use fewer"):
        refused.future.result(TIMEOUT_SECONDS)
    assert refused.start_count == 0
    server.submit_job(900).finish()
