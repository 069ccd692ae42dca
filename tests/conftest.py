import asyncio
import gc
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest
from hypothesis import HealthCheck, settings
from streamlit.components.v2 import manifest_scanner
from streamlit.testing.v1 import AppTest

from logreg.paths import APP_DIRECTORY

settings.register_profile(
    "deterministic", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("deterministic")

# Every `AppTest` scans the installed packages for components, which takes longer than a page run.
manifest_scanner.scan_component_manifests = cache(manifest_scanner.scan_component_manifests)

# One worker compiles the kernels into the disk cache while the other runs tests that need none. The long files come
# next, so that both workers finish together. No result depends on this order.
FIRST_PATHS = ("tests/estimator/test_logistic_regression.py", "tests/datasets/", "tests/browser/", "tests/ui/")


def pytest_configure():
    gc.set_threshold(100_000)  # imports and compilation allocate many objects and little garbage


def pytest_collection_finish():
    gc.freeze()  # later collections skip the libraries' objects


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(path) for path in FIRST_PATHS])


@pytest.fixture(autouse=True)
def restore_main_module(monkeypatch):
    """Streamlit leaves its script as `__main__`, which a later test's worker processes would then run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture
def run_async():
    """`asyncio.run` in a worker thread, since Playwright's event loop occupies the main thread after a browser test."""
    with ThreadPoolExecutor(1) as executor:
        yield lambda coroutine: executor.submit(asyncio.run, coroutine).result()


def run_app():
    import app

    app.main()


@pytest.fixture
def visit():
    """Return a function that opens a page with query parameters in an `AppTest`: `visit("data", rows=50)`."""

    def open_page(page="playground", **parameters):
        app = AppTest.from_function(run_app, default_timeout=120)
        app.query_params.update({name: str(value) for name, value in parameters.items()})
        app.run()
        if page != "playground":
            app.switch_page(str(APP_DIRECTORY / "pages" / f"{page}.py")).run()
        assert not app.exception
        return app

    return open_page
