"""Calls a student's code repeatably, silently and with a limit on its CPU time."""

import io
import math
import random
import sys
import threading
import time
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cache
from types import CodeType
from typing import Any

import numpy as np

CALL_TIMEOUT_SECONDS = 2.0
POLL_INTERVAL_SECONDS = 0.05
MONITORING_TOOL_ID = 4  # 0, 1, 2 and 5 are reserved for debuggers, coverage, profilers and optimisers


class CallTimeoutError(BaseException):
    """A call used up its CPU time. It is no `Exception`, so that the student's handlers let it pass."""


class CallError(Exception):
    """The student's code raised `error`, exited or timed out."""

    def __init__(self, error: BaseException) -> None:
        super().__init__(error)
        self.error = error

    @property
    def is_timeout(self) -> bool:
        return isinstance(self.error, CallTimeoutError)


class _DiscardedText(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


class _Watchdog:
    """Interrupts loops in `filenames` after `deadline`, on every platform. Until then it does not slow them."""

    def __init__(self) -> None:
        self.deadline = math.inf  # in CPU time
        self.filenames: Collection[str] = ()
        sys.monitoring.use_tool_id(MONITORING_TOOL_ID, "logreg check")
        sys.monitoring.register_callback(MONITORING_TOOL_ID, sys.monitoring.events.JUMP, self._interrupt_loop)
        threading.Thread(target=self._poll_deadline, daemon=True).start()

    def _poll_deadline(self) -> None:
        while True:
            time.sleep(POLL_INTERVAL_SECONDS)
            is_late = time.process_time() > self.deadline
            sys.monitoring.set_events(MONITORING_TOOL_ID, sys.monitoring.events.JUMP if is_late else 0)

    def _interrupt_loop(self, code: CodeType, source_offset: int, target_offset: int) -> None:
        if code.co_filename in self.filenames and time.process_time() > self.deadline:
            raise CallTimeoutError


_get_watchdog = cache(_Watchdog)


@contextmanager
def guard_call(filenames: Collection[str], seed: int = 0, timeout_seconds: float | None = None) -> Iterator[None]:
    """Seed the random generators, discard output, and convert every failure to `CallError`.

    The timeout interrupts loops in `filenames` only. The parent process ends any other call that never returns.
    """

    def make_seeded_generator(seed: Any = None) -> np.random.Generator:
        return make_generator(random.getrandbits(32) if seed is None else seed)

    watchdog, make_generator = _get_watchdog(), np.random.default_rng
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    np.random.default_rng = make_seeded_generator
    watchdog.filenames, watchdog.deadline = filenames, time.process_time() + (timeout_seconds or CALL_TIMEOUT_SECONDS)
    try:
        with (
            redirect_stdout(_DiscardedText()),
            redirect_stderr(_DiscardedText()),
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
        ):
            yield
    except (Exception, SystemExit, CallTimeoutError) as error:
        raise CallError(error) from None
    finally:
        watchdog.deadline = math.inf
        np.random.default_rng = make_generator
