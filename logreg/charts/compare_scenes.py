"""Scenes for the Compare page: sweeps, optimizers, pinned runs and the learning rate × epochs heat map."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from logreg.analysis.optimizer_comparison import RELATIVE_TOLERANCE, OptimizerComparison
from logreg.analysis.sweeps import Elbow, Sweep, SweepTrial
from logreg.charts import theme
from logreg.charts.boundary_pane import build_boundary_pane, describe_slice, downcast_numbers
from logreg.charts.sampling import select_axis_ranges
from logreg.charts.scene import FixedModel, Pane, Scene
from logreg.charts.weight_images import build_images_pane, can_draw_images
from logreg.config.experiment import SETTINGS
from logreg.estimator import LogisticRegression
from logreg.experiment import Run
from logreg.experiment.comparisons import get_coefficient_paths, get_epoch_elbow, get_sweep_fit_kind
from logreg.experiment.pins import Pin
from logreg.formatting import format_number

RUN_COLOURS = ("#7566e0", "#12a394", "#d55e00", "#cc79a7", "#b8a800", "#56b4e9")
RUN_DASHES = ("solid", "dash", "dot", "dashdot", "10px,4px", "10px,3px,2px,3px,2px,3px")
STAR_MARKER = {"symbol": "star", "size": 16, "color": theme.SPLIT_COLOURS["Validation"]}
PERCENT_FORMAT = ".2~%"  # with decimals where the ticks are closer than a whole percent
MAX_PATHS = 30
MAX_SMALL_MULTIPLE_ROWS = 100
MAX_FULL_TITLES = 5  # more small multiples leave no room for the setting's name


class Curve(NamedTuple):
    name: str
    colour: str
    dash: str
    epoch: np.ndarray
    values: np.ndarray


def build_sweep_scene(run: Run, sweep: Sweep) -> Scene:
    """Build a sweep's training curves, validation scores, regularisation paths and decision boundaries."""
    setting, trials = SETTINGS[sweep.setting], sweep.trials
    metric = "accuracy" if sweep.setting == "threshold" else "cost"  # the threshold does not affect the cost
    names = [setting.format_value(trial.value) for trial in trials]
    panes, is_best_marked = {}, len(trials) > 1
    if sweep.setting == "epochs":
        elbow = get_epoch_elbow(run, trials[-1].value)
        panes["elbow"] = _build_elbow_pane(trials[-1], elbow)
        is_best_marked = is_best_marked and elbow.epoch is None  # the elbow has the star
    elif get_sweep_fit_kind(run, sweep.setting) == "run":
        curves = [
            Curve(name, colour, dash, trial.curves["epoch"].to_numpy(), trial.curves[metric].to_numpy())
            for name, colour, dash, trial in zip(names, RUN_COLOURS, RUN_DASHES, trials, strict=False)
        ]
        panes["curves"] = _build_overlay_pane(curves, metric)
    if sweep.setting in ("l1", "l2"):
        panes["paths"] = _build_paths_pane(run, get_coefficient_paths(run, sweep.setting), setting.label)
    panes["choice"] = _build_validation_pane(sweep, names, metric, is_best_marked)

    titled_models, prefix = [], "" if len(trials) > MAX_FULL_TITLES else f"{setting.label} "
    for name, trial in zip(names, trials, strict=True):
        star = "★ " if is_best_marked and trial is sweep.best else ""
        titled_models.append((f"{star}{prefix}{name}: {trial.curves['accuracy'].iloc[-1]:.0%}", trial.model))
    return _build_scene(run, panes, titled_models, setting.label)


def build_optimizer_scene(run: Run, comparison: OptimizerComparison) -> Scene:
    """Build each optimizer's curve, the epochs that it takes to reach the optimum, and its boundary."""
    setting, trials = SETTINGS["optimizer"], comparison.trials
    names = [setting.format_value(trial.optimizer) for trial in trials]
    curves = [
        Curve(names[index], RUN_COLOURS[index], RUN_DASHES[index], trial.epoch, trial.objective)
        for index, trial in enumerate(trials)
    ]
    if comparison.optimum_objective is None:
        panes = {"curves": _build_overlay_pane(curves, "cost")}
    else:
        panes = {
            "curves": _build_gap_pane(curves, comparison.optimum_objective, comparison.max_epochs),
            "choice": _build_epoch_count_pane(comparison, names),
        }
    titled_models = []
    for name, trial in zip(names, trials, strict=True):
        star = "★ " if len(trials) > 1 and trial is comparison.best else ""
        titled_models.append((f"{star}{name}: {trial.model.score(*run.dataset.splits['Training']):.0%}", trial.model))
    return _build_scene(run, panes, titled_models, setting.label)


def _build_gap_pane(curves: Sequence[Curve], optimum_objective: float, max_epochs: int) -> Pane:
    """Plot each objective minus the optimum's on log-log axes, since epoch counts span orders of magnitude."""
    tolerance = RELATIVE_TOLERANCE * optimum_objective
    min_gap, traces = tolerance / 100, []
    for curve in curves:
        gap = np.maximum(curve.values - optimum_objective, min_gap)
        traces.append(theme.build_line(curve.epoch[1:], gap[1:], curve.name, curve.colour, curve.dash))
    max_gap = min(max(0.1, *(curve.values.max() - optimum_objective for curve in curves)), 1e4)
    last_epoch = max(max_epochs, 10)
    traces.append(theme.build_reference_line((1, last_epoch), tolerance, f"Within {RELATIVE_TOLERANCE:.0%}"))
    x = theme.build_log_axis("Epoch", 1, last_epoch)
    y = theme.build_log_axis("Cost above the optimum", min_gap / 2, 2 * max_gap)
    figure = theme.build_figure(traces, x, y, legend={"font": {"size": 11}})
    return Pane("How far each optimizer's training cost is above the optimum's, epoch by epoch", figure)


def _build_epoch_count_pane(comparison: OptimizerComparison, names: list[str]) -> Pane:
    """Plot each optimizer's epochs to the optimum. One that does not reach it has a translucent, full-height bar."""
    counts, max_epochs = [trial.epochs_to_optimum for trial in comparison.trials], comparison.max_epochs
    heights = [count or max_epochs for count in counts]
    bars = {
        "type": "bar",
        "x": list(range(len(names))),
        "y": heights,
        "text": [f"{count:,}" if count else f"Not in {max_epochs:,}" for count in counts],
        "textposition": "outside",
        "marker": {"color": RUN_COLOURS[: len(names)], "opacity": [1 if count else 0.3 for count in counts]},
        "hoverinfo": "skip",
    }
    y = theme.build_axis("Epochs to the optimum", range=[0, 1.15 * max(heights)])
    figure = theme.build_figure([bars], _build_category_axis("Optimizer (click to load)", names), y, showlegend=False)
    return Pane("The epochs that each optimizer takes to reach the optimum", figure, clickable=True)


def _build_scene(
    run: Run, panes: dict[str, Pane], titled_models: Sequence[tuple[str, LogisticRegression]], label: str
) -> Scene:
    """Lay out `panes` above a small multiple for each (title, model) of `titled_models`."""
    note = f"{label} and training accuracy of each model, and its "
    if all(can_draw_images(run, model) for _, model in titled_models):
        build_pane = build_images_pane
        note += "standardised weights. Ink on orange counts for a class, and on blue against it."
    elif not run.dataset.image and (axes := select_axis_ranges(run)):
        build_pane = _build_small_boundary_pane
        note += f"{'boundary' if len(axes) == 2 else 'probability curve'} over a few rows. "
        note += describe_slice(titled_models[0][1], axes) or "Test rows are hollow, and crosses mark mistakes."
    else:  # there is no numeric feature, or a slice through two pixels would mean nothing
        return Scene(panes)
    small_multiples = {
        f"map{index}": _fix_final_weights(build_pane(run, model), model, title)
        for index, (title, model) in enumerate(titled_models)
    }
    # Empty cells keep one or two small multiples from being stretched across the page.
    cells = [*small_multiples, ".", "."][: max(len(small_multiples), 3)]
    upper = " ".join(name for name in panes for _ in cells)
    lower = " ".join(name for name in cells for _ in panes)
    return Scene(panes | small_multiples, (upper,) * 3 + (lower,) * 2, note=note)


def build_pins_scene(current: Pin, pins: Sequence[Pin]) -> Scene:
    """Overlay the cost and accuracy curves. A pin's style depends on its index, so removing another keeps it."""
    styles = [(current, theme.SPLIT_COLOURS["Training"], "solid")]
    styles += [(pin, theme.PIN_COLOURS[pin.index], theme.PIN_DASHES[pin.index]) for pin in pins]
    panes = {}
    for metric in ("cost", "accuracy"):
        curves = [Curve(pin.name, colour, dash, pin.epoch, getattr(pin, metric)) for pin, colour, dash in styles]
        panes[metric] = _build_overlay_pane(curves, metric)
    return Scene(panes, height=250)


def _build_elbow_pane(longest_trial: SweepTrial, elbow: Elbow) -> Pane:
    training, validation = longest_trial.curves.query("epoch >= 1"), elbow.accuracy
    traces = [
        theme.build_split_line(training["epoch"].to_numpy(), training["accuracy"].to_numpy(), "Training", opacity=0.8),
        theme.build_split_line(validation.index.to_numpy(), validation.to_numpy(), "Validation", width=3),
    ]
    if elbow.epoch is not None:
        traces.append(
            theme.build_marker_trace(
                [elbow.epoch], [validation[elbow.epoch]], f"Elbow: epoch {elbow.epoch:,}", STAR_MARKER
            )
        )
    y = theme.build_axis("Accuracy", tickformat=PERCENT_FORMAT)
    figure = theme.build_figure(traces, theme.build_axis("Epoch"), y, legend={"font": {"size": 11}})
    return Pane("Accuracy against epochs, with the elbow marked", figure)


def build_grid_scene(run: Run, grid: pd.DataFrame) -> Scene:
    """Build the heat map, with epochs on x and learning rates on y, both at integer coordinates."""
    cell_values = grid[["cost", "accuracy", "steady", "best"]].to_numpy()
    labelled = grid.assign(text=[_format_cell(*cell) for cell in cell_values])
    cost, is_stable, text = (
        labelled.pivot(index="learning_rate", columns="epochs", values=name) for name in ("cost", "steady", "text")
    )
    best = grid[grid["best"]].iloc[0]
    max_cost = max(np.log(len(run.dataset.classes)), 1.5 * best["cost"])
    heatmap = {
        "type": "heatmap",
        "z": cost.where(is_stable, max_cost).to_numpy(),
        "zmin": best["cost"],
        "zmax": max_cost,
        "text": text.to_numpy().tolist(),
        "texttemplate": "%{text}",
        "colorscale": [[0, "#9485ee"], [0.12, "#b5abf3"], [0.45, "#dad6f7"], [1, "#f3f2f7"]],
        "showscale": False,
        "textfont": {"size": 12, "color": "#14141f"},
        "xgap": 3,
        "ygap": 3,
        "hoverinfo": "skip",
    }
    experiment, shapes = run.experiment, []
    if experiment.learning_rate in cost.index and experiment.epochs in cost.columns:
        x, y = cost.columns.get_loc(experiment.epochs), cost.index.get_loc(experiment.learning_rate)
        outline = {"color": theme.CLASS_COLOURS[1], "width": 4}
        shapes.append({"type": "rect", "x0": x - 0.48, "x1": x + 0.48, "y0": y - 0.46, "y1": y + 0.46, "line": outline})
    figure = theme.build_figure(
        [heatmap], _build_setting_axis(cost.columns), _build_setting_axis(cost.index), shapes=shapes
    )
    title = "Each cell is a run's validation cost and accuracy: darker is better. Click one to load it."
    if not grid["steady"].all():
        title += " ≈ marks an unsteady run: its figures are luck, so it stays pale."
    if shapes:
        title += " The run in use is outlined."
    return Scene({"grid": Pane("Validation cost by learning rate and epochs", figure, title=title, clickable=True)})


def _build_setting_axis(values: pd.Index) -> dict[str, object]:
    setting = SETTINGS[values.name]
    return _build_category_axis(setting.label, [setting.format_value(value) for value in values.tolist()])


def _format_cell(cost: float, accuracy: float, is_stable: bool, is_best: bool) -> str:
    if is_best:
        return f"<b>{format_number(cost)}<br>★{accuracy:.0%}</b>"
    return f"{'' if is_stable else '≈'}{format_number(cost)}<br>{accuracy:.0%}"


def _build_overlay_pane(curves: Sequence[Curve], metric: str) -> Pane:
    """Overlay `curves`. Since they may coincide, each ends in a dot and the longest is drawn first."""
    traces = [
        theme.build_line(curve.epoch, curve.values, curve.name, curve.colour, curve.dash, legendrank=index)
        for index, curve in sorted(enumerate(curves), key=lambda item: -item[1].epoch[-1])
    ]
    ends = np.transpose([(curve.epoch[-1], curve.values[-1]) for curve in curves])
    dots = {"color": [curve.colour for curve in curves], "size": 8}
    traces.append(theme.build_marker_trace(ends[0], ends[1], "End", dots, showlegend=False, hoverinfo="skip"))
    y = theme.build_axis(f"Training {metric}", tickformat=PERCENT_FORMAT)
    if metric == "cost":
        y = _build_cost_axis("Training cost", np.concatenate([curve.values for curve in curves]))
    figure = theme.build_figure(traces, theme.build_axis("Epoch"), y, legend={"font": {"size": 11}})
    return Pane(f"Each run's training {metric}, epoch by epoch", figure)


def _build_validation_pane(sweep: Sweep, names: list[str], metric: str, is_best_marked: bool) -> Pane:
    """Plot each trial's final training and validation `metric`."""
    training = np.array([trial.curves[metric].iloc[-1] for trial in sweep.trials])
    estimates = [getattr(trial.validation, metric) for trial in sweep.trials]
    validation = np.array([estimate.mean for estimate in estimates])
    positions, best_index = np.arange(len(names)), sweep.trials.index(sweep.best)
    traces = [
        theme.build_split_line(
            positions, values, split, marker={"symbol": symbol, "size": 7}, hoverinfo="name+y", mode="lines+markers"
        )
        for split, values, symbol in [("Training", training, "circle"), ("Validation", validation, "square")]
    ]
    traces[1]["error_y"] = {"array": [estimate.error for estimate in estimates], "thickness": 1.5, "width": 4}
    traces[1]["name"] = "Validation ± 1 standard error"
    if is_best_marked:
        traces.append(
            theme.build_marker_trace([best_index], [validation[best_index]], "Chosen", STAR_MARKER, hoverinfo="skip")
        )
    y = theme.build_axis("Final accuracy", tickformat=PERCENT_FORMAT)
    if metric == "cost":
        y = _build_cost_axis("Final cost", np.append(training, validation))
    x = _build_category_axis(f"{SETTINGS[sweep.setting].label} (click to load)", names)
    figure = theme.build_figure(traces, x, y, legend={"font": {"size": 11}})
    return Pane(f"The final training and validation {metric} at each value", figure, clickable=True)


def _build_paths_pane(run: Run, paths: pd.DataFrame, label: str) -> Pane:
    """Plot the regularisation paths of the `MAX_PATHS` largest weights. The top three are in the legend."""
    largest = np.argsort(-paths.abs().max().to_numpy(), kind="stable")[:MAX_PATHS]
    traces = []
    for rank, column in enumerate(largest):
        style = (theme.get_class_colour(rank), RUN_DASHES[rank], 2.5) if rank < 3 else (theme.GREY, "solid", 1)
        name = paths.columns[column]
        trace = theme.build_line(
            paths.index.to_numpy(), paths.iloc[:, column].to_numpy(), name, *style, showlegend=rank < 3
        )
        hover = f"{theme.escape_text(name)}: %{{y:.3g}}<extra></extra>"
        traces.append(trace | {"name": theme.escape_text(name, 16), "hovertemplate": hover, "legendrank": rank})
    y = theme.build_axis(
        "Exact weight (standardised)" if run.experiment.standardize else "Exact weight",
        zeroline=True,
        zerolinecolor=theme.GREY,
    )
    penalties = paths.index[paths.index > 0]
    x = theme.build_log_axis(label, penalties.min(), penalties.max())
    figure = theme.build_figure(traces[::-1], x, y, legend={"font": {"size": 11}})
    title = describe_path_gaps(paths.to_numpy())
    return Pane("Each weight of the exact optimum as the penalty grows", figure, title=title)


def describe_path_gaps(slopes: np.ndarray) -> str:
    """Return a note on the strengths whose `slopes` (strengths, ...) are NaN, or "" if every fit converged."""
    if gap_count := np.isnan(slopes).reshape(len(slopes), -1).any(axis=1).sum():
        return (
            f"{gap_count} of {len(slopes)} fits did not converge, and are left out. Try Standardise, or a lower degree."
        )
    return ""


def _build_cost_axis(title: str, costs: np.ndarray) -> dict[str, object]:
    """Return a linear axis, or a logarithmic one if a diverging run would flatten the others."""
    if costs.max() < 3:
        return theme.build_axis(title)
    low, high = max(costs.min(), 1e-3), min(costs.max(), 1e5 * max(costs.min(), 0.1))
    return theme.build_log_axis(title, low / 2.5, high * 1.25)


def _build_category_axis(title: str, names: list[str]) -> dict[str, object]:
    return theme.build_axis(title, **theme.build_category_ticks(names), range=[-0.5, len(names) - 0.5], showgrid=False)


def _build_small_boundary_pane(run: Run, model: LogisticRegression) -> Pane:
    """Build a boundary pane without ticks. With no traces, a new run redraws only its canvas."""
    pane = build_boundary_pane(run, model, select_axis_ranges(run), max_rows=MAX_SMALL_MULTIPLE_ROWS)
    assert pane.figure
    hidden_ticks = {"showticklabels": False, "showgrid": False, "ticks": "", "fixedrange": True}
    names = [*pane.renderer_data["names"], "Probability"]
    x, y = (
        pane.figure["layout"][axis_key]
        | hidden_ticks
        | {"title": {"text": theme.escape_text(name, 24), "standoff": 4, "font": {"size": 11}}}
        for axis_key, name in zip(("xaxis", "yaxis"), names, strict=False)
    )
    return replace(pane, figure=theme.build_figure([], x, y, margin={"l": 20, "r": 0, "t": 2, "b": 20}))


def _fix_final_weights(pane: Pane, model: LogisticRegression, title: str) -> Pane:
    """Return `pane` as a small multiple, which draws the final weights of `model` instead of the current run."""
    final_state = FixedModel(downcast_numbers(model, model.to_score_matrix(model.weights_)), model.threshold)
    return replace(pane, alt=f"{title}. {pane.alt}", title=title, fixed_model=final_state)
