"""Controls for the target column, the mapping from its values to classes, and the format of grouped data."""

import math
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import streamlit as st

from logreg.config.experiment import DATA_DEPENDENT_DEFAULTS, SETTINGS
from logreg.config.setting import Stage
from logreg.datasets.categoricals import count_labels
from logreg.datasets.detection.column_kinds import Kind, build_column
from logreg.datasets.detection.grouped_data import can_hold_counts
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.fingerprint import compute_fingerprint
from logreg.formatting import format_label, format_list, quote_text
from logreg.limits import MAX_CLASSES
from logreg.ui.session import get_run, update_settings
from logreg.ui.widgets.fields import render_choice, render_multiple_choice, render_switch, use_view_state
from logreg.ui.widgets.markdown import escape_markdown
from logreg.ui.widgets.setting_controls import render_control, render_setting_choice

MULTICLASS, ONE_VS_REST, CUTOFF = "Each value its own", "One against the rest", "Two, by a cut-off"
MAX_OPTIONS = 200

CLASS_MAPPING_DEFAULTS: dict[str, Any] = {"positive": None, "cutoff": None, "order": None}
# Every setting that refers to a value of the target. Painted points do so by class index.
TARGET_VALUE_DEFAULTS = CLASS_MAPPING_DEFAULTS | {"leave_out": None, "added": (), "removed": ()}


@dataclass(frozen=True)
class TargetSummary:
    is_numeric: bool
    labels: tuple[str, ...]  # at most MAX_OPTIONS
    included_labels: tuple[str, ...]  # not in `leave_out`
    cutoff_step: float


def render_target_form(run: Run) -> None:
    if run.experiment.added or run.experiment.removed:
        st.caption(
            f"The target is {escape_markdown(run.dataset.target)}. To change its classes, first clear the painting."
        )
        st.button("Clear the painting", on_click=update_settings, kwargs={"added": (), "removed": ()})
        return
    recipe, summary = run.dataset.recipe, _summarize_target(run)
    with st.container(horizontal=True, key="target_row"):
        render_setting_choice("target", run.tables[0].frame.columns, recipe.target, on_change=_set_target)
        if run.dataset.is_grouped:
            render_count_format_select(run)
        if recipe.trials or recipe.failures:  # the successes are the positive class
            return
        if len(summary.included_labels) > 2 or recipe.cutoff is not None:
            _render_class_mapping_select(run, summary)
        if recipe.cutoff is not None:
            render_control("cutoff", recipe.cutoff, step=summary.cutoff_step)
        elif recipe.positive is not None:
            render_setting_choice("positive", [*summary.included_labels, recipe.positive], recipe.positive)
        if len(summary.labels) > 2:
            excluded, setting = recipe.leave_out or (), SETTINGS["leave_out"]
            render_multiple_choice(
                setting.label, [*summary.labels, *excluded], excluded, _set_excluded_labels,
                key="leave_out", help=setting.help, placeholder="Nothing",
            )  # fmt: skip
    if not run.dataset.is_binary:
        _render_class_order(run, summary)


@cached(Stage.ROWS)
def _summarize_target(run: Run) -> TargetSummary:
    recipe, table, name = run.dataset.recipe, run.tables[0], run.dataset.target
    column = build_column(table.frame[name], table.decimal, name in recipe.as_text, name in recipe.as_number)
    labels, excluded = tuple(count_labels(column.to_categorical())), set(recipe.leave_out or ())
    included = tuple(label for label in labels if label not in excluded)
    step = compute_cutoff_step(column.numbers[column.is_present]) if column.is_numeric else 1.0
    return TargetSummary(column.is_numeric, _truncate_labels(labels), _truncate_labels(included), step)


def _truncate_labels(labels: tuple[str, ...]) -> tuple[str, ...]:
    """Keep at most MAX_OPTIONS labels, from both ends, where missing codes such as 999 are."""
    half = MAX_OPTIONS // 2
    return labels if len(labels) <= MAX_OPTIONS else labels[:half] + labels[-half:]


def compute_cutoff_step(numbers: np.ndarray) -> float:
    """Return a power of ten that spans the interquartile range in ten steps or more, and at least 1 for integers."""
    low, high = np.quantile(numbers / 2, [0.25, 0.75])  # halved, so that no difference overflows
    spread = 2 * float(high - low or np.ptp(numbers / 2)) or 1
    step = 10.0 ** (math.floor(math.log10(min(spread, 1e300))) - 1)
    return step if (numbers % 1).any() else max(step, 1.0)


def render_count_format_select(run: Run, **widget_options: Any) -> None:
    """Render the choice between one case per row and the three formats of grouped data."""
    recipe, count_columns = run.dataset.recipe, _list_count_columns(run)
    ungrouped: dict[str, Any] = {"counts": "", "trials": None, "failures": None}
    changes_by_label = {"One case": ungrouped}
    templates = {"counts": "As many cases as {}"}
    if recipe.target in count_columns or recipe.trials or recipe.failures:
        templates |= {"trials": "Successes out of {}", "failures": "Successes, and failures in {}"}
    for field, template in templates.items():
        names = [*(name for name in count_columns if name != recipe.target), *filter(None, [getattr(recipe, field)])]
        changes_by_label |= {template.format(quote_text(name)): ungrouped | {field: name} for name in names}
    current = {field: getattr(recipe, field) for field in ungrouped}
    selected = next((label for label, changes in changes_by_label.items() if changes == current), None)

    def on_change(changes: dict[str, Any]) -> None:
        update_settings(target=recipe.target, **TARGET_VALUE_DEFAULTS | DATA_DEPENDENT_DEFAULTS | changes)

    if len(changes_by_label) > 1:
        help_text = (
            "In a table of counts, a row stands for many cases. For successes, first make their column the target."
        )
        render_choice(
            "Each row is", changes_by_label, selected, on_change, key="each_row", help=help_text, **widget_options
        )


@cached(Stage.TABLE)
def _list_count_columns(run: Run) -> tuple[str, ...]:
    frame = run.tables[0].frame
    names = (name for name in frame.select_dtypes("number") if can_hold_counts(build_column(frame[name], ".")))
    return tuple(islice(names, MAX_OPTIONS))


def _set_target(name: str) -> None:
    """Change the target. One with over MAX_CLASSES labels starts as its mode against the rest."""
    run, changes = get_run(), TARGET_VALUE_DEFAULTS | DATA_DEPENDENT_DEFAULTS | {"features": None}
    report = next((report for report in run.dataset.columns if report.name == name), None)
    if report is None:  # a stale option, of the previous table
        return
    experiment = run.experiment
    is_count_column = name in (experiment.counts, experiment.trials, experiment.failures)
    if is_count_column or (report.kind is not Kind.NUMBER and not experiment.counts):
        changes |= {"counts": None if experiment.counts else experiment.counts, "trials": None, "failures": None}
    if report.kind is Kind.CATEGORY and report.distinct > MAX_CLASSES:
        changes["positive"] = format_label(run.tables[0].frame[name].mode().iloc[0])
    update_settings(target=name, **changes)


def _set_excluded_labels(labels: list[str]) -> None:
    positive = get_run().experiment.positive
    update_settings(leave_out=labels, positive=None if positive in labels else positive)


def _render_class_mapping_select(run: Run, summary: TargetSummary) -> None:
    recipe, labels = run.dataset.recipe, summary.included_labels
    changes_by_label: dict[str, dict[str, Any]] = {}
    if len(labels) <= MAX_CLASSES:  # without an explicit order, many distinct numbers would be binarised again
        changes_by_label[MULTICLASS] = {"order": summary.labels if summary.is_numeric else None}
    changes_by_label[ONE_VS_REST] = {"positive": labels[-1]}
    if summary.is_numeric:  # a cutoff of None selects the median
        middle_label = labels[(len(labels) - 1) // 2]
        changes_by_label[CUTOFF] = {"cutoff": float(middle_label) if len(labels) <= MAX_CLASSES else None}
    selected = CUTOFF if recipe.cutoff is not None else MULTICLASS if recipe.positive is None else ONE_VS_REST
    render_choice(
        "Grouping", changes_by_label, selected, lambda changes: update_settings(**CLASS_MAPPING_DEFAULTS | changes),
        key="grouping", help="How the target's values become classes.",
    )  # fmt: skip


def _render_class_order(run: Run, summary: TargetSummary) -> None:
    """Render the multiselect for the class order, which is applied once it contains every class."""
    order, setting, labels = run.dataset.recipe.order or (), SETTINGS["order"], summary.included_labels
    state_key = f"order {compute_fingerprint(run.dataset.target, order, labels)}"
    applied_order = [label for label in order if label in labels]
    selected, set_selected = use_view_state(state_key, applied_order)

    def on_change(new_order: list[str]) -> None:
        is_complete, is_cleared = len(new_order) == len(labels), not new_order and not summary.is_numeric
        set_selected(applied_order if is_complete or is_cleared else new_order)  # only an incomplete order is a draft
        if is_complete:
            update_settings(order=list(dict.fromkeys([*new_order, *summary.labels])), family="ordinal")
        elif is_cleared:
            update_settings(order=None)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        render_multiple_choice(
            setting.label, labels, selected, on_change, key="order", help=setting.help,
            placeholder="If any: lowest first",
        )  # fmt: skip
        if run.dataset.ordered:
            render_switch(
                "Ordinal model", run.experiment.family == "ordinal",
                lambda on: update_settings(family="ordinal" if on else "auto"),
                key="ordinal", help="One set of weights and a cut point between neighbouring classes.",
            )  # fmt: skip
    if (selected or order) and (unselected := [label for label in labels if label not in selected]):
        st.caption(f"The new order takes effect once you add {escape_markdown(format_list(unselected))}.")
