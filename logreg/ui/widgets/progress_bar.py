"""The page's progress bar, with an estimate of the remaining time."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median
from time import monotonic

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from logreg.progress import Progress, observe_progress

DISPLAY_DELAY_SECONDS = 0.5
REFRESH_INTERVAL_SECONDS = 0.1
QUEUED_REFRESH_INTERVAL_SECONDS = 0.5  # longer, since a whole class may be queued
MIN_OBSERVATION_SECONDS = 1.0  # a shorter loop is one of many, and does not predict the total
SAMPLE_COUNT = 9


class RemainingTimeEstimator:
    """Extrapolates the outermost loop's mean rate. A median filter removes the spikes of short nested loops."""

    def __init__(self) -> None:
        self._previous = Progress()
        self._end_times: deque[float] = deque(maxlen=SAMPLE_COUNT)

    def estimate_seconds(self, progress: Progress, now: float) -> float | None:
        """Record `progress` and return the remaining seconds, or None if there is no reliable estimate."""
        previous, self._previous = self._previous, progress
        if progress.start_time != previous.start_time:
            self._end_times.clear()
        if progress.start_time is None:
            return None
        elapsed_seconds = now - progress.start_time
        if progress != previous and progress.fraction > 0:
            self._end_times.append(progress.start_time + elapsed_seconds / progress.fraction)
        if elapsed_seconds < MIN_OBSERVATION_SECONDS or not self._end_times:
            return None
        remaining_seconds = median(self._end_times) - now
        return remaining_seconds if remaining_seconds > 0 else None


def format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.0f} h"


@contextmanager
def show_progress_bar(on_queued: Callable[[], None]) -> Iterator[DeltaGenerator]:
    """Show the progress of the block. Each update is a point at which Streamlit cancels an outdated script run."""
    placeholder = st.container(key="progress").empty()
    open_time = refresh_time = monotonic()
    estimator = RemainingTimeEstimator()

    def show_progress(progress: Progress) -> None:
        nonlocal refresh_time
        now = monotonic()
        if now - open_time < DISPLAY_DELAY_SECONDS or now - refresh_time < REFRESH_INTERVAL_SECONDS:
            return
        refresh_time = now
        if remaining_seconds := estimator.estimate_seconds(progress, now):
            status = f"about {format_duration(remaining_seconds)} left"
        else:
            status = f"{format_duration(now - open_time)} so far"
        placeholder.progress(progress.fraction, f"Working: {status}. Any change cancels it.")

    def show_queue_position(position: int) -> None:
        nonlocal refresh_time
        on_queued()
        if position and monotonic() - refresh_time > QUEUED_REFRESH_INTERVAL_SECONDS:
            refresh_time = monotonic()
            placeholder.progress(0.0, f"The server is busy. You are number {position} in line.")

    with observe_progress(show_progress, show_queue_position):
        yield placeholder
    placeholder.empty()
