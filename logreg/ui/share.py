"""The "Share and save" dialog: the experiment's link, saved files, exports, batch prediction and embedding."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from logreg.config.data_settings import UPLOAD
from logreg.config.link_packing import describe_omitted_parameters
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.pins import Pin
from logreg.export.result_tables import to_csv_bytes
from logreg.formatting import format_count, format_list, quote_text
from logreg.server.addresses import is_local_only
from logreg.ui.embedding import can_upload, render_embed_snippet, render_replay_options
from logreg.ui.join import build_class_link, render_join_button
from logreg.ui.prediction_panel import get_second_file_name, render_prediction_tab, render_predictions
from logreg.ui.query_string import build_link_parameters
from logreg.ui.session import get_named_pins, get_run, get_session, load_experiment
from logreg.ui.tab_storage import acknowledge_upload
from logreg.ui.widgets.components import render_copy_link
from logreg.ui.widgets.dialogs import close_dialog, render_dialog_button, render_download_row
from logreg.ui.widgets.fields import render_view_choice
from logreg.ui.widgets.markdown import escape_markdown
lazy from logreg.export import saved
lazy from logreg.export.result_tables import (
    build_coefficients_table,
    build_curves_table,
    build_prediction_coefficients,
    build_predictions_table,
)
lazy from logreg.export.scripts import build_archive, build_notebook, build_script

DIALOG_KEY = "sharing"
PREDICTION_DIALOG_KEY = "predicting"


def render_share_button(run: Run | None = None) -> None:
    """Render the button and, while it is open, the dialog. `run` defaults to the session's run."""
    if render_dialog_button("Share and save", DIALOG_KEY, icon=":material/ios_share:", width="stretch"):
        _render_dialog(run or get_run())
    if get_run().experiment.projector:
        render_join_button()


def render_prediction_button(run: Run) -> None:
    """Render the button that opens the predictions for the second file, which must have no target values."""
    assert run.dataset.rows_to_predict is not None
    rows, file_name = format_count(len(run.dataset.rows_to_predict.frame), "row"), get_second_file_name(run)
    target = escape_markdown(quote_text(run.dataset.target))
    st.markdown(f"**{escape_markdown(file_name)}** has {rows} with no {target}.")
    is_open = render_dialog_button("Predict these rows", PREDICTION_DIALOG_KEY, type="primary", width="stretch")
    if is_open and not st.session_state.get(DIALOG_KEY):  # Streamlit allows one dialog at a time
        _render_prediction_dialog(run, file_name)


@st.dialog("Predictions", width="medium", on_dismiss=lambda: close_dialog(PREDICTION_DIALOG_KEY))
def _render_prediction_dialog(run: Run, file_name: str) -> None:
    try:
        render_predictions(run, file_name)
    except DataError as error:
        st.error(escape_markdown(error))


@st.dialog("Share and save", width="medium", on_dismiss=lambda: close_dialog(DIALOG_KEY))
def _render_dialog(run: Run) -> None:
    _render_link(run)
    renderers = {
        "Save and open": _render_save_tab,
        "Take it home": _render_export_tab,
        "Predict new rows": render_prediction_tab,
        "Embed": lambda run: render_embed_snippet(run, build_class_link(run.experiment, embed="true")),
    }
    tab = render_view_choice("Ways to share", list(renderers), kind="tabs", key="sharing_tab", hide_label=True)
    with st.container(key=f"sharing tab {tab}"):
        try:
            renderers[tab](run)
        except DataError as error:
            st.error(escape_markdown(error))


def _render_link(run: Run) -> None:
    link = build_class_link(run.experiment)
    render_copy_link(link)
    if run.experiment.is_private:
        caption = ":orange[**Your file does not travel with this link.**] To share it, save the experiment."
    elif warning := describe_omitted_parameters(build_link_parameters(run.experiment)):
        caption = f":orange[**{warning}**]"
    else:
        caption = "The link holds the whole experiment, and gives everyone the same numbers."
    if is_local_only(link):
        caption += "  \nThis address works on your computer only. For a class, start the lab with "
        caption += "`--server.address 0.0.0.0`."
    st.caption(caption)


def _render_save_tab(run: Run) -> None:
    try:
        saved.check_size(run)
    except DataError as error:
        st.warning(escape_markdown(error))
    else:
        pins = tuple(get_session().pins)
        description = _describe_saved_file(run, pins)
        render_download_row("Save experiment", "experiment.json", lambda: saved.save(run, pins), description)
    if not can_upload():
        return
    label = "Open a saved experiment, in place of this one"
    if file := st.file_uploader(label, type="json", key="saved", on_change=acknowledge_upload):
        try:
            with st.spinner("Opening"):
                saved_run, saved_pins = saved.load_with_pins(file.getvalue(), run.cache)
        except DataError as error:
            st.error(f"{escape_markdown(error)} Your data and settings are as they were.")
        else:
            load_experiment(saved_run.experiment)
            _merge_pins(saved_pins)
            close_dialog(DIALOG_KEY)
            st.rerun()


def _describe_saved_file(run: Run, pins: Sequence[Pin]) -> str:
    """Describe the file's contents. Every upload is named, since a pin's upload is not otherwise visible."""
    experiments = [run.experiment, *(pin.experiment for pin in pins)]
    upload_experiments = [experiment for experiment in experiments if experiment.data == UPLOAD]
    files = [file for experiment in upload_experiments for file in (experiment.file, experiment.test_file) if file]
    file_names = list(dict.fromkeys(file.name for file in files))
    description = f"Every setting and {format_count(len(pins), 'pin')}" if pins else "Every setting"
    if file_names:
        description += f", with the data of {escape_markdown(format_list(file_names, max_items=len(file_names)))}"
    return f"{description}, in one file."


def _merge_pins(saved_pins: Sequence[Pin]) -> None:
    """Add `saved_pins` at their saved indices. An existing pin whose index collides moves to a free index."""
    session = get_session()
    saved_indices = {pin.index for pin in saved_pins}
    saved_experiments = [pin.experiment for pin in saved_pins]
    existing_pins = [pin for pin in get_named_pins() if pin.experiment not in saved_experiments]
    session.pins = [pin for pin in existing_pins if pin.index not in saved_indices]
    for pin in saved_pins:
        session.add_pin(pin)
    for pin in (pin for pin in existing_pins if pin.index in saved_indices):
        if free_indices := session.free_pin_indices:
            session.add_pin(replace(pin, index=free_indices[0]))
        else:
            name = escape_markdown(quote_text(pin.name))
            st.toast(f"A pin of the file has replaced your pin {name}, since no pin is free.", duration="infinite")


def _render_export_tab(run: Run) -> None:
    has_curve, pins = (st.context.url or "").endswith("/learning-curve"), get_session().pins
    # Computed during the script run, since a change cannot cancel a download.
    with st.spinner("Training"):
        script, notebook = build_script(run, has_curve, pins), build_notebook(run, has_curve, pins)
        coefficients = build_coefficients_table(run)
    script_description = "Reproduces this run and the Model page."
    replay_description = "The training run, to play offline or in a talk."
    if has_curve:
        script_description = "Reproduces this run, its learning curve and the Model page."
    if run.experiment.data == UPLOAD:
        replay_description = "The training run, to play offline. It holds the rows it draws."
    _render_code_download(run, "Python script", "run.py", script, script_description)
    _render_code_download(run, "Notebook", "run.ipynb", notebook, "The same code, for Jupyter.")
    render_download_row(
        "Curves CSV",
        "curves.csv",
        lambda: to_csv_bytes(build_curves_table(run)),
        "Cost and accuracy at each step of the run.",
    )
    render_download_row(
        "Coefficients CSV",
        "coefficients.csv",
        lambda: to_csv_bytes(coefficients),
        f"{run.report_run.fit_result.description}.",
    )
    render_download_row(
        "Predictions CSV",
        "predictions.csv",
        lambda: to_csv_bytes(build_predictions_table(run)),
        f"Each row's probabilities. {run.fit_result.description}.",
    )
    if run.report_run is not run or run.experiment.fill_missing:  # otherwise Coefficients CSV is the same fit
        render_download_row(
            "Prediction coefficients CSV",
            "prediction-coefficients.csv",
            lambda: to_csv_bytes(build_prediction_coefficients(run)),
            f"The coefficients that give those probabilities. {run.fit_result.description}.",
        )
    st.caption("For a picture, choose Save as PNG under ⋯, above the charts.")
    render_download_row("Replay HTML", "replay.html", render_replay_options(run), replay_description)


def _render_code_download(run: Run, label: str, file_name: str, source: str, description: str) -> None:
    """Offer `source` alone or, if it reads files, in a zip archive with them."""
    if run.experiment.data == UPLOAD:
        archive_name = f"{label.split()[-1].lower()}.zip"
        description += " A zip, with your data."
        render_download_row(label, archive_name, lambda: build_archive(run, f"logreg-{file_name}", source), description)
    else:
        render_download_row(label, file_name, lambda: source, description)
