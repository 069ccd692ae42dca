"""Server start-up: the ASGI lifespan, and the imports and compilation that run in the background."""

import asyncio
import gc
import sys
import time
import webbrowser
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from contextvars import ContextVar
from importlib import import_module
from threading import Event, Lock, Thread

import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import get_script_run_ctx
from threadpoolctl import threadpool_limits
lazy from numba.core.event import install_timer

from logreg.limits import MAX_FILE_BYTES
from logreg.server.addresses import get_local_url, list_network_urls
from logreg.server.memory_budget import get_memory_budget
from logreg.server.routes import compress_script
from logreg.server.session_cleanup import run_cleanup_loop
from logreg.server.watched_file import get_watched_file
lazy from logreg.estimator import warm_up
lazy from logreg.runtime.job_queue import QUEUE
lazy from logreg.trainer.kernels import jit

FIRST_PAGE_TIMEOUT_SECONDS = 5  # with no session by then, the remaining kernels are compiled anyway
FIRST_PAINT_SECONDS = 1  # for the browser to draw the first page, before background work competes with it
COMPILATION_NOTICE = "Compiling this part of the trainer, once."

progress_placeholder: ContextVar[DeltaGenerator | None] = ContextVar("progress_placeholder", default=None)
first_screen_loaded = Event()
_load_lock = Lock()
_page_finished = Event()
_compilation_pending = Event()  # the disk cache was empty, and the remaining kernels are not compiled yet


def load_first_screen() -> None:
    """Import and compile the first page's dependencies, once. Concurrent callers block until that is complete."""
    with _load_lock:
        if first_screen_loaded.is_set():
            return
        gc.disable()  # imports allocate many objects and little garbage
        try:
            import_module("logreg.ui.layout")  # imports every large library
            import_module("logreg.ui.views")
        finally:
            gc.freeze()  # later collections skip the libraries' objects
            gc.enable()
        threadpool_limits(1)  # sessions share the cores, and idle BLAS threads spin
        with install_timer("numba:compile", lambda seconds: _compilation_pending.set()):
            warm_up(first_screen_only=True)
        jit.compilation_context = _show_compilation_notice
        QUEUE.budget = get_memory_budget()
        first_screen_loaded.set()


def notify_page_finished() -> None:
    """Release the background compilation, and tell each session once if it is still running."""
    _page_finished.set()
    if _compilation_pending.is_set() and not st.session_state.get("compilation_announced"):
        st.session_state.compilation_announced = True
        st.toast("Compiling the rest of the trainer. Changes may be slower for a few seconds.")


@contextmanager
def _show_compilation_notice() -> Iterator[None]:
    """Use the page's progress placeholder, since the current container may be hidden. A dialog's rerun has none."""
    if placeholder := progress_placeholder.get():
        placeholder.progress(0.0, COMPILATION_NOTICE)
        yield
        placeholder.empty()
    else:
        with st.spinner(COMPILATION_NOTICE) if get_script_run_ctx(suppress_warning=True) else nullcontext():
            yield


def _load_in_background() -> None:
    """Load the first page's dependencies and, after that page has rendered, the remaining ones."""
    load_first_screen()
    _page_finished.wait(FIRST_PAGE_TIMEOUT_SECONDS)
    time.sleep(FIRST_PAINT_SECONDS)
    warm_up()
    _compilation_pending.clear()
    import_module("sklearn.calibration")  # imports sklearn.metrics and scipy.stats, which other pages import lazily


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    get_memory_budget()  # an invalid value stops the server now, not at the first request
    _print_addresses()
    # A script run releases the GIL many times, and by default waits 5 ms for it while another thread parses a file.
    sys.setswitchinterval(0.0005)
    MultiPartParser.spool_max_size = MAX_FILE_BYTES  # or an upload of over 1 MB would pass through the disk
    Thread(target=_load_in_background, daemon=True).start()
    Thread(target=compress_script, args=["plotly.js"], daemon=True).start()
    if not st.get_option("server.headless"):  # `st.App` itself opens no browser
        Thread(target=webbrowser.open, args=[_get_start_url()], daemon=True).start()
    cleanup_task = asyncio.create_task(run_cleanup_loop())
    yield
    cleanup_task.cancel()


def _get_start_url() -> str:
    return f"{get_local_url().rstrip('/')}/your-code" if get_watched_file() else get_local_url()


def _print_addresses() -> None:
    """Print the URLs. Streamlit's welcome message is disabled, since it queries a web service for the public IP."""
    print(f"\n  Logreg Lab is at {_get_start_url()}", flush=True)
    for url in list_network_urls():
        print(f"  A class can open {url}", flush=True)
