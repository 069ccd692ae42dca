"""Paths of the non-Python files that ship with the package."""

from importlib.metadata import distribution
from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).parent

# The directory of app.py, pages/, data/ and lessons/: inside the package in a wheel, above it in a clone.
APP_DIRECTORY = PACKAGE_DIRECTORY / "home" if (PACKAGE_DIRECTORY / "home").is_dir() else PACKAGE_DIRECTORY.parent

FRONTEND_DIRECTORY = PACKAGE_DIRECTORY / "frontend"
PLOTLY_SCRIPT_PATH = Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
