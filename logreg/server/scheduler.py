"""Scheduling of the server's requests: page runs, scene requests and uploads.

These share one interpreter lock and one event loop, so they are serialised to keep the latency of a change low.
The computations inside them are scheduled by `logreg.runtime.job_queue`.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from threading import Condition, Lock
from time import monotonic

import streamlit as st
from anyio import CapacityLimiter, to_thread
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LEASE_SECONDS = 0.1
MAX_SCENE_THREADS = 4
UPLOAD_CHUNK_DELAY_SECONDS = 0.003


class LeaseLock:
    """A mutex whose hold expires after `lease_seconds`, so that a slow holder blocks nobody for longer."""

    def __init__(self, lease_seconds: float) -> None:
        self._lease_seconds = lease_seconds
        self._expiry_time = 0.0
        self._released = Condition()
        self._low_priority_gate = Lock()

    @contextmanager
    def acquire(self, low_priority: bool = False) -> Iterator[Callable[[], None]]:
        """Hold the lock, and yield a function that releases it early.

        Only one `low_priority` caller competes at a time, so any number of them delay another caller by about a lease.
        """
        with self._low_priority_gate if low_priority else nullcontext(), self._released:
            while (remaining_seconds := self._expiry_time - monotonic()) > 0:
                self._released.wait(remaining_seconds)
            self._expiry_time = own_expiry_time = monotonic() + self._lease_seconds

        def release_lease() -> None:
            with self._released:
                if self._expiry_time == own_expiry_time:
                    self._expiry_time = 0.0
                    self._released.notify()

        try:
            yield release_lease
        finally:
            release_lease()


_request_lock = LeaseLock(LEASE_SECONDS)
_scene_limiter = CapacityLimiter(MAX_SCENE_THREADS)


def schedule_page() -> AbstractContextManager[Callable[[], None]]:
    """Acquire the request lock for this script run. Loading a page has a lower priority than a change on it."""
    is_page_load = st.session_state.get("address", "") != st.context.url
    st.session_state.address = st.context.url
    return _request_lock.acquire(low_priority=is_page_load)


async def schedule_scene[Result](render: Callable[[], Result]) -> Result:
    """Call `render` in a worker thread, under the request lock."""

    def render_under_lock() -> Result:
        with _request_lock.acquire():
            return render()

    return await to_thread.run_sync(render_under_lock, limiter=_scene_limiter)


def is_scene_in_progress() -> bool:
    return _scene_limiter.borrowed_tokens > 0


class UploadThrottle:
    """ASGI middleware that interleaves concurrent uploads chunk by chunk, with a delay after each chunk.

    Streamlit sends one message of a page per iteration of the event loop, and every upload lengthens an iteration.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app, self._upload_count, self._chunk_lock = app, 0, asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "PUT":
            await self.app(scope, receive, send)
            return

        async def receive_throttled() -> Message:
            chunk = await receive()  # outside the lock, so that a slow connection delays no other
            if self._upload_count > 1:
                async with self._chunk_lock:
                    await asyncio.sleep(UPLOAD_CHUNK_DELAY_SECONDS)
            return chunk

        self._upload_count += 1
        try:
            await self.app(scope, receive_throttled, send)
        finally:
            self._upload_count -= 1
