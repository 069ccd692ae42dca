"""The Model page's tabs, which lessons and the Compare page also use."""

import streamlit as st

from logreg.experiment import Run
from logreg.paths import FRONTEND_DIRECTORY, PACKAGE_DIRECTORY
from logreg.reporting.model_comparison import compare_models
from logreg.ui.model.coefficients import render_coefficients, render_equation, render_term_tests
from logreg.ui.model.fit_options import render_model_name, render_separation_notice
from logreg.ui.model.predictions import render_s_curves, render_what_if
from logreg.ui.playground.pin_controls import render_pin_button, render_pin_menus
from logreg.ui.session import get_named_pins, get_session
from logreg.ui.widgets.components import render_download_button
from logreg.ui.widgets.markdown import escape_markdown
lazy from logreg.export.report import build_report_html
lazy from logreg.ui.model.diagnostics import render_diagnostics

ROW_HEIGHT = 28
MAX_VISIBLE_ROWS = 30  # a longer table scrolls


def render_model(run: Run) -> None:
    """Render the fit's name and the tab that the `model_tab` setting selects."""
    st.html(PACKAGE_DIRECTORY / "ui" / "model" / "model.css")
    st.html(FRONTEND_DIRECTORY / "model_summary.css")
    with st.container(key="model_view"):
        _render_tab(run)


def _render_tab(run: Run) -> None:
    tab, report_run = run.experiment.model_tab, run.report_run
    if tab != "curves" or report_run.fit_result.note:  # the S-curves' scene includes the name
        render_model_name(report_run.fit_result)
    if tab == "pinned":
        _render_pinned_tab(run)
        return
    render_separation_notice(report_run.fit_result)
    if tab == "coefficients":
        render_coefficients(report_run)
    elif tab == "tests":
        render_term_tests(report_run)
    elif tab == "diagnostics":
        render_diagnostics(report_run)
    elif tab == "curves":
        render_s_curves(report_run)
    else:
        render_what_if(report_run)
        render_equation(report_run)


def render_report_button(run: Run) -> None:
    description = "One HTML file to print or hand in: the data, the table, the pictures, the checks and the tests."
    render_download_button("Report", "logreg-report.html", lambda: build_report_html(run), description)


def _render_pinned_tab(run: Run) -> None:
    if not get_session().pins:
        st.caption("Pin this model, then switch terms on or off to see the two side by side.")
    render_model_comparison(run)
    with st.container(horizontal=True):
        render_pin_menus()


def render_pin_row(run: Run, hint: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        render_pin_button(run)
        render_pin_menus()
        if not get_session().pins:
            st.caption(hint)


def render_model_comparison(run: Run) -> None:
    comparison = compare_models(run, get_named_pins())
    for sentence in [*comparison.sign_changes, *comparison.tests]:
        st.markdown(escape_markdown(sentence))
    if len(comparison.table) > MAX_VISIBLE_ROWS:
        st.dataframe(comparison.table, width="content", height=MAX_VISIBLE_ROWS * ROW_HEIGHT, row_height=ROW_HEIGHT)
    else:  # `st.table` wraps text that `st.dataframe` would truncate
        st.table(
            comparison.table.map(escape_markdown).rename(index=escape_markdown, columns=escape_markdown),
            width="content",
        )
    caption = "Estimates are log odds per unit, with their standard errors in brackets."
    if "AIC" in comparison.table.index:
        caption += " A lower AIC or BIC is better."
    if "Test cost" in comparison.table.index:
        caption += " Test figures are of each model fitted to its training rows alone."
    st.caption(caption)
