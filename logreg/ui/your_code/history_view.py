"""The page without a watched file: the command, and the upload of a history from any language. It runs no code."""

from dataclasses import dataclass
from hashlib import sha256

import streamlit as st

from logreg.checker.history_csv import MAX_FILE_BYTES, format_training_csv
from logreg.checker.sources import read_starter_file
from logreg.config.data_settings import DataFile
from logreg.config.setting import Stage
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.experiment.plain_descent import IGNORED_SETTINGS, get_plain_problem
from logreg.formatting import format_count
from logreg.implementation.comparison import Comparison, compare_history
from logreg.ui.data.upload_form import render_uploader
from logreg.ui.session import get_run
from logreg.ui.widgets.components import render_download_button
from logreg.ui.widgets.markdown import escape_markdown
from logreg.ui.your_code.comparison_view import render_comparison, render_simplifications

STATE_KEY = "uploaded_history"


@dataclass(frozen=True)
class UploadedHistory:
    """A CSV, with the data and the learning rate that the page showed when it was uploaded."""

    file: DataFile
    data_digest: str
    learning_rate: float


def render_history_page(run: Run, header: st.delta_generator.DeltaGenerator) -> None:
    """Render the uploaded history's comparison, or else the instructions. `header` is the page's first row."""
    if history := st.session_state.get(STATE_KEY):
        try:
            comparison = _compare_upload(run, history)
        except DataError as error:
            st.error(f"**{escape_markdown(history.file.name)}**: {escape_markdown(error)}")
        else:
            header.button("Check another file", on_click=st.session_state.pop, args=[STATE_KEY, None])
            render_comparison(run, comparison)
            return
    st.markdown("Written logistic regression yourself? Play your run beside the lab's, and find out where they differ.")
    with st.container(key="your_code_options"):
        python_column, other_column = st.columns(2, border=True)
    with python_column:
        _render_python_instructions()
    with other_column:
        _render_history_form(run)


def _render_python_instructions() -> None:
    st.subheader("In Python", anchor=False)
    st.markdown("Run this on your own computer. It opens this page, and checks the file each time you save it.")
    st.code("logreg check homework.py --watch", language=None, wrap_lines=True)
    st.markdown("It takes a class or separate functions, in a `.py` or `.ipynb` file. Or, inside a notebook:")
    st.code("from logreg import check_implementation\ncheck_implementation(MyModel)", wrap_lines=True)
    st.markdown("Nothing written yet? The starter file has five functions to fill in.")
    render_download_button(
        "Starter file", "homework.py", lambda: read_starter_file().replace("starter.py", "homework.py")
    )


def _render_history_form(run: Run) -> None:
    problem, experiment = get_plain_problem(run), run.experiment
    st.subheader("In R, MATLAB or anything else", anchor=False)
    scaling = ", already standardised" if experiment.standardize else ""
    columns = format_count(problem.X.shape[1], "feature")
    st.markdown(f"**1.** Download the data: {len(problem.y):,} rows of {columns}{scaling}, and `y`.")
    render_download_button("Training data", "training_data.csv", lambda: format_training_csv(problem.X, problem.y))
    render_simplifications(run)
    st.markdown(
        f"**2.** Train on it from zero weights, at learning rate **{experiment.learning_rate:g}**. Write a CSV with a "
        "row for each iteration: the intercept and the weights, or the cost, or both."
    )
    help_text = "It stays in memory, and only you see it."
    render_uploader("**3.** Upload that CSV", _store_history, help_text, MAX_FILE_BYTES // 10**6)


def _store_history(file: DataFile) -> None:
    run = get_run()
    st.session_state[STATE_KEY] = UploadedHistory(file, _compute_data_digest(run), run.experiment.learning_rate)


def _compute_data_digest(run: Run) -> str:
    problem = get_plain_problem(run)
    return sha256(problem.X.tobytes() + problem.y.tobytes()).hexdigest()


@cached(Stage.TRAINING, exclude=(*IGNORED_SETTINGS, "epochs"), private=True)
def _compare_upload(run: Run, history: UploadedHistory) -> Comparison:
    """Compare at the slider's learning rate, unless the history passes only at the rate of its upload."""
    if history.data_digest != _compute_data_digest(run):
        raise DataError("The data has changed since this upload. Change it back, or train on the new data.")
    file, rate = history.file, run.experiment.learning_rate
    if rate != history.learning_rate:
        comparison = compare_history(run, file.content, file.name, history.learning_rate)
        if comparison.report.passed and not comparison.report.has_finding("other_optimizer"):
            return comparison
    return compare_history(run, file.content, file.name, rate)
