"""The name of the displayed fit, the controls that select it, and the separation warning."""

import streamlit as st

from logreg.experiment import Run
from logreg.experiment.fit_result import LIGHT_PENALTY, FitResult, supports_firth
from logreg.ui.session import update_settings
from logreg.ui.widgets.markdown import escape_markdown
from logreg.ui.widgets.setting_controls import render_control
lazy from logreg.reporting.summary_tables import has_standard_errors
lazy from logreg.reporting.table_notes import describe_separation


def render_model_name(fit_result: FitResult, suffix: str = "") -> None:
    icon = "" if fit_result.is_converged else ":orange[:material/warning:] "
    title = f"**{fit_result.name}** on {fit_result.rows_description}{suffix}"
    st.markdown(f":small[{icon}{title}. {escape_markdown(fit_result.note)}]", width="stretch")


def render_fit_menu(run: Run) -> None:
    """Render a popover with the controls that select the fit, its rows, its estimation method and its intervals."""
    fit_result = run.report_run.fit_result
    with st.popover("Fit", key="fit_menu"):
        render_control("fit", buttons=True)
        if run.experiment.fit == "exact":
            if run.dataset.is_split:
                render_control("fitted_on", buttons=True)
            has_methods = supports_firth(fit_result.model) or fit_result.kind == "penalised"
            if has_methods or run.experiment.estimation != "auto":
                render_control("estimation")
        if fit_result.model.firth:
            render_control("intervals", "profile", buttons=True, disabled=True)
        elif has_standard_errors(fit_result.model):
            render_control("intervals", buttons=True)


def render_separation_notice(fit_result: FitResult) -> None:
    """Warn that separation withholds some statistics, with buttons that apply a remedy."""
    if not (message := describe_separation(fit_result)):
        return
    message_column, button_column = st.columns([7, 2], vertical_alignment="center")
    message_column.warning(escape_markdown(message))
    with button_column:
        if supports_firth(fit_result.model):
            st.button("Use Firth's fit", on_click=update_settings, kwargs={"fit": "exact", "estimation": "auto"})
        st.button("Add a small penalty", on_click=update_settings, kwargs={"l2": LIGHT_PENALTY})
