"""Sharing, cancellation and eviction in the result cache."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from uuid import uuid4

import numpy as np
import pytest

from logreg.progress import Progress, observe_progress, track_progress
from logreg.runtime.cache import MAX_SHARED_BYTES, ResultCache, estimate_size_bytes

TIMEOUT_SECONDS = 60


class CancelledError(BaseException):
    pass


class Job:
    """A computation that reports progress until `finish` is set."""

    def __init__(self):
        self.key, self.call_count, self.finish = uuid4(), 0, Event()

    def __call__(self):
        self.call_count += 1
        for _ in track_progress(range(100 * TIMEOUT_SECONDS)):
            if self.finish.wait(0.01):
                return "result"
        return "timed out"


class Session:
    def __init__(self, pool, job, public=True):
        self.progress_received, self.cancel_requested, self.cancelled = Event(), Event(), Event()
        self.future = pool.submit(self.request_result, job, public)
        assert self.progress_received.wait(TIMEOUT_SECONDS)

    def request_result(self, job, public):
        with observe_progress(self.handle_progress):
            return ResultCache().get_or_compute("job", job.key, job, public)

    def handle_progress(self, _):
        self.progress_received.set()
        if self.cancel_requested.is_set():
            self.cancelled.set()
            raise CancelledError

    def cancel(self):
        self.cancel_requested.set()
        assert self.cancelled.wait(TIMEOUT_SECONDS)


@pytest.fixture
def pool():
    with ThreadPoolExecutor(12) as threads:
        yield threads


@pytest.mark.parametrize(("public", "call_count"), [(True, 1), (False, 5)])
def test_sessions_share_one_computation_of_a_public_result_only(pool, public, call_count):
    job = Job()
    sessions = [Session(pool, job, public) for _ in range(5)]
    job.finish.set()
    assert [session.future.result() for session in sessions] == ["result"] * 5
    assert job.call_count == call_count


def test_computation_continues_after_cancellation_while_another_session_waits(pool):
    job = Job()
    first, second = Session(pool, job), Session(pool, job)
    first.cancel()
    job.finish.set()
    assert (second.future.result(), job.call_count) == ("result", 1)
    assert isinstance(first.future.exception(), CancelledError)


def test_computation_stops_when_every_session_cancels(pool):
    job = Job()
    sessions = [Session(pool, job), Session(pool, job)]
    for session in sessions:
        session.cancel()
    assert all(isinstance(session.future.exception(TIMEOUT_SECONDS / 2), CancelledError) for session in sessions)


def test_result_too_large_for_the_shared_cache_is_shared_while_referenced():
    key, first, second = uuid4(), ResultCache(), ResultCache()
    reference = weakref.ref(first.get_or_compute("table", key, lambda: np.empty(MAX_SHARED_BYTES + 1, np.uint8), True))
    assert second.get_or_compute("table", key, lambda: None, True) is reference()
    del first, second
    gc.collect()
    assert reference() is None


def test_shared_cache_evicts_the_least_recently_used_result():
    def get_array(key):
        return ResultCache().get_or_compute(
            "block", key, lambda: np.zeros(MAX_SHARED_BYTES // 3, np.uint8), public=True
        )

    first = get_array(0)
    assert get_array(0) is first
    get_array(1), get_array(2)
    assert get_array(0) is not first


def test_a_result_can_gain_an_attribute_while_it_is_measured():
    class AddsAttribute:
        def __reduce__(self):
            vars(result)["cached_value"] = 1  # as another thread's `cached_property` does
            return object, ()

    result = Progress()
    vars(result).update(first=AddsAttribute(), weights=np.zeros(10**6))
    assert estimate_size_bytes(result) == pytest.approx(8 * 10**6, rel=0.01)
