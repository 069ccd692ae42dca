"""The Compare page's tabs: a sweep of one setting, the grid of learning rates and epochs, and the pinned runs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from logreg.analysis.optimizer_comparison import RELATIVE_TOLERANCE, OptimizerComparison
from logreg.analysis.sweeps import Sweep
from logreg.charts.compare_scenes import build_grid_scene, build_optimizer_scene, build_pins_scene, build_sweep_scene
from logreg.config.experiment import SETTINGS
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.comparisons import (
    build_pin_table,
    create_trial_run,
    get_default_sweep_values,
    get_epoch_elbow,
    get_fit_kind,
    get_optimizer_comparison,
    get_optimizer_settings,
    get_rate_epoch_grid,
    get_sweep,
    get_swept_setting,
    get_trial_settings,
    list_sweep_options,
    list_sweepable_settings,
)
from logreg.experiment.control_specs import explain_inactive_setting
from logreg.experiment.fit_result import LIGHT_PENALTY
from logreg.experiment.named_runs import create_race_pins
from logreg.experiment.pins import CURRENT_MODEL_NAME, Pin
from logreg.experiment.reducer import InputState, apply_settings
from logreg.formatting import format_count, format_list, format_number
from logreg.ui.model.model_tabs import render_model_comparison, render_pin_row
from logreg.ui.playground.race_controls import render_runs_bar
from logreg.ui.session import get_named_pins, update_settings
from logreg.ui.widgets.fields import render_multiple_choice, use_view_state
from logreg.ui.widgets.markdown import escape_markdown
from logreg.ui.widgets.player import render_scene
from logreg.ui.widgets.setting_controls import render_setting_choice

MAX_SWEEP_VALUES = 6
CROSS_VALIDATION_HELP = (
    "Each fifth of the training rows in turn is held out, and judges a model fitted on the rest; a large table or "
    "model holds out only one. Values within one standard error of the best are a tie. Choosing by the test rows would "
    "use them up: their score would then flatter the choice."
)
OPTIMIZER_HELP = (
    "Every optimizer lowers the same cost and heads for the same model, so held-out rows cannot choose between them. "
    f"One has reached the optimum once its training cost stays within {RELATIVE_TOLERANCE:.0%} of it."
)
FIT_NAMES = {
    "run": "Its run",
    "exact": "Its exact fit",
    "firth": "Firth's fit",
    "penalised": f"The fit with an L2 penalty of {LIGHT_PENALTY}",
}
TIE_BREAK_REASONS = {
    "learning_rate": "is less likely to overshoot",
    "l1": "is the stronger penalty",
    "l2": "is the stronger penalty",
    "degree": "is simpler",
    "epochs": "is a shorter run",
    "threshold": "is as near to 0.5 as any",
}
HIGHLIGHT_STYLE = "background-color: rgba(230, 159, 0, 0.22); font-weight: 600"


def render_sweep_tab(run: Run) -> None:
    name = get_swept_setting(run)
    with st.container(horizontal=True):
        _render_setting_select(run, name)
        values = _render_value_select(run, name)
    if not values:
        st.info("Choose some values to try.")
        return

    if name == "optimizer":
        _render_optimizer_comparison(run, values)
        return

    sweep = get_sweep(run, name, values)
    if name == "epochs":
        _render_epoch_advice(run, sweep)
    else:
        _render_verdict(_describe_best_trial(run, sweep), run, get_trial_settings(run, name, sweep.best))

    def select_trial(input_state: InputState, click: dict[str, float]) -> InputState:
        return apply_settings(input_state, get_trial_settings(run, name, _get_nearest_item(sweep.trials, click["x"])))

    with st.container(key="under_sweep"):
        render_scene("sweep", build_sweep_scene(run, sweep), click=select_trial)


def _render_setting_select(run: Run, swept_name: str) -> None:
    setting = SETTINGS["swept"]
    names = {setting.format_value(name): name for name in list_sweepable_settings(run)}
    render_setting_choice("swept", names, setting.format_value(swept_name), hide_label=True)


def _render_value_select(run: Run, name: str) -> tuple[Any, ...]:
    """Render the multiselect of values to try for setting `name`, and return the selected values in order."""
    setting, default_values = SETTINGS[name], get_default_sweep_values(run, name)
    options = {setting.format_value(value): value for value in list_sweep_options(run, name)}
    selected_values, set_values = use_view_state(f"swept {name} {default_values}", list(default_values))
    ordered_values = options.values() if setting.choices else setting.merge_stops(*selected_values)
    values = tuple(value for value in ordered_values if value in selected_values)
    options |= {setting.format_value(value): value for value in values}
    render_multiple_choice(
        "Values to try", options, [setting.format_value(value) for value in values], set_values, key="swept_values",
        parse_new_option=None if setting.choices else partial(setting.parse_number, name),
        max_selections=MAX_SWEEP_VALUES, hide_label=True,
    )  # fmt: skip
    return values


def _describe_best_trial(run: Run, sweep: Sweep) -> str:
    setting, best = SETTINGS[sweep.setting], sweep.best
    cost, accuracy = best.validation.cost, best.validation.accuracy
    best_label = f"**{setting.label} {setting.format_value(best.value)}**"
    tied_labels = [setting.format_value(trial.value) for trial in sweep.tied if trial is not best]
    tied_values = format_list(tied_labels, MAX_SWEEP_VALUES, quote=False)
    if not tied_values:
        text = f"{best_label} does best." if len(sweep.trials) > 1 else f"{best_label}."
    elif sweep.setting in TIE_BREAK_REASONS:
        text = f"{best_label} does about as well as {tied_values}, and {TIE_BREAK_REASONS[sweep.setting]}."
    else:
        text = f"{best_label} does best, but its lead over {tied_values} could be chance."
    text += (
        f" In {sweep.validation_description}, its cost is {format_number(cost.mean)} "
        f"± {format_number(cost.error, 2)} and its accuracy "
        f"{accuracy.mean:.1%}."
    )
    return f"{text} {_describe_best_fit(run, sweep)} {_describe_rejected_value(sweep.setting, sweep.errors)}".strip()


def _describe_best_fit(run: Run, sweep: Sweep) -> str:
    """Describe the best trial's fit and test accuracy, and how the run that "Use it" loads differs from it."""
    split_name = run.dataset.scored_split
    kind, rows = get_fit_kind(run, sweep.setting, sweep.best), run.dataset.splits[split_name]
    sentences = [f"{FIT_NAMES[kind]} gets {sweep.best.model.score(*rows):.1%} of the {split_name.lower()} rows right."]
    if kind == "exact" and run.experiment.optimizer != "newton":
        sentences.append("**Use it** trains by Newton's method, which reaches that fit.")
    if kind in ("firth", "penalised"):
        sentences.append("The Threshold page shows that fit.")
        with suppress(DataError):  # the Playground reports why a run cannot be trained
            accuracy = create_trial_run(run, sweep.setting, sweep.best).model.score(*rows)
            sentences.append(f"The Playground's run does not end there, and gets {accuracy:.1%}.")
    sentences += _describe_substitutes(run, sweep)
    return f":gray[{' '.join(sentences)}]"


def _describe_substitutes(run: Run, sweep: Sweep) -> Iterator[str]:
    """Yield a sentence for each kind of fit that replaces the optimum at some values."""
    setting = SETTINGS[sweep.setting]
    for kind in ("firth", "penalised"):
        trials = [trial for trial in sweep.trials if get_fit_kind(run, sweep.setting, trial) == kind]
        if not trials or (kind == "firth" and run.experiment.estimation == "firth"):  # selected explicitly
            continue
        values = format_list([setting.format_value(trial.value) for trial in trials], MAX_SWEEP_VALUES, quote=False)
        subject = "The" if len(trials) == len(sweep.trials) else f"With {setting.label} {values} the"
        name = "Firth's fit" if kind == "firth" else "a lightly penalised fit"
        yield f"{subject} classes are separable, so {name} is judged."


def _describe_rejected_value(setting: str, errors_by_value: dict[Any, str]) -> str:
    """Return a sentence on the first value that could not be fitted, or an empty string."""
    for value, message in errors_by_value.items():
        return f"{SETTINGS[setting].format_value(value)} is left out: {escape_markdown(message)}"
    return ""


def _render_optimizer_comparison(run: Run, optimizers: tuple[str, ...]) -> None:
    comparison = get_optimizer_comparison(run, optimizers)
    settings = get_optimizer_settings(comparison.best) if comparison.best else {}
    text = f"{_describe_optimizers(run, comparison)} {_describe_rejected_value('optimizer', comparison.errors)}"
    _render_verdict(text.strip(), run, settings, OPTIMIZER_HELP)

    def select_trial(input_state: InputState, click: dict[str, float]) -> InputState:
        return apply_settings(input_state, get_optimizer_settings(_get_nearest_item(comparison.trials, click["x"])))

    with st.container(key="under_sweep"):
        render_scene("sweep", build_optimizer_scene(run, comparison), click=select_trial)


def _describe_optimizers(run: Run, comparison: OptimizerComparison) -> str:
    if comparison.optimum_objective is None:
        with suppress(DataError):  # the exact fit exceeds a size limit
            if run.optimum.separation_:
                return "The classes are separable, so there is no optimum to reach. Add an L2 penalty to get one."
        return "The exact optimum could not be found, so the epochs to reach it cannot be counted."
    rate = f"a learning rate of {SETTINGS['learning_rate'].format_value(run.experiment.learning_rate)}"
    if (best := comparison.best) is None:
        limit = format_count(comparison.max_epochs, "epoch")
        return f"At {rate}, none reaches the optimum in {limit}. Try another rate."
    name = SETTINGS["optimizer"].format_value(best.optimizer)
    duration = format_count(best.epochs_to_optimum or 0, "epoch")
    is_sole_winner = [trial.epochs_to_optimum for trial in comparison.trials].count(best.epochs_to_optimum) == 1
    text = f"**{name}** reaches the optimum in {duration}"
    text += ", the fewest." if is_sole_winner and len(comparison.trials) > 1 else "."
    if len(comparison.trials) > 1 and best.optimizer == "newton":
        text += " :gray[Each of its epochs takes more work, since it also finds the curvature."
        text += f" The others use {rate}.]"
    elif best.optimizer != "newton":
        text += f" :gray[That is at {rate}.]"
    return text


def _render_epoch_advice(run: Run, sweep: Sweep) -> None:
    """Recommend the elbow of the accuracy curve or, if there is none, the best trial."""
    max_epochs = sweep.trials[-1].value
    elbow = get_epoch_elbow(run, max_epochs)
    if elbow.epoch is None:
        text = f"No elbow: the accuracy does not rise and level off. {_describe_best_trial(run, sweep)}"
    else:
        text = (
            f"The elbow is at **epoch {elbow.epoch:,}**, with {elbow.accuracy[elbow.epoch]:.1%} right in "
            f"{sweep.validation_description}; {format_count(max_epochs, 'epoch')} "
            f"get {elbow.accuracy[max_epochs]:.1%}. "
            f"The cost is within one standard error of its lowest from {format_count(sweep.best.value, 'epoch')}."
        )
    if not elbow.steady:
        text += " This run is unsteady, so its peaks are luck."
    _render_verdict(text, run, {"epochs": elbow.epoch or sweep.best.value})


def render_grid_tab(run: Run) -> None:
    if reason := explain_inactive_setting("learning_rate", run):
        st.info(f"{reason} Choose another optimizer to compare rates.")
        return
    result = get_rate_epoch_grid(run)
    grid = result.cells
    best = next(grid[grid["best"]].itertuples())
    rate, duration = SETTINGS["learning_rate"].format_value(best.learning_rate), format_count(best.epochs, "epoch")
    ties = f" It ties with {format_count(grid['tied'].sum(), 'other cell')}." if grid["tied"].any() else ""
    if best.steady:
        text = (
            f"A rate of **{rate}** for **{duration}** is the best steady run in {result.validation_description}.{ties}"
        )
    else:
        text = f"No run is steady in {result.validation_description}. Try a lighter penalty, or larger batches."
    if result.omitted_epochs:
        text += f" :gray[Runs of {result.omitted_epochs[0]:,} epochs or more would take too long, and were not tried.]"
    _render_verdict(text, run, {"learning_rate": best.learning_rate, "epochs": best.epochs} if best.steady else {})

    def select_cell(input_state: InputState, click: dict[str, float]) -> InputState:
        rate = _get_nearest_item(grid["learning_rate"].unique().tolist(), click["y"])
        epochs = _get_nearest_item(grid["epochs"].unique().tolist(), click["x"])
        return apply_settings(input_state, {"learning_rate": rate, "epochs": epochs})

    render_scene("grid", build_grid_scene(run, grid), click=select_cell)


def render_pins_tab(run: Run) -> None:
    if pins := create_race_pins(run):
        render_runs_bar(run, has_time_axis=False)
    else:
        pins = get_named_pins()
        render_pin_row(run, "Pin a run, here or on the Playground, then change a setting to see what it did.")
    current = Pin.from_run(CURRENT_MODEL_NAME, run)
    render_scene("pins", build_pins_scene(current, pins))
    runs_container, models_container = (
        st.columns(2, gap="medium") if len(pins) < 2 else (st.container(), st.container())
    )
    table = build_pin_table([current, *pins])
    differs = table.pop("differs")
    styled_table = (
        table.map(escape_markdown)
        .rename(columns=escape_markdown)
        .style.apply(lambda _: [HIGHLIGHT_STYLE if flag else "" for flag in differs])
    )
    runs_container.markdown("**The runs**")
    runs_container.table(styled_table, width="content")  # unlike `st.dataframe`, it wraps a long list of features
    with models_container:
        st.markdown("**The finished models**")
        render_model_comparison(run)


def _render_verdict(text: str, run: Run, settings: dict[str, Any], tooltip: str = CROSS_VALIDATION_HELP) -> None:
    is_in_use = all(getattr(run.experiment, name) == value for name, value in settings.items())
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(text, help=tooltip, width="stretch")
        if settings:
            st.button(
                "In use" if is_in_use else "Use it", disabled=is_in_use, on_click=update_settings, kwargs=settings
            )


def _get_nearest_item(values: Sequence[Any], position: float) -> Any:
    return values[min(max(round(position), 0), len(values) - 1)]
