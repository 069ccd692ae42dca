"""The term editor: toggles for columns and interactions, and each categorical column's baseline."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import streamlit as st

from logreg.analysis.effects import list_groups
from logreg.charts.sampling import select_model_axes
from logreg.experiment import Run
from logreg.experiment.fitting import create_estimator
from logreg.experiment.term_selection import Pair, is_category, is_valid_interaction
from logreg.formatting import format_count, truncate_text
from logreg.ui.session import update_settings
from logreg.ui.widgets.fields import render_choice, render_multiple_choice
from logreg.ui.widgets.markdown import escape_markdown

MAX_INLINE_TERMS = 12  # more terms go in a popover
MAX_INTERACTION_COLUMNS = 60  # the number of pairs is quadratic in this
MAX_CATEGORY_SUGGESTIONS = 3


def render_term_switches(run: Run) -> None:
    """Render toggles for the columns, and for the squares and the product of the plotted columns."""
    axes = list(select_model_axes(run)) if run.experiment.degree == 1 else []
    squares = [(name, name) for name in axes]
    _render_term_pills(run, [*squares, (axes[0], axes[1])] if len(axes) == 2 else squares)


def render_term_editor(run: Run) -> None:
    """Render a popover that adds an interaction or changes a baseline, with the term toggles beside or inside it."""
    is_inline = run.dataset.X_train.shape[1] <= MAX_INLINE_TERMS
    if is_inline:
        _render_term_pills(run, [], is_foldable=False)
    else:
        term_count = len(run.report_run.fit_result.model.feature_names_)
        st.caption(f"The model has {format_count(term_count, 'term')}. Switch columns on and off under Terms.")
    with st.popover("Terms", key="term_menu"):
        _render_action_menu("Add a product or square", _build_interaction_options(run))
        _render_action_menu("Change a baseline", _build_baseline_options(run))
        _render_category_suggestions(run)
        if not is_inline:
            _render_term_pills(run, [], is_foldable=False)


def _format_term(term: Sequence[str]) -> str:
    if len(term) == 2 and term[0] == term[1]:
        return f"{truncate_text(term[0], 30)}²"
    return " × ".join(term)


def _render_term_pills(run: Run, suggested_pairs: list[Pair], is_foldable: bool = True) -> None:
    X, model = run.dataset.X_train, create_estimator(run)
    interactions = [tuple(pair) for pair in model.interactions or ()]
    active_pairs = {frozenset(pair): pair for pair in interactions}  # a × b is b × a
    terms = [(name,) for name in X] + list(
        ({frozenset(pair): pair for pair in suggested_pairs} | active_pairs).values()
    )
    terms_by_label = {_format_term(term): term for term in terms}
    active_labels = [
        label
        for label, term in terms_by_label.items()
        if term in interactions or _is_active_column(term, model.dropped or ())
    ]

    def select_terms(selected_terms: list[Sequence[str]]) -> None:
        dropped = [name for name in X if (name,) not in selected_terms]
        pairs = [(term[0], term[1]) for term in selected_terms if len(term) == 2]
        pairs = [pair for pair in pairs if is_valid_interaction(pair, X, dropped)]
        if pairs or len(dropped) < X.shape[1]:
            update_settings(dropped=dropped, interactions=pairs)
        else:
            st.toast("A model needs at least one term.")

    render_pills = partial(
        render_multiple_choice, "Terms", terms_by_label, active_labels, select_terms,
        kind="pills", key="term_switches", hide_label=True,
    )  # fmt: skip
    if not is_foldable or len(terms) <= MAX_INLINE_TERMS:
        render_pills()
    elif (menu := st.popover("Terms", icon=":material/toggle_on:", key="folded terms", on_change="rerun")).open:
        with menu:
            render_pills()


def _is_active_column(term: Sequence[str], dropped: Sequence[str]) -> bool:
    return len(term) == 1 and term[0] not in dropped


def _render_category_suggestions(run: Run) -> None:
    """Suggest reading integer columns with few distinct values, such as ranks, as categories."""
    X, experiment = run.dataset.X_train, run.experiment
    coded_columns = [
        name
        for name in X.columns[:MAX_INTERACTION_COLUMNS]
        if not is_category(X, name)
        and len(values := list_groups(X[name])) > 2
        and all(value % 1 == 0 for value in values)
    ]
    for name in coded_columns[:MAX_CATEGORY_SUGGESTIONS]:
        settings = {
            "as_text": [*experiment.as_text, name],
            "as_number": [other for other in experiment.as_number if other != name],
        }
        st.button(
            f"Read {escape_markdown(truncate_text(name, 24))} as categories", key=f"categories {name}", type="tertiary",
            icon=":material/category:", help="Each of its values then has odds of its own. The Data page undoes it.",
            on_click=update_settings, kwargs=settings,
        )  # fmt: skip


def _build_interaction_options(run: Run) -> dict[str, dict[str, Any]]:
    X, model = run.dataset.X_train, create_estimator(run)
    existing_pairs = {frozenset(pair) for pair in model.interactions or ()}
    options = {}
    for first, second in combinations_with_replacement(X.columns[:MAX_INTERACTION_COLUMNS], 2):
        pair = first, second
        is_polynomial_term = model.degree > 1 and not any(is_category(X, name) for name in pair)
        if (
            is_valid_interaction(pair, X, model.dropped or ())
            and frozenset(pair) not in existing_pairs
            and not is_polynomial_term
        ):
            options[_format_term(pair)] = {"interactions": [*(model.interactions or ()), pair]}
    return options


def _build_baseline_options(run: Run) -> dict[str, dict[str, Any]]:
    baselines = dict(run.experiment.baselines)
    return {
        f"{name} = {level}": {"baselines": list((baselines | {name: level}).items())}
        for name, levels in run.report_run.fit_result.model.encoder_.levels.items()
        for level in levels[1:]
    }


def _render_action_menu(title: str, options: dict[str, dict[str, Any]]) -> None:
    """Render a select that applies the settings of the selected option, and then clears itself."""
    if options:
        render_choice(
            title, options, None, lambda settings: update_settings(**settings), placeholder=title, hide_label=True
        )
