"""Controls for the data source (a generator, a sample or an upload) and for the train/test split."""

from itertools import batched

import streamlit as st

from logreg.config.experiment import SETTINGS
from logreg.datasets import GENERATORS, SAMPLES
from logreg.experiment import Run
from logreg.experiment.loading import get_generator_arguments
from logreg.experiment.reference_results import get_bayes_accuracy
from logreg.ui.widgets.markdown import escape_markdown
from logreg.ui.widgets.setting_controls import render_control, render_dataset_select


def render_source_form(run: Run) -> None:
    render_dataset_select("source")
    if run.experiment.data in GENERATORS:
        _render_generator_controls(run)
    elif sample := SAMPLES.get(run.experiment.data):
        st.markdown(escape_markdown(sample.description))
        st.caption(f"From {escape_markdown(sample.credit)}.")


def render_split_controls(run: Run) -> None:
    if run.dataset.has_test_table:
        return
    left, right = st.columns(2, wrap=False)
    with left:
        render_control("test_share", percent=True)
    with right:
        render_control("data_seed")
    render_control("stratify")


def render_bayes_accuracy(run: Run) -> None:
    """Render the highest possible accuracy, if the true distribution is known."""
    if accuracy := get_bayes_accuracy(run):
        st.caption(f"On fresh rows from these clouds, the best possible model gets y right {accuracy:.1%} of the time.")


def _render_generator_controls(run: Run) -> None:
    values = get_generator_arguments(run.experiment)
    slider_names = [name for name in SETTINGS if name in values and SETTINGS[name].is_slider]
    for names in batched(slider_names, 2, strict=False):
        for name, column in zip(names, st.columns(2, wrap=False), strict=False):
            with column:
                render_control(name, values[name])
