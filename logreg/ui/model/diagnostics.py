"""The Model page's Diagnostics tab: four checks, each with a verdict and a picture."""

from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from logreg.charts import diagnostic_scenes
from logreg.charts.diagnostic_scenes import LINEARITY_PANES_PER_ROW, DiagnosticSection
from logreg.charts.influence_scene import find_observation
from logreg.experiment import Run
from logreg.experiment.diagnostic_results import get_fitted_rows, get_influence, get_linearity
from logreg.experiment.reducer import EventHandler, InputState
from logreg.formatting import truncate_text
from logreg.reporting.diagnostic_verdicts import (
    CHECKS,
    DiagnosticVerdict,
    format_observation_names,
    list_curved_columns,
    suggest_powers,
)
from logreg.ui.session import get_session, update_input, update_settings
from logreg.ui.widgets.fields import render_choice, use_view_state
from logreg.ui.widgets.markdown import escape_markdown
from logreg.ui.widgets.player import render_scene

STATUS_ICONS = {
    "ok": ":green[:material/check_circle:]",
    "warning": ":orange[:material/warning:]",
    "unavailable": ":gray[:material/info:]",
}
MAX_LISTED_ROWS = 10
MENU_WIDTH = 240


def render_diagnostics(run: Run) -> None:
    """Render the checks of `run`, which is a `report_run`."""
    if not run.dataset.is_binary:
        st.info("These checks are for two classes. On the Data page, set one class against the rest.")
        return
    missing = diagnostic_scenes.build_missing_section(run)
    if not missing:  # only the first check fits on the screen
        with st.container(horizontal=True, key="diagnostic_summary"):
            for title, describe in CHECKS.items():
                st.markdown(_format_title(title, describe(run)), width="content")
    with st.container(border=True):
        _render_section(diagnostic_scenes.build_calibration_section(run))
    if missing:
        with st.container(border=True):
            _render_section(missing)
        return
    with st.container(border=True):
        _render_linearity(run)
    with st.container(border=True):
        _render_influence(run)
    with st.container(border=True):
        _render_section(diagnostic_scenes.build_collinearity_section(run))


def _format_title(title: str, verdict: DiagnosticVerdict) -> str:
    return f"{STATUS_ICONS[verdict.status]}&nbsp;{title}"


def _render_section(section: DiagnosticSection, **handlers: EventHandler) -> None:
    verdict = section.verdict
    st.markdown(f"{_format_title(f'**{section.title}.**', verdict)} {escape_markdown(verdict.sentence)}")
    if section.scene:
        render_scene(f"diagnostic_{section.title.lower()}", section.scene, **handlers)
        st.caption(escape_markdown(section.caption))


def _render_linearity(run: Run) -> None:
    """Plot the columns with the smallest p-values, and one that the user chooses, with a button for each square."""
    tests = get_linearity(run)
    columns = tests["column"].tolist()
    names = columns[:LINEARITY_PANES_PER_ROW]
    selected, select_column = use_view_state("linearity column", "")
    if selected in columns[LINEARITY_PANES_PER_ROW:]:
        names[-1] = selected
    _render_section(diagnostic_scenes.build_linearity_section(run, names))
    if not names:
        return
    squarable = tests.loc[tests["power"] == 2, "column"].tolist()
    curved = [name for name in list_curved_columns(run) if name in names and suggest_powers(run, name).powers == [2]]
    with st.container(horizontal=True, vertical_alignment="center"):
        for name in filter(squarable.__contains__, names):
            st.button(
                f"Add {escape_markdown(truncate_text(name, 24))}²", key=f"square {name}", icon=":material/add:",
                type="primary" if name in curved else "secondary", on_click=_add_square, args=(name,),
            )  # fmt: skip
        if options := [name for name in columns if name not in names]:
            label = "Show another number"
            render_choice(label, options, None, select_column, placeholder=label, hide_label=True, width=MENU_WIDTH)


def _add_square(name: str) -> None:
    interactions = get_session().pending_experiment.interactions
    update_settings(interactions=list(dict.fromkeys([*interactions, (name, name)])))


def _render_influence(run: Run) -> None:
    """Render the influence plot, and a menu that selects the most influential rows without a pointer."""
    title, selected_row = get_session().input.selected_row or (None, None)
    selected_row = selected_row if title == run.experiment.title else None
    select_row = partial(_select_row, run.experiment.title)
    _render_section(diagnostic_scenes.build_influence_section(run, selected_row), select=select_row)
    if (check := get_influence(run)) is None:
        return
    fit, selected = get_fitted_rows(run), find_observation(run, selected_row)
    indices = check.table["cooks_distance"].dropna().nlargest(MAX_LISTED_ROWS).index.to_numpy()
    indices = indices if selected in indices else np.append(indices, selected)
    labels = [f"Without {name}" for name in format_observation_names(fit, indices)]
    rows_by_label = dict(zip(labels, fit.features.index[indices].tolist(), strict=True))
    with st.container(horizontal=True, vertical_alignment="center"):
        render_choice(
            "Row to leave out", rows_by_label, labels[indices.tolist().index(selected)],
            partial(update_input, select_row), hide_label=True, width=MENU_WIDTH,
        )  # fmt: skip
        st.caption("Or click any point. Pointing at one shows its row.")


def _select_row(title: str, state: InputState, row: object) -> InputState:
    return replace(state, selected_row=(title, row) if isinstance(row, int) else None)
