"""The Data page: the source, the target and the features, with plots and tables of the rows."""

import streamlit as st

from logreg.config.data_settings import UPLOAD
from logreg.paths import PACKAGE_DIRECTORY
from logreg.ui.data.decision_list import render_decisions, render_row_accounting
from logreg.ui.data.feature_editor import (
    build_prepared_table,
    render_column_editor,
    render_csv_download,
    render_feature_select,
    render_row_preview,
)
from logreg.ui.data.raw_rows import render_raw_rows
from logreg.ui.data.reader_form import render_reader_options, render_upload_recovery
from logreg.ui.data.source_form import render_bayes_accuracy, render_source_form, render_split_controls
from logreg.ui.data.target_form import render_target_form
from logreg.ui.data.upload_form import render_test_uploader, render_training_uploader
from logreg.ui.layout import render_header
from logreg.ui.navigation import render_linked_tabs, render_page_link
from logreg.ui.session import get_run
from logreg.ui.views import render_class_counts, render_rows
from logreg.ui.widgets.components import render_page_button
from logreg.ui.widgets.setting_controls import render_drawing_menu

TAB_RENDERERS = {
    "columns": render_column_editor,
    "file": render_raw_rows,
    "counts": render_class_counts,
    "preview": render_row_preview,
}

run = get_run()
is_upload = run.experiment.data == UPLOAD
st.html(PACKAGE_DIRECTORY / "ui" / "data" / "data.css")

with render_header():
    render_drawing_menu(run)
    help_text = "The training rows, then the test rows, with the features and classes in use."
    render_csv_download("Download", lambda: build_prepared_table(run, *run.dataset.splits), "data", help_text)
    with st.container(key="page_button", width="content"):
        render_page_link("", "Playground")
        render_page_button("Watch it learn")

left, right = st.container(key="data_page").columns([1, 2.1], gap="medium")

with right:  # first, so that the plots are sent first
    with st.container():  # so that the plots' element path does not depend on the number of controls
        render_target_form(run)
        render_feature_select(run)
    render_rows(run)
    render_row_accounting(run)
    render_decisions(run)
    render_bayes_accuracy(run)

with left:
    render_training_uploader()
    render_upload_recovery()
    render_source_form(run)
    if is_upload:
        render_reader_options(run)
        render_test_uploader(run)
    render_split_controls(run)

tab = render_linked_tabs("data_tab", hidden_choices=() if is_upload else ["file"])
with st.container(key=f"data_tab_{tab}"):
    TAB_RENDERERS[tab](run)
