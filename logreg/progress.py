"""Progress reporting for long loops. Each report is a checkpoint where the listener may block, or raise to cancel."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import repeat
from time import monotonic


@dataclass(frozen=True)
class Progress:
    """The state of the outermost tracked loop."""

    fraction: float = 0.0  # of its work that is complete
    start_time: float | None = None  # by `time.monotonic`; None outside any loop


type ProgressListener = Callable[[Progress], None]


@dataclass
class _Tracker:
    on_progress: ProgressListener
    on_queued: Callable[[int], None] | None
    start_time: float | None = None
    # The interval of the outermost loop's work that the innermost loop's current item covers.
    offset: float = 0.0
    width: float = 1.0


_tracker: ContextVar[_Tracker | None] = ContextVar("tracker", default=None)


@contextmanager
def observe_progress(on_progress: ProgressListener, on_queued: Callable[[int], None] | None = None) -> Iterator[None]:
    """Call `on_progress` from every `track_progress` loop in this thread.

    While a job is queued, `on_queued` receives its position. Without `on_queued`, `on_progress` is called instead.
    """
    token = _tracker.set(_Tracker(on_progress, on_queued))
    try:
        yield
    finally:
        _tracker.reset(token)


def track_progress[Item](
    items: Sequence[Item], costs: Sequence[float] | None = None, may_end_early: bool = False
) -> Iterator[Item]:
    """Yield `items`, reporting progress before each. A nested loop subdivides the interval of the outer loop's item.

    `costs` gives the items' relative durations, equal by default. `may_end_early` marks an iteration limit, as of a
    loop that runs until convergence: its length predicts nothing, so its reports do not advance the fraction.
    """
    tracker = _tracker.get()
    if tracker is None or len(items) == 0:
        yield from items
        return
    start_time, offset, width = tracker.start_time, tracker.offset, tracker.width
    if start_time is None and len(items) > 1:  # a single item is timed by the loops inside it
        tracker.start_time = monotonic()
    total_cost = len(items) if costs is None else sum(costs)
    width_per_cost = 0.0 if may_end_early else width / total_cost
    completed_cost = 0.0
    try:
        for item, cost in zip(items, repeat(1) if costs is None else costs, strict=False):
            tracker.offset, tracker.width = offset + completed_cost * width_per_cost, cost * width_per_cost
            tracker.on_progress(Progress(tracker.offset, tracker.start_time))
            yield item
            completed_cost += cost
    finally:
        tracker.start_time, tracker.offset, tracker.width = start_time, offset, width


def create_reporter() -> ProgressListener:
    """Return a function that forwards a subtask's progress to this thread's listener, scaled to the current item."""
    tracker = _tracker.get()
    if tracker is None:
        return lambda progress: None
    start_time, offset, width = tracker.start_time, tracker.offset, tracker.width
    return lambda progress: tracker.on_progress(
        Progress(offset + progress.fraction * width, start_time or progress.start_time)
    )


def report_queue_position(position: int) -> None:
    """Report that this thread waits at `position` in the job queue. 0 announces a long operation that is not queued."""
    tracker = _tracker.get()
    if tracker and tracker.on_queued:
        tracker.on_queued(position)
    elif tracker:
        tracker.on_progress(Progress(tracker.offset, tracker.start_time))
