"""The Model page's table and its picture, the equation, R's printout and the likelihood-ratio tests."""

import streamlit as st

from logreg.charts.effect_scenes import build_effects_scene
from logreg.config.data_settings import UPLOAD
from logreg.experiment import Run
from logreg.reporting.effect_table import EffectTable, format_effect_table, get_effect_table
from logreg.reporting.equation import count_required_digits, format_equations, format_equations_html
from logreg.reporting.model_report import (
    get_coefficient_table,
    get_odds_effects,
    get_term_tests,
    get_term_verdicts,
    has_term_tests,
)
from logreg.reporting.odds import describe_strongest_effect
from logreg.reporting.r_call import build_r_call
from logreg.reporting.summary_tables import (
    format_aligned_table,
    format_coefficients,
    format_statistics,
    format_term_test_cells,
    list_fit_statistics,
)
from logreg.reporting.table_notes import explain_deviance, list_table_notes
from logreg.ui.widgets.fields import render_switch, render_view_choice, use_view_state
from logreg.ui.widgets.markdown import escape_markdown
from logreg.ui.widgets.player import render_scene

MAX_VISIBLE_EFFECTS = 20  # more are shown on request
MAX_VISIBLE_OUTCOMES = 2  # of more, one is selected
MAX_VISIBLE_WEIGHTS = 32  # a longer equation is in an expander
MAX_VISIBLE_LINES = 24  # a longer text table scrolls


def render_coefficients(run: Run) -> None:
    """Render the strongest effect, the table beside its picture and the equation, with the details in expanders."""
    model, effects = run.fit_result.model, get_odds_effects(run)
    heading, sentence = describe_strongest_effect(model, effects)
    if sentence:
        st.markdown(f"**{heading}.** {escape_markdown(sentence)}")
    table = _select_rows(get_effect_table(run))
    with st.container(key="effects"), st.container(horizontal=True, key="effects_row"):
        st.html(format_effect_table(table))
        render_scene("effects_picture", build_effects_scene(table))
    render_equation(run)
    if statistics := list_fit_statistics(model, run.dataset.y_train):
        st.markdown(" · ".join(f":small[{name} **{value}**]" for name, value in statistics.items()))
    st.caption(" ".join(map(escape_markdown, list_table_notes(run, table))))
    if sentences := effects.loc[effects["outcome"].isin(table.outcomes), "sentence"].tolist():
        with st.expander("Every effect in words"):
            st.markdown("\n".join(f"- {escape_markdown(sentence)}" for sentence in sentences))
    with st.expander("R's printout and call"):
        _render_printout(run)
        _render_r_call(run)


def _select_rows(table: EffectTable) -> EffectTable:
    """Render the controls that a large `table` needs, and return the rows that they select."""
    outcomes = table.outcomes
    is_long = table.max_effect_count > MAX_VISIBLE_EFFECTS
    if len(outcomes) > MAX_VISIBLE_OUTCOMES or is_long:
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            if len(outcomes) > MAX_VISIBLE_OUTCOMES:
                options = {f"Odds of {outcome}": outcome for outcome in outcomes}
                default = f"Odds of {table.rows['outcome'].iloc[table.rows['strength'].argmax()]}"
                selected = render_view_choice("Odds of", list(options), default, hide_label=True, width=340)
                table = table.select_outcome(options[selected])
            if is_long:
                is_shortened, set_shortened = use_view_state("strongest", True)
                label = f"Only the {MAX_VISIBLE_EFFECTS} strongest of {table.max_effect_count:,}"
                render_switch(label, is_shortened, set_shortened, key="strongest")
                table = table.select_strongest(MAX_VISIBLE_EFFECTS) if is_shortened else table
    return table.with_headings() if len(table.outcomes) > 1 else table


def render_equation(run: Run) -> None:
    model = run.fit_result.model
    weight_count = len(model.feature_names_) * (len(model.order_) - 1 if model.family_ == "softmax" else 1)
    with st.expander("The equation") if weight_count > MAX_VISIBLE_WEIGHTS else st.container():
        st.html(format_equations_html(model, run.dataset.X_train, run.dataset.target))


def _render_printout(run: Run) -> None:
    model, table = run.fit_result.model, get_coefficient_table(run)
    formulas = format_equations(model, run.dataset.X_train, run.dataset.target)
    st.code("\n".join(f"{formula.left} = {formula.right}" for formula in formulas), language=None, wrap_lines=True)
    digits = count_required_digits(model, run.dataset.X_train)
    statistics = format_statistics(model, run.dataset.y_train)
    coefficients, container = format_coefficients(table, digits), st.container(key="printout")
    with container.container(key="wide_table"):
        if statistics and coefficients.count("\n") > MAX_VISIBLE_LINES - 6:  # one block would scroll
            _render_text_block(coefficients)
            _render_text_block(statistics)
        else:
            _render_text_block(f"{coefficients}\n\n{statistics}".rstrip())
    with container.container(key="narrow_table"):
        _render_text_block(format_coefficients(table, digits, narrow=True))
        if statistics:
            st.code(statistics.strip().replace("   ", "\n"), language=None, wrap_lines=True)
    profile_note = " Lower to Upper is the estimate's profile interval, with Pr(>Chi)." if "lr_p" in table else ""
    st.caption(f"Here every odds ratio is per unit.{profile_note} {explain_deviance(run) if statistics else ''}")


def _format_verdict(name: str, verdict: str) -> str:
    return f"- **{escape_markdown(name)}** {escape_markdown(verdict)}"


def _render_r_call(run: Run) -> None:
    source = "your file" if run.experiment.data == UPLOAD else "Predictions CSV, from Share and save,"
    st.caption(f"The same model in R. First read {source} with `rows <- read.csv(file.choose(), check.names = FALSE)`.")
    st.code(build_r_call(run), language="r", wrap_lines=True)


def render_term_tests(run: Run) -> None:
    if not has_term_tests(run):
        st.info("A likelihood-ratio test needs a fit at its optimum, with no penalty or class weights.")
        return
    left_column, right_column = st.columns(2, gap="medium")
    with left_column:
        _render_text_block(format_aligned_table(format_term_test_cells(get_term_tests(run))))
        st.caption(
            "Each line refits the model without one whole column or product, as R's drop1 does. LRT is how much the "
            "deviance then rises. A column that is part of a product is tested only through that product."
        )
    right_column.markdown("\n".join(_format_verdict(name, verdict) for name, verdict in get_term_verdicts(run).items()))


def _render_text_block(text: str) -> None:
    st.code(text, language=None, height=480 if text.count("\n") > MAX_VISIBLE_LINES else "content")
