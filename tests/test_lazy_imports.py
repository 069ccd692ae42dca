"""Large libraries are imported only when something needs them."""

import subprocess
import sys

import logreg
from logreg.paths import APP_DIRECTORY


def list_imported_modules(script):
    command = [sys.executable, "-c", f"{script}\nimport sys\nprint(*sys.modules)"]
    return set(subprocess.check_output(command, cwd=APP_DIRECTORY, text=True).split())


def test_the_server_can_listen_before_the_numerical_libraries_are_imported():
    assert not list_imported_modules("import app") & {"numba", "pandas", "scipy", "sklearn"}


def test_the_first_screen_imports_no_library_that_only_other_pages_need():
    modules = list_imported_modules(
        "from streamlit.testing.v1 import AppTest\n"
        "assert not AppTest.from_string('import app; app.main()', default_timeout=120).run().exception"
    )
    assert "logreg.charts.playground_scenes" in modules
    assert not modules & {"scipy.optimize", "scipy.stats", "sklearn.metrics", "sklearn.model_selection"}


def test_every_public_name_resolves():
    assert [getattr(logreg, name).__name__ for name in logreg.__all__] == logreg.__all__
