"""Uploaders for the training file and the test file."""

from collections.abc import Callable
from dataclasses import replace
from secrets import token_hex

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import NON_LIKELIHOOD_SETTINGS, Experiment
from logreg.datasets.decisions import Action
from logreg.datasets.readers.archive import find_test_member
from logreg.experiment import Run
from logreg.experiment.loading import TEST_PREFIX
from logreg.experiment.reducer import remove_lesson_settings
from logreg.ui import embedding, tab_storage
from logreg.ui.data.reader_form import FileSummary, render_file_options
from logreg.ui.data.reader_overrides import is_usable, replace_test_file, reset_invalid_settings
from logreg.ui.session import get_session, load_experiment
from logreg.ui.share import render_prediction_button
from logreg.ui.upload_recovery import TEST_READER_SETTINGS
from logreg.ui.widgets.markdown import escape_markdown


def render_training_uploader() -> None:
    help_text = (
        "CSV or other text, a workbook (xlsx, xls, ods), or an SPSS, Stata, ARFF or LIBSVM file, zipped or not. "
        "It stays in memory, and only you see it."
    )
    render_uploader("Upload your own table", _set_training_file, help_text)


def _set_training_file(file: DataFile) -> None:
    """Load `file`. If it is an archive with a usable test set, that becomes the test file."""
    session = get_session()
    is_new_file = session.pending_experiment.data != UPLOAD or file != session.pending_experiment.file
    experiment = _build_upload_experiment(file)
    if is_new_file and (test_member := find_test_member(file.content)):
        paired = replace_test_file(experiment, file, test_sheet=test_member)
        experiment = paired if is_usable(paired) else experiment
    load_experiment(experiment)


def _build_upload_experiment(file: DataFile) -> Experiment:
    """Return the experiment on a new training file, with the settings that still apply to it."""
    session = get_session()
    previous = session.pending_experiment
    if session.is_upload_missing:  # the settings come from a link to an upload
        return replace(previous, data=UPLOAD, file=file)
    fresh = replace(
        remove_lesson_settings(session.input).with_user_changes({"data": UPLOAD}), file=file, test_file=None
    )
    if previous.data != UPLOAD or previous.file is None:
        rejected = session.rejected_change.experiment if session.rejected_change else None
        if rejected and rejected.data == UPLOAD:  # a retry, which may have started from such a link
            names = ("degree", "data_seed", *NON_LIKELIHOOD_SETTINGS)
            return fresh.with_settings({name: getattr(rejected, name) for name in names})
        return fresh
    if file == previous.file:
        return previous
    has_same_name = file.name == previous.file.name
    if previous.test_file == previous.file:  # the test set is a sheet or a member of the file that is replaced
        previous = replace_test_file(previous, None)
    # A file with the same name may be a corrected version, whose line numbers differ.
    corrected = replace(previous, file=file, header_row=None, keep_rows=(), skip_rows=(), removed=())
    if has_same_name and (usable := reset_invalid_settings(corrected)):
        return usable
    with_test = replace_test_file(
        fresh, previous.test_file, **{name: getattr(previous, name) for name in TEST_READER_SETTINGS}
    )
    if previous.test_file and not is_usable(with_test) and is_usable(fresh):
        test_name = escape_markdown(previous.test_file.name)
        st.toast(f"{test_name} does not fit the new table, so it is no longer the test file.")
        return fresh
    return with_test


def render_test_uploader(run: Run) -> None:
    experiment, test = run.experiment, run.tables[1]
    if experiment.test_file is None or test is None:
        help_text = (
            "Rows to test on, in place of a random split. Its columns are matched by name. "
            "If it has no target column, its rows are predicted."
        )
        render_uploader("Separate test file (optional)", _set_test_file, help_text)
        return
    name = f"**{escape_markdown(experiment.test_file.name)}**"
    if experiment.test_file == experiment.file and test.sheet:
        name = f"**{escape_markdown(test.sheet)}** in {name}"
    if run.dataset.has_test_table:
        st.markdown(f"The test rows are those of {name}.")
    else:
        render_prediction_button(run)
    for decision in run.dataset.decisions:
        if decision.action is Action.TRAIN_TEST_OVERLAP:
            st.warning(escape_markdown(decision.note))
    render_file_options(experiment, FileSummary.from_table(test, TEST_PREFIX))
    st.button("Remove the test file", icon=":material/close:", on_click=_set_test_file, args=(None,))


def _set_test_file(file: DataFile | None) -> None:
    load_experiment(replace_test_file(get_session().pending_experiment, file))


def render_uploader(
    label: str, on_upload: Callable[[DataFile], None], help_text: str, max_megabytes: int | None = None
) -> None:
    """Render an uploader that is cleared after each upload, so that it never shows a file that is not in use."""
    # A new key resets the widget. It is random, so that a restart also clears an upload that it interrupted.
    key = f"{label} {st.session_state.setdefault('uploader_token', token_hex())}"

    def on_change() -> None:
        if not isinstance(uploaded := st.session_state[key], UploadedFile):  # empty, or already processed
            return
        on_upload(DataFile(uploaded.name, uploaded.getvalue()))
        st.session_state.uploader_token = token_hex()
        tab_storage.acknowledge_upload()
        # Streamlit would retain every file until the session ends.
        if context := get_script_run_ctx():
            context.uploaded_file_mgr.remove_file(context.session_id, uploaded.file_id)  # type: ignore[attr-defined]

    if embedding.can_upload():
        st.file_uploader(label, key=key, help=help_text, on_change=on_change, max_upload_size=max_megabytes)
