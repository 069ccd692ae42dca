"""Controls for the reader settings of a file, whether it is in use or was rejected."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from logreg.config.data_settings import UPLOAD
from logreg.config.experiment import SETTINGS, Experiment
from logreg.datasets import Table
from logreg.datasets.readers import inspect_file
from logreg.datasets.readers.grid import UnreadableRowsError
from logreg.datasets.table import FileFormat
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.experiment.loading import READER_SETTINGS, TEST_PREFIX, has_saved_table, load_upload
from logreg.formatting import format_row_numbers
from logreg.ui.data.reader_overrides import apply_reader_changes, build_row_changes
from logreg.ui.session import get_run, get_session, load_experiment, update_settings
from logreg.ui.widgets.fields import render_choice, render_number_input, render_switch
from logreg.ui.widgets.markdown import escape_markdown


@dataclass(frozen=True)
class FileSummary:
    """What is known about a file. `table` is None if it could not be read."""

    prefix: str  # of its settings' names
    table: Table | None
    file_format: FileFormat | None
    sheets: tuple[str, ...]
    unreadable_lines: tuple[int, ...] = ()

    @classmethod
    def from_table(cls, table: Table, prefix: str = "") -> FileSummary:
        return cls(prefix, table, table.file_format, table.sheets)


def render_reader_options(run: Run) -> None:
    experiment = run.experiment
    if has_saved_table(experiment):
        st.caption("This is the table as it was saved. This release would read the file differently.")
        files: dict[str, Any] = {"file": experiment.file, "test_file": experiment.test_file}
        unsaved = replace(experiment, **{field: file and replace(file, saved=None) for field, file in files.items()})
        st.button("Read the file again", on_click=apply_reader_changes, args=(unsaved, {}))
    else:
        render_file_options(experiment, FileSummary.from_table(run.tables[0]))


def render_file_options(experiment: Experiment, file: FileSummary, key_prefix: str = "reading") -> None:
    """Render the controls that apply to the file's format, each with its requested or detected value."""
    prefix, table = file.prefix, file.table
    option_names = file.file_format.option_names if file.file_format else ()

    def render_option(name: str, options: Iterable[Any] = (), **resets: Any) -> None:
        def on_change(value: Any) -> None:
            changes = {name: value} | resets
            apply_reader_changes(experiment, {prefix + option: changes[option] for option in changes})

        setting, key = SETTINGS[prefix + name], f"{key_prefix}_{prefix}{name}"
        value = getattr(table, name) if table else getattr(experiment, prefix + name)
        arguments: dict[str, Any] = {"key": key, "help": setting.help, "placeholder": "Guess"}
        if setting.kind is int:
            arguments |= {"limits": (0, setting.high), "is_integer": True, "step": 1}
            render_number_input(setting.label, value, on_change, **arguments)
        else:
            values = {setting.format_value(option): option for option in options or setting.choices}
            selected = None if value is None else setting.format_value(value)
            render_choice(setting.label, values, selected, on_change, **arguments)

    if len(file.sheets) > 1:
        render_option("sheet", file.sheets, header_row=None, keep_rows=(), skip_rows=())
    if "header_row" in option_names:
        names = ["header_row"] if prefix else ["header_row", "decimal"]  # a test file follows the training file's mark
        for column, name in zip(st.columns(len(names), wrap=False), names, strict=True):
            with column:
                render_option(name)
    if text_options := [name for name in ("encoding", "separator") if name in option_names]:
        is_default = table and table.encoding in ("utf-8", None) and getattr(experiment, f"{prefix}encoding") is None
        with st.expander(" and ".join(text_options).capitalize(), expanded=not is_default):
            for name in text_options:
                render_option(name)


def render_upload_recovery() -> None:
    """Render the settings that may make a rejected file usable."""
    run, rejection = get_run(), get_session().rejected_change
    if rejection is None or (rejected := rejection.experiment).data != UPLOAD or rejected.file is None:
        return
    if (reader_inputs := _get_reader_inputs(rejected)) == _get_reader_inputs(run.experiment):
        return
    is_test_file = _get_reader_inputs(rejected, TEST_PREFIX) == _get_reader_inputs(run.experiment, TEST_PREFIX)
    file = _summarize_rejected_file(run, reader_inputs, is_test_file, rejected)
    if file.file_format is None and not file.sheets:  # no setting applies to an unsupported format
        return
    file_name = getattr(rejected, f"{file.prefix}file").name
    with st.container(border=True):
        st.markdown(f"Read like this, **{escape_markdown(file_name)}** cannot be used. Was it misread?")
        if lines := file.unreadable_lines:
            changes = build_row_changes(rejected, file.prefix, skip=lines)
            st.button(f"Skip {format_row_numbers(lines)}", on_click=apply_reader_changes, args=(rejected, changes))
        render_file_options(rejected, file, "refused")
        if file.table and not file.prefix:
            _render_recipe_options(rejected, file.table)
        st.button("Dismiss", on_click=update_settings)


def _render_recipe_options(rejected: Experiment, table: Table) -> None:
    def retry_with(**changes: Any) -> None:
        load_experiment(replace(rejected, **changes))

    render_choice(
        "Column to predict", table.frame.columns, rejected.target, lambda name: retry_with(target=name),
        key="refused_target", placeholder="Best guess",
    )  # fmt: skip
    render_switch(
        "Fill its missing values", rejected.fill_missing, lambda on: retry_with(fill_missing=on), key="refused_fill"
    )
    render_switch(
        "Each row is one case", rejected.counts == "",
        lambda on: apply_reader_changes(rejected, {"counts": "" if on else None}),
        key="refused_counts", help="Whatever looks like a column of counts is not one.",
    )  # fmt: skip


def _get_reader_inputs(experiment: Experiment, *excluded_prefixes: str) -> tuple[object, ...]:
    """Return the files and their reader settings, except those whose names start with an excluded prefix."""
    names = ("data", "file", "test_file", *READER_SETTINGS)
    return tuple(getattr(experiment, name) for name in names if not name.startswith(excluded_prefixes))


@cached(None)
def _summarize_rejected_file(
    run: Run, reader_inputs: tuple[object, ...], is_test_file: bool, _rejected: Experiment
) -> FileSummary:
    """Read as much of the rejected file as possible. `reader_inputs` stands for `_rejected` in the cache key."""
    prefix = ""
    try:
        table = load_upload(_rejected)
        if _rejected.test_file and is_test_file:
            prefix = TEST_PREFIX
            table = load_upload(_rejected, table)
    except DataError as error:
        content, sheet = getattr(_rejected, f"{prefix}file").content, getattr(_rejected, f"{prefix}sheet")
        lines = error.lines if isinstance(error, UnreadableRowsError) else ()
        return FileSummary(prefix, None, *inspect_file(content, sheet), lines)
    return FileSummary.from_table(replace(table, frame=table.frame[:0].copy()), prefix)
