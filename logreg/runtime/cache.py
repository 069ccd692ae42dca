"""Two-level result cache: per session, and shared between sessions. Concurrent requests share one computation."""

import pickle
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from io import BytesIO
from threading import Event, Lock
from typing import Any
from weakref import WeakValueDictionary

from cachetools import LRUCache

from logreg.progress import Progress, create_reporter, observe_progress, report_queue_position
from logreg.runtime.job_queue import QUEUE

MAX_SHARED_BYTES = 64 * 1024**2
ENTRY_OVERHEAD_BYTES = 4096


class _SnapshotPickler(pickle.Pickler):
    """Pickles a copy of each of our objects' attributes, since another thread may add a `cached_property` meanwhile."""

    def reducer_override(self, value: Any) -> Any:
        if type(value).__module__.startswith("logreg.") and hasattr(value, "__dict__"):
            return object, (), vars(value).copy()
        return NotImplemented


def estimate_size_bytes(result: Any) -> int:
    """Return the pickled size of `result`. Arrays are measured out of band, without a copy."""
    arrays: list[pickle.PickleBuffer] = []
    _SnapshotPickler(file := BytesIO(), protocol=5, buffer_callback=arrays.append).dump(result)
    return ENTRY_OVERHEAD_BYTES + file.tell() + sum(memoryview(array).nbytes for array in arrays)


@dataclass(eq=False)
class _Entry:
    """A pending or completed result."""

    key: Hashable
    waiter_count: int = 0  # including the thread that computes it
    started: bool = False
    progress: Progress = field(default_factory=Progress)
    done: Event = field(default_factory=Event)
    result: Any = None
    size_bytes: int = 0  # 0 until it is measured


# Every entry that a session references or awaits. The LRU cache keeps public entries alive after their sessions end.
_entries: WeakValueDictionary[Hashable, _Entry] = WeakValueDictionary()
_shared_entries: LRUCache[Hashable, _Entry] = LRUCache(MAX_SHARED_BYTES, getsizeof=lambda entry: entry.size_bytes)
_lock = Lock()


class ResultCache:
    """A session's most recently used results. Use it through `experiment.caching.cached`."""

    def __init__(self) -> None:
        self._session_entries: dict[tuple[str, str], tuple[_Entry, ...]] = {}  # most recently used first
        self._owner = object()  # makes the keys of private results unique

    def get_or_compute[Result](
        self,
        name: str,
        key: Hashable,
        compute: Callable[[], Result],
        public: bool,
        estimate_bytes: Callable[[], float] = lambda: 0,
        max_entries: int = 1,
        namespace: str = "",
    ) -> Result:
        """Return the result for `name` and `key`, calling `compute` through the job queue on a miss.

        A `public` result is shared with other sessions. The session retains `max_entries` results for each `name` in
        each `namespace`, which is not in the key. `estimate_bytes` returns the peak memory of `compute`.
        """
        full_key = (None if public else self._owner, name, key)
        # Read once and replace whole: a cancelled script run of this session may still write from its own thread.
        entries = self._session_entries.get((namespace, name), ())
        entry = next((entry for entry in entries if entry.key == full_key), None)
        if entry is None:
            entry = _get_or_compute_entry(full_key, compute, estimate_bytes)
            if public:
                _add_shared_entry(entry)
        other_entries = (other for other in entries if other is not entry)
        self._session_entries[namespace, name] = (entry, *other_entries)[:max_entries]
        return entry.result


def run_uncached_job[Result](compute: Callable[[], Result], peak_bytes: float) -> Result:
    """Return the result of `compute`, which the job queue admits and preempts like any other, without retaining it."""
    return _get_or_compute_entry(object(), compute, lambda: peak_bytes).result


def _get_or_compute_entry(key: Hashable, compute: Callable[[], Any], estimate_bytes: Callable[[], float]) -> _Entry:
    """Return the completed entry for `key`. Concurrent callers share one computation; if it fails, the next retries."""
    with _lock:
        entry = _entries.setdefault(key, _Entry(key))
        entry.waiter_count += 1
    try:
        while not entry.done.is_set():
            if entry.started:
                report_queue_position(0)
                create_reporter()(entry.progress)
                QUEUE.wait_for_event(entry.done)
            else:
                QUEUE.run_job(lambda: _compute_entry(entry, compute), estimate_bytes, lambda: entry.started)
    finally:
        with _lock:
            entry.waiter_count -= 1
    return entry


def _compute_entry(entry: _Entry, compute: Callable[[], Any]) -> None:
    """Fill `entry`, unless another thread has started to. Cancellation is deferred while other threads wait for it."""
    with _lock:
        if entry.started:
            return
        entry.started = True
    report_progress, cancellation = create_reporter(), None

    def check_cancellation() -> None:
        nonlocal cancellation
        if cancellation is None:
            try:
                report_progress(entry.progress)
            except BaseException as exception:  # Streamlit's control-flow exceptions do not derive from Exception
                cancellation = exception
        if cancellation is not None and entry.waiter_count == 1:
            raise cancellation

    def handle_progress(progress: Progress) -> None:
        entry.progress = progress
        check_cancellation()
        QUEUE.wait_if_preempted(on_poll=check_cancellation)

    try:
        with observe_progress(handle_progress):
            entry.result = compute()
        entry.done.set()
    finally:
        entry.started = entry.done.is_set()
        if cancellation is not None:
            raise cancellation


def _add_shared_entry(entry: _Entry) -> None:
    entry.size_bytes = entry.size_bytes or estimate_size_bytes(entry.result)
    if entry.size_bytes <= MAX_SHARED_BYTES:
        with _lock:
            _shared_entries[entry.key] = entry
