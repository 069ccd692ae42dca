"""The check of the watched file, which repeats whenever the file is saved."""

import time

import streamlit as st

from logreg.config.setting import Stage
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.experiment.plain_descent import IGNORED_SETTINGS
from logreg.implementation.comparison import Comparison, compare_source
from logreg.progress import Progress, create_reporter, observe_progress, report_queue_position
from logreg.server.watched_file import FileVersion, WatchedFile
from logreg.ui.widgets.markdown import escape_markdown
from logreg.ui.your_code.comparison_view import render_comparison

POLL_INTERVAL_SECONDS = 0.15
RENAME_DELAY_SECONDS = 0.2  # an editor that saves by rename removes the file for a moment


def render_watched_file(run: Run, file: WatchedFile) -> None:
    if (version := file.get_version()) is None:
        time.sleep(RENAME_DELAY_SECONDS)
        version = file.get_version()
    with st.container(key="file_poll"):  # first, so that it keeps polling after an error below
        _poll_file(file, version)
    if version is None:
        st.warning(f"**{escape_markdown(file.path.name)}** is missing. Save it again, and the check will continue.")
        return
    report_progress = create_reporter()

    def cancel_if_saved(progress: Progress) -> None:
        _check_file_version(file, version)  # Streamlit delays the poll's reruns until this script run ends
        report_progress(progress)

    report_queue_position(0)
    with observe_progress(cancel_if_saved):
        comparison = _compare_file(run, file, version)
    render_comparison(run, comparison)


def _check_file_version(file: WatchedFile, version: FileVersion | None) -> None:
    """Rerun the page if the file no longer has `version`."""
    if file.get_version() != version:
        st.rerun()


_poll_file = st.fragment(_check_file_version, run_every=POLL_INTERVAL_SECONDS)


@cached(Stage.TRAINING, exclude=IGNORED_SETTINGS, private=True, max_entries=8)
def _compare_file(run: Run, file: WatchedFile, version: FileVersion) -> Comparison:
    """`version` is only a cache key."""
    return compare_source(run, file.path, timeout_seconds=file.timeout_seconds, memory_limit_mb=file.memory_limit_mb)
