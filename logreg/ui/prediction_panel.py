"""The panel that predicts the rows of the second file or of an upload, and offers the results for download."""

import streamlit as st

from logreg.config.setting import Stage
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.export.result_tables import to_csv_bytes, to_submission_bytes
from logreg.formatting import format_count, format_list, quote_text
from logreg.ui.embedding import can_upload
from logreg.ui.model.fit_options import render_model_name
from logreg.ui.tab_storage import acknowledge_upload
from logreg.ui.widgets.dialogs import render_download_row
from logreg.ui.widgets.fields import render_switch, render_view_choice, use_view_state
from logreg.ui.widgets.markdown import escape_markdown
lazy from logreg.export.file_predictions import FilePredictions, estimate_prediction_bytes, predict_file

ROW_NUMBER_LABEL = "Row number"
PREVIEW_ROW_COUNT = 100


def get_second_file_name(run: Run) -> str:
    """Return the second file's name, with its sheet or archive member if it has several."""
    file, table = run.experiment.test_file, run.tables[1]
    assert file is not None
    assert table is not None
    return f"{file.name} ({table.sheet})" if len(table.sheets) > 1 else file.name


def render_prediction_tab(run: Run) -> None:
    """Render an uploader, and the predictions for its file or else for the second file, if that has no target."""
    has_second_file, file = run.dataset.rows_to_predict is not None, None
    panel = st.container() if has_second_file else None  # above the uploader, which is then optional
    if can_upload():
        article = "Another" if has_second_file else "A"
        label = f"{article} CSV or Excel file with {format_list(list(run.dataset.X_train))}"
        file = st.file_uploader(escape_markdown(label), key="new_rows", on_change=acknowledge_upload)
    with panel or st.container():
        if file:
            render_predictions(run, file.name, file.getvalue())
        elif has_second_file:
            render_predictions(run, get_second_file_name(run))
        else:
            render_model_name(run.report_run.fit_result)


def _get_predictions(run: Run, content: bytes | None, impute: bool) -> FilePredictions:
    """Return the cached predictions. The decorator is applied here, since the memory estimate depends on `content`."""
    return cached(
        Stage.DECISION,
        include=("fit", "fitted_on", "estimation"),
        private=True,
        estimate_bytes=lambda run: estimate_prediction_bytes(run, content),
    )(predict_file)(run, content, impute)


def render_predictions(run: Run, file_name: str, content: bytes | None = None) -> None:
    """Render the predictions for `content` or, if it is None, for the second file."""
    impute, set_impute = use_view_state("impute_new_rows", True)
    with st.spinner("Predicting"):
        predictions = _get_predictions(run, content, impute)
    st.markdown(_describe_row_counts(predictions, file_name))
    render_model_name(run.report_run.fit_result, _describe_fit_context(run))
    for warning in predictions.warnings:
        st.warning(escape_markdown(warning))
    _render_submission(predictions)
    render_switch(
        "Fill gaps and unknown values",
        impute,
        set_impute,
        key="impute_new_rows",
        help="With the median or most common value of the model's rows. Otherwise such a row gets no prediction.",
    )
    if predictions.notes:
        st.caption("  \n".join(map(escape_markdown, predictions.notes)))
    _render_full_table(predictions)


def _describe_fit_context(run: Run) -> str:
    """Return the text that follows the fit's name: its data, the number of excluded rows, and the threshold."""
    dataset, text = run.report_run.dataset, f" from {escape_markdown(run.experiment.title)}"
    if dataset.left_out and not dataset.has_test_table:  # otherwise the count includes the test table's rows
        text += f" ({dataset.left_out:,} more left out)"
    return f"{text}, at the threshold {run.experiment.threshold:g}" if run.dataset.is_binary else text


def _describe_row_counts(predictions: FilePredictions, file_name: str) -> str:
    row_count, unscored_count = len(predictions.cells), predictions.unscored_count
    text = f"Scored {row_count - unscored_count:,} of {format_count(row_count, 'row')}"
    text += f" of **{escape_markdown(file_name)}**"
    text += f", {predictions.filled_count:,} of them after filling." if predictions.filled_count else "."
    return f"{text} :orange[**{unscored_count:,} could not be scored.**]" if unscored_count else text


def _render_submission(predictions: FilePredictions) -> None:
    identifiers = {ROW_NUMBER_LABEL: None} | {name: name for name in predictions.cells.columns}
    identifier_column, output_column = st.columns(2)
    with identifier_column:
        identifier = identifiers[render_view_choice("Identifier", list(identifiers), predictions.identifier)]
    with output_column:
        output = render_view_choice("Predict", ["Class", "Probability"], kind="segments")
    submission = predictions.build_submission(identifier, output == "Probability")
    description = f"Just {format_list(submission.columns)}, to hand in."
    if output == "Probability" and len(predictions.class_spellings) == 2:
        description += f" The probability is that of {quote_text(list(predictions.class_spellings.values())[-1])}."
    render_download_row(
        "Download submission", "submission.csv", lambda: to_submission_bytes(submission), escape_markdown(description)
    )
    st.dataframe(submission.head(PREVIEW_ROW_COUNT), height=143, hide_index=True, placeholder="")


def _render_full_table(predictions: FilePredictions) -> None:
    table, input_count = predictions.table, predictions.inputs.shape[1]
    description = "Every column and probability, and what was filled in each row."
    render_download_row("Download predictions", "new-predictions.csv", lambda: to_csv_bytes(table), description)
    preview = table.head(PREVIEW_ROW_COUNT)[[*table.columns[input_count:], *table.columns[:input_count]]]
    st.dataframe(preview, height=180, hide_index=True, placeholder="")
    if len(table) > PREVIEW_ROW_COUNT:
        st.caption(f"The first {PREVIEW_ROW_COUNT} rows are shown.")
