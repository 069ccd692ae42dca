"""The Model page's prediction tabs: the what-if calculator and the S-curves."""

import math
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from logreg.analysis.effects import (
    build_typical_row,
    describe_class,
    find_absent_combination,
    find_nearest_row,
    find_reversed_effects,
)
from logreg.charts.model_scenes import (
    MAX_CURVES,
    build_prediction_figure,
    build_s_curves_scene,
    describe_s_curves,
    get_split_column,
    list_model_features,
    list_split_columns,
    select_curve_features,
)
from logreg.config.experiment import SETTINGS
from logreg.config.setting import Stage
from logreg.experiment import Run
from logreg.fingerprint import compute_fingerprint
from logreg.formatting import format_label, format_list, format_number, format_probability, format_probability_range
from logreg.reporting.model_report import get_row_prediction, uses_profile_intervals
from logreg.ui.widgets.fields import render_choice, render_multiple_choice, render_number_input, use_view_state
from logreg.ui.widgets.markdown import escape_markdown
from logreg.ui.widgets.player import render_figure, render_scene
from logreg.ui.widgets.setting_controls import render_control, render_setting_choice

FEATURE_MENU_WIDTH = 320
MAX_FIELDS = 40
MAX_VISIBLE_FIELDS = 12  # a longer form scrolls


def render_what_if(run: Run) -> None:
    X, names = run.dataset.X_train, list_model_features(run)
    initial_row = _round_row(X, find_nearest_row(X, dict(build_typical_row(run.fit_result.model, X).iloc[0])))
    entered_values = _get_entered_values(run)
    row = initial_row | {
        name: value for name, value in entered_values.items() if name in initial_row and _is_valid_value(X[name], value)
    }
    input_column, output_column = st.columns([2, 3], gap="large")
    with input_column:
        _render_fields(X, names[:MAX_FIELDS], row, entered_values)
        hidden_count = len(names) - MAX_FIELDS
        hidden_note = f" The other {hidden_count:,} features keep that row's values." if hidden_count > 0 else ""
        st.caption(f"The fields start at a real row, the most typical one.{hidden_note}")
    with output_column:
        _render_extrapolation_warnings(X, row, initial_row, entered_values)
        _render_prediction(run, row)


def _round_row(X: pd.DataFrame, row: dict[str, Any]) -> dict[str, Any]:
    """Round each number to at most a thousandth of its column's standard deviation, staying within its range."""
    rounded_row = dict(row)
    for name, value in row.items():
        if not isinstance(value, str):
            rounded = round(float(value), max(3 - math.floor(math.log10(X[name].std())), 0))
            rounded_row[name] = rounded if X[name].min() <= rounded <= X[name].max() else float(value)
    return rounded_row


def _get_entered_values(run: Run) -> dict[str, Any]:
    """Return the values entered for the current table, by column. They persist through changes of the model."""
    table_key = compute_fingerprint(run.experiment.truncate_to_stage(Stage.TABLE))
    return st.session_state.setdefault("what if", {}).setdefault(table_key, {})


def _is_valid_value(column: pd.Series, value: Any) -> bool:
    """Return whether `value` suits `column`, whose type may have changed since the value was entered."""
    return value in column.cat.categories if column.dtype == "category" else isinstance(value, float)


def _render_fields(X: pd.DataFrame, names: list[str], row: dict[str, Any], entered_values: dict[str, Any]) -> None:
    def store_value(name: str, value: Any) -> None:
        entered_values[name] = value if isinstance(value, str) else float(value)

    is_long = len(names) > MAX_VISIBLE_FIELDS
    columns = st.container(height=420 if is_long else "content", border=is_long, key="what_if_fields").columns(2)
    for index, name in enumerate(names):
        values, on_change = X[name], partial(store_value, name)
        key = f"what if {compute_fingerprint(name)}"
        with columns[index % 2]:
            if values.dtype == "category":
                render_choice(name, values.cat.categories, row[name], on_change, key=key)
            else:
                step = 10.0 ** math.floor(math.log10(values.std() / 2))
                if (values % 1 == 0).all():  # an integer column
                    step = max(step, 1.0)
                render_number_input(name, row[name], on_change, key=key, step=step)


def _render_extrapolation_warnings(
    X: pd.DataFrame, row: dict[str, Any], initial_row: dict[str, Any], entered_values: dict[str, Any]
) -> None:
    ranges = {name: (X[name].min(), X[name].max()) for name, value in row.items() if not isinstance(value, str)}
    out_of_range = [
        f"{escape_markdown(name)} ({format_number(low, 4)} to {format_number(high, 4)})"
        for name, (low, high) in ranges.items()
        if not low <= row[name] <= high
    ]
    if out_of_range:
        st.warning(f"Beyond what the rows cover, so trust it less: {', '.join(out_of_range)}.")

    def select_nearest_row() -> None:
        changed_names = [name for name in row if row[name] != initial_row[name]]
        entered_values.update(_round_row(X, find_nearest_row(X, row, priority_columns=changed_names)))

    if absent_names := find_absent_combination(X, row):
        levels = format_list([f"{name} = {format_label(row[name])}" for name in absent_names], max_items=8, quote=False)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(
                f"No row has {escape_markdown(levels)} together, so this answer may mean nothing.", width="stretch"
            )
            st.button("Go to the nearest real row", on_click=select_nearest_row)


def _render_prediction(run: Run, row: dict[str, Any]) -> None:
    model, target = run.fit_result.model, run.dataset.target
    prediction = get_row_prediction(run, row)
    reported_class = model.order_[1] if run.dataset.is_binary else prediction.predicted
    outcome = escape_markdown(describe_class(reported_class, target))
    with st.container(horizontal=True, gap="medium"):
        st.metric(
            f"Probability of {outcome}", format_probability(prediction.probabilities[reported_class]), width="content"
        )
        if prediction.interval:
            method = "profile" if uses_profile_intervals(run) else "Wald"
            st.metric(f"95% {method} interval", format_probability_range(*prediction.interval), width="content")
    predicted = f"**{escape_markdown(describe_class(prediction.predicted, target))}**"
    if model.family_ == "softmax":
        scores = [
            f"**{format_number(score)}** for {escape_markdown(format_label(name))}"
            for name, score in zip(model.order_, prediction.scores.values(), strict=True)
        ]
        st.markdown(f"The scores are {format_list(scores, len(scores), quote=False)}. The highest wins: {predicted}.")
    else:
        st.markdown(
            f"The score is **{format_number(prediction.scores['score'])}**, and the model predicts {predicted}."
        )
    render_figure("answer", build_prediction_figure(model, prediction, target), "The probability of the typed row", 300)


def render_s_curves(run: Run) -> None:
    names = list_model_features(run)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        _render_split_select(run)
        if len(names) > 1:
            render_control("other_features", buttons=True, hide_label=True)
        if run.fit_result.model.encoder_.numeric_columns:
            render_control("extend")
        if len(names) > MAX_CURVES:
            with st.popover("Features"):
                names = _render_feature_select(run, names)
    if not names:
        return
    if run.dataset.is_binary and (
        reversed_names := find_reversed_effects(run.fit_result.model, run.dataset.X_train, names)
    ):
        st.markdown(
            f"For {escape_markdown(format_list(reversed_names))}, the model and the hollow marks run opposite ways. "
            "The model holds the other features still, while in the rows they change along with it: "
            "that is confounding."
        )
    render_scene("s-curves", build_s_curves_scene(run, names))
    st.caption(describe_s_curves(run))


def _render_split_select(run: Run) -> None:
    labels: dict[str | None, str] = {None: SETTINGS["split_by"].format_value(None)}
    labels |= {name: f"A curve for each {name}" for name in list_split_columns(run)}
    columns = {label: name for name, label in labels.items()}
    if len(columns) > 1:
        selected = labels[get_split_column(run)]
        render_setting_choice("split_by", columns, selected, label="Split the curves", hide_label=True)


def _render_feature_select(run: Run, names: list[str]) -> list[str]:
    """Render the choice of at most `MAX_CURVES` of `names`, and return it."""
    selected, select = use_view_state("curve features", list(select_curve_features(run)), set(names).issuperset)
    render_multiple_choice(
        f"Up to {MAX_CURVES} of the {len(names):,} features", names, selected, select, key="curve_features",
        max_selections=MAX_CURVES, width=FEATURE_MENU_WIDTH,
    )  # fmt: skip
    return selected
