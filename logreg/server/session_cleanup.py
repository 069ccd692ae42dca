"""Closing disconnected sessions, and returning their memory to the operating system.

Streamlit expires a disconnected session only when another one disconnects, so an idle server would never free it.
"""

import asyncio
import gc
import math
from dataclasses import dataclass
from time import monotonic

import streamlit as st
from streamlit.runtime.scriptrunner import ScriptRunContext, get_script_run_ctx

lazy from logreg.runtime.job_queue import release_freed_memory

POLL_INTERVAL_SECONDS = 2
MIN_COLLECTION_INTERVAL_SECONDS = 10  # a full garbage collection pauses every thread


@dataclass
class _TrackedSession:
    context: ScriptRunContext
    last_active_time: float


_sessions: dict[str, _TrackedSession] = {}  # by session ID


def track_session() -> None:
    """Register the current script run's session for cleanup after it disconnects."""
    if context := get_script_run_ctx():
        _sessions[context.session_id] = _TrackedSession(context, monotonic())


async def run_cleanup_loop() -> None:
    """Close expired sessions until cancelled. Sessions may only be closed on the server's event loop."""
    # Streamlit cannot find a session to close once its TTL has passed, so the timeout is slightly shorter.
    timeout_seconds = st.get_option("server.disconnectedSessionTTL") - 2 * POLL_INTERVAL_SECONDS
    uncollected_count, collection_time = 0, -math.inf
    while True:
        await asyncio.sleep(POLL_INTERVAL_SECONDS)
        uncollected_count += _close_expired_sessions(timeout_seconds)
        if uncollected_count and monotonic() - collection_time > MIN_COLLECTION_INTERVAL_SECONDS:
            gc.collect()  # sessions hold reference cycles, and an idle server starts no collection
            await asyncio.to_thread(release_freed_memory)
            uncollected_count, collection_time = 0, monotonic()


def _close_expired_sessions(timeout_seconds: float) -> int:
    """Close the sessions that have been disconnected for over `timeout_seconds`, and return their number."""
    runtime, closed_count = st.runtime.get_instance(), 0
    for session_id, session in list(_sessions.items()):
        if runtime.is_active_session(session_id):
            session.last_active_time = monotonic()
        elif monotonic() - session.last_active_time > timeout_seconds:
            runtime.close_session(session_id)
            # Streamlit's main loop still refers to the session that it served last, so its contents are dropped too.
            state = session.context.session_state._state
            type(state).__init__(state)  # `clear` would keep the widgets' callbacks
            session.context.fragment_storage.clear()
            del _sessions[session_id]
            closed_count += 1
    return closed_count
