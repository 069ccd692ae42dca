"""The "File as written" tab: an excerpt of each file, with a checkbox that keeps or skips each row."""

from functools import partial

import streamlit as st

from logreg.datasets import Table
from logreg.experiment import Run
from logreg.experiment.loading import READER_SETTINGS, TEST_PREFIX
from logreg.formatting import truncate_text
from logreg.ui.data.reader_overrides import apply_reader_changes, build_row_changes, get_defaults
from logreg.ui.session import get_session
from logreg.ui.widgets.fields import render_switch

MAX_COLUMNS, MAX_CELL_LENGTH = 12, 18


def render_raw_rows(run: Run) -> None:
    experiment, (table, test) = run.experiment, run.tables
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Ticked rows are data. Tick a row to keep it, or untick one to skip it.", width="stretch")
        if defaults := get_defaults(experiment.get_non_default_settings().keys() & READER_SETTINGS):
            st.button("Back to the best guesses", on_click=apply_reader_changes, args=(experiment, defaults))
    _render_excerpt(run, table, "")
    if test:
        st.markdown("**Test file**")
        _render_excerpt(run, test, TEST_PREFIX)


def _render_excerpt(run: Run, table: Table, prefix: str) -> None:
    target = run.dataset.target

    def on_toggle(line: int, is_data: bool) -> None:
        experiment = get_session().pending_experiment  # it includes the rows that were toggled since rendering
        changes = build_row_changes(experiment, prefix, **{"keep" if is_data else "skip": [line]})
        apply_reader_changes(experiment, changes | {"target": target})

    skipped_lines, previous_line = table.skipped_rows, 0
    with st.container(key=f"{prefix}file_rows", gap=None):
        for line, text in _format_aligned_rows(table.excerpt).items():
            if line > previous_line + 3:
                st.caption("⋮")
            previous_line, is_header = line, line == table.header_row
            render_switch(
                text, not is_header and line not in skipped_lines, partial(on_toggle, line), kind="checkbox",
                key=f"{prefix}line {line}", disabled=is_header,
            )  # fmt: skip


def _format_aligned_rows(excerpt: dict[int, tuple[str, ...]]) -> dict[int, str]:
    """Format each row as text: its line number, then its cells, padded to their column's width.

    An ellipsis replaces the cells after the first `MAX_COLUMNS`.
    """
    rows = [
        [str(line), *(truncate_text(" ".join(cell.split()), MAX_CELL_LENGTH) for cell in cells[:MAX_COLUMNS])]
        for line, cells in excerpt.items()
    ]
    if any(len(cells) > MAX_COLUMNS for cells in excerpt.values()):
        rows = [[*row, "…"] for row in rows]
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    padded_rows = ("".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
    return dict(zip(excerpt, padded_rows, strict=True))
