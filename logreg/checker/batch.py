"""Checks every submission in a directory, several at a time."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

lazy import pandas as pd

from logreg.checker.catalog import UNREADABLE_DOUBT, make_finding
from logreg.checker.report import CheckReport, Severity
from logreg.checker.sources import SUFFIXES
from logreg.errors import DataError

MAX_WORKERS = 4  # each may use up to the memory limit
SKIPPED_DIRECTORIES = {"__pycache__", "__MACOSX", "site-packages", "node_modules"}


def list_submissions(directory: Path) -> list[Path]:
    """Return the .py and .ipynb files below `directory`, except hidden ones and those of virtual environments."""
    paths = []
    for parent, subdirectories, filenames in directory.walk():
        subdirectories[:] = [
            name
            for name in subdirectories
            if not (name.startswith(".") or name in SKIPPED_DIRECTORIES or (parent / name / "pyvenv.cfg").exists())
        ]
        paths += [parent / name for name in filenames if not name.startswith((".", "__"))]
    return sorted(path for path in paths if path.suffix.lower() in SUFFIXES)


def check_files(paths: list[Path], check_file: Callable[[Path], CheckReport]) -> Iterator[CheckReport]:
    """Yield the report of each file, in order."""

    def check_readable_file(path: Path) -> CheckReport:
        try:
            return check_file(path)
        except DataError as error:  # a broken link, or a file that was deleted meanwhile
            return CheckReport(path.name, (make_finding("exception", str(error), doubt=UNREADABLE_DOUBT),))

    with ThreadPoolExecutor(min(os.process_cpu_count() or 1, MAX_WORKERS)) as executor:
        yield from executor.map(check_readable_file, paths)


def build_results_table(reports: dict[str, CheckReport]) -> pd.DataFrame:
    """Return one row for each file: its verdict, its root cause, and the codes of all its errors and warnings."""
    rows = []
    for name, report in reports.items():
        cause = None if report.passed else report.findings[0]
        details = {key: getattr(cause, key, "") for key in ("code", "location", "message", "evidence", "doubt")}
        codes = {
            f"{severity}s": " ".join(finding.code for finding in report.findings if finding.severity == severity)
            for severity in (Severity.ERROR, Severity.WARNING)
        }
        rows.append({"file": name, "verdict": report.verdict} | details | codes)
    # A file name that is not UTF-8 has surrogates, which no table can store.
    return pd.DataFrame([{key: text.encode(errors="replace").decode() for key, text in row.items()} for row in rows])
