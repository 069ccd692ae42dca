"""The feature multiselect, the column editor, and the preview and download of the rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from logreg.config.data_settings import AUTO_LABEL, UPLOAD
from logreg.datasets import ColumnReport
from logreg.datasets.decisions import Action
from logreg.experiment import Run
from logreg.export.result_tables import to_csv_bytes
from logreg.formatting import format_list, truncate_text
from logreg.ui.data.reader_overrides import build_missing_code_changes
from logreg.ui.data.target_form import TARGET_VALUE_DEFAULTS, render_count_format_select
from logreg.ui.session import update_settings
from logreg.ui.widgets import components
from logreg.ui.widgets.fields import render_multiple_choice, render_view_choice
from logreg.ui.widgets.setting_controls import render_control

TYPE_LABELS = {"as_number": "Numbers", "as_codes": "Numbers", "as_text": "Categories", "as_written": "As written"}
COLUMN_WIDTHS = {"Use": 65, "Column": 150, "Kind": 80, "Missing": 65, "Values": 60, "Remark": 520}
MAX_ROWS_WITHOUT_SCROLLING = 40
PREVIEW_ROWS = 200


def render_feature_select(run: Run) -> None:
    dataset = run.dataset
    options = [report.name for report in dataset.columns if report.name != dataset.target]
    selected = [name for name in run.experiment.features or () if name in options]
    guess = format_list([truncate_text(name, 20) for name in dataset.X_train], max_items=4, quote=False)
    with st.container(horizontal=True, vertical_alignment="bottom", key="feature_row"):
        render_multiple_choice(
            "Features", options, selected, lambda names: update_settings(features=names or None), key="features",
            help="Pick columns here, or tick them under Columns. Clear this for the best guess.",
            placeholder=f"Best guess: {guess}",
        )  # fmt: skip
        if run.experiment.fill_missing or any(table and table.frame.isna().any(axis=None) for table in run.tables):
            render_control("fill_missing")


def render_column_editor(run: Run) -> None:
    is_upload, reports = run.experiment.data == UPLOAD, run.dataset.columns
    # The widget overlays its edits on its data, even rejected ones, so each edit gets a new key.
    key = f"columns {st.session_state.setdefault('column_edits', 0)}"

    def on_edit() -> None:
        st.session_state.column_edits += 1
        edits = {reports[int(index)].name: edit for index, edit in st.session_state[key]["edited_rows"].items()}
        update_settings(**convert_column_edits(run, edits))

    config = {name: st.column_config.Column(width=width) for name, width in COLUMN_WIDTHS.items()}
    type_labels = dict.fromkeys(label for name, label in TYPE_LABELS.items() if name != "as_written" or is_upload)
    config["Read as"] = st.column_config.SelectboxColumn(options=[AUTO_LABEL, *type_labels], required=True, width=95)
    help_text = "Cells that stand for a missing value. Double-click to add or remove one."
    config["Missing codes"] = st.column_config.ListColumn(width=130, help=help_text)
    st.data_editor(
        pd.DataFrame(_build_editor_row(run, report) for report in reports),
        key=key, on_change=on_edit, hide_index=True, alt="A line for each column",
        height="content" if len(reports) <= MAX_ROWS_WITHOUT_SCROLLING else 600,
        disabled=("Column", "Kind", "Missing", "Values", "Remark"), column_config=config,
    )  # fmt: skip
    if is_upload and not run.dataset.is_grouped:  # for grouped data, the target form renders it
        render_count_format_select(run, width=340)


def convert_column_edits(run: Run, edits: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Convert the editor's changed cells, by column name, to changes of settings."""
    experiment, dataset = run.experiment, run.dataset
    rows = {report.name: _build_editor_row(run, report) | edits.get(report.name, {}) for report in dataset.columns}
    type_settings = {name: _find_type_setting(run, name, row["Read as"]) for name, row in rows.items()}
    changes: dict[str, Any] = {
        setting: [name for name in rows if type_settings[name] == setting] for setting in TYPE_LABELS
    }
    changes["target"] = dataset.target  # a change of type could otherwise alter the guessed target
    if any("Use" in edit for edit in edits.values()):
        changes["features"] = [name for name, row in rows.items() if row["Use"]]
    for name, edit in edits.items():
        if "Missing codes" in edit:
            before = {(name, code) for code in _list_missing_codes(run, name)}
            after = {(name, str(code).strip()) for code in edit["Missing codes"] or ()}
            added, removed = tuple(after - before), tuple(before - after)
            changes |= build_missing_code_changes(experiment.with_settings(changes), added, removed)
    if edits.get(dataset.target, {}).keys() & {"Read as", "Missing codes"}:
        changes |= TARGET_VALUE_DEFAULTS | {"cutoff": None if "Read as" in edits[dataset.target] else experiment.cutoff}
    return changes


def _find_type_setting(run: Run, name: str, type_label: str) -> str | None:
    """Return the setting for `type_label`. The numbers of a column with value labels are its codes."""
    has_value_labels = name in run.experiment.as_codes or run.tables[0].find_decisions(Action.VALUE_LABELS, column=name)
    if has_value_labels and type_label == TYPE_LABELS["as_codes"]:
        return "as_codes"
    return next((setting for setting, label in TYPE_LABELS.items() if label == type_label), None)


def _build_editor_row(run: Run, report: ColumnReport) -> dict[str, Any]:
    name, experiment = report.name, run.experiment
    type_labels = (label for setting, label in TYPE_LABELS.items() if name in getattr(experiment, setting))
    row: dict[str, Any] = {"Use": report.used, "Column": name, "Kind": report.kind.value}
    row["Read as"] = next(type_labels, AUTO_LABEL)
    if experiment.data == UPLOAD:
        row["Missing codes"] = _list_missing_codes(run, name)
    return row | {"Missing": report.missing, "Values": report.distinct, "Remark": report.reason}


def _list_missing_codes(run: Run, name: str) -> list[str]:
    decisions = run.tables[0].find_decisions(Action.MISSING, Action.MISSING_CODE, column=name)
    added = [code for column, code in run.experiment.missing if column == name]
    return list(dict.fromkeys([*(code for decision in decisions for code in decision.cells), *added]))


def render_row_preview(run: Run) -> None:
    builders: dict[str, Callable[[], pd.DataFrame]] = {"The table as read": lambda: run.tables[0].frame}
    builders |= {f"{split} rows": partial(build_prepared_table, run, split) for split in run.dataset.splits}
    with st.container(horizontal=True, vertical_alignment="center"):
        title = render_view_choice("Show", list(builders), kind="segments", hide_label=True)
        render_csv_download(f"Download {title.lower()}", builders[title], title.lower().replace(" ", "-"))
    frame = builders[title]()
    st.dataframe(frame.head(PREVIEW_ROWS), hide_index=True, placeholder="", alt=title)
    if len(frame) > PREVIEW_ROWS:
        st.caption(f"The first {PREVIEW_ROWS} of {len(frame):,} rows. The download has them all.")


def build_prepared_table(run: Run, *splits: str) -> pd.DataFrame:
    """Return the features and the class of the rows in `splits`, as the model receives them."""
    return pd.concat(pd.concat(run.dataset.splits[split], axis=1) for split in splits)


def render_csv_download(label: str, build_frame: Callable[[], pd.DataFrame], file_stem: str, help: str = "") -> None:
    """Render a download button, which calls `build_frame` only when it is clicked."""
    components.render_download_button(label, f"{file_stem}.csv", lambda: to_csv_bytes(build_frame()), help)
