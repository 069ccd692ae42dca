"""The learning curve's scene, whose timeline is the training set size."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from logreg.analysis.curves import compute_majority_accuracy
from logreg.charts import theme
from logreg.charts.boundary_pane import build_boundary_pane, build_model_overrides, downcast_numbers
from logreg.charts.readout import build_equation, build_split_readout, build_threshold_control
from logreg.charts.reference_overlays import add_reference_curves, get_reference_curve_values
from logreg.charts.run_overlay import add_run_trajectories
from logreg.charts.sampling import select_model_axes
from logreg.charts.scene import (
    Pane,
    RunRow,
    RunTable,
    Scene,
    Series,
    SeriesValue,
    Timeline,
    Trajectory,
    TrajectoryStyle,
    compute_run_id,
)
from logreg.config.setting import Stage
from logreg.experiment import Run
from logreg.experiment.fitting import get_learning_path
from logreg.experiment.named_runs import NamedRun
from logreg.experiment.reference_results import get_bayes_accuracy

MAX_EXTRA_REPEATS = 8
MAX_EXTRA_WEIGHTS = 100_000  # over all steps of the extra repeats
REPEAT_STYLE = TrajectoryStyle(width=1.25, opacity=0.4)
ERROR_COLUMNS = {"Training": "train_error", "Test": "test_error"}


def build_learning_curve_scene(run: Run, runs: Sequence[NamedRun] = ()) -> Scene:
    """Build the scene. The boundary pane emphasizes the first repeat; the curves and the readout are means.

    `runs` is empty, or has `run` and the others that play beside it.
    """
    path, experiment = get_learning_path(run), run.experiment
    model, weights = path.model, downcast_numbers(path.model, path.model.to_score_matrix(path.weights))
    first_steps = np.searchsorted(path.sizes, np.argsort(path.order[0]), side="right")
    boundary_pane = build_boundary_pane(run, model, select_model_axes(run), first_steps)
    extra_count = 0 if runs else min(MAX_EXTRA_REPEATS, MAX_EXTRA_WEIGHTS // weights[0].size)
    repeats = [
        Trajectory(style=REPEAT_STYLE, weights=repeat_weights, renderer_data={"picture": {}})
        for repeat_weights in weights[1 : 1 + extra_count]
    ]
    if repeats and boundary_pane.renderer != "scores":
        boundary_pane = replace(boundary_pane, title=f"One repeat, with the others faint. {boundary_pane.title}")

    repeat_values = _get_repeat_values(run, run)
    series = _build_mean_series(repeat_values)
    trajectories = [Trajectory(weights=weights[0], series=series), *repeats]
    lines = [
        {"series": name, "band": np.array([values.min(axis=0), values.max(axis=0)]), **theme.get_split_style(split)}
        for split, (name, values) in zip(run.dataset.splits, repeat_values.items(), strict=True)
    ]
    plotted_values, y_title = list(repeat_values.values()), experiment.growth.capitalize()
    run_trajectories = [
        replace(trajectories[0], times=path.sizes) if named.is_current else _build_run_trajectory(run, named)
        for named in runs
    ]
    if runs:  # one curve each, of the last split
        y_title = list(series)[-1]
        lines = [{"series": y_title, **theme.get_split_style("Training")}]
        plotted_values = [trajectory.series[y_title].values for trajectory in run_trajectories]
    y_min, y_max = min(map(np.min, plotted_values)), max(map(np.max, plotted_values))

    for values in get_reference_curve_values(run).values():
        y_min, y_max = np.nanmin([y_min, *values]), np.nanmax([y_max, *values])

    x_range = (0.0, float(path.sizes[-1]) * 1.02)
    traces = [] if runs else theme.build_split_legend(run.dataset.splits)
    for (name, accuracy), dash in zip(get_reference_accuracies(run).items(), ("dot", "dashdot"), strict=False):
        level = float(_convert_accuracy(run, np.array(accuracy)))
        traces.append(theme.build_reference_line(x_range, level, name, dash))
        y_min, y_max = min(y_min, level), max(y_max, level)
    y_range = theme.round_range_to_tenths(y_min, y_max)
    y_axis = theme.build_axis(y_title, range=y_range, tickformat=".0%")
    x_axis = theme.build_axis("Training rows", range=list(x_range))
    figure = theme.build_figure(traces, x_axis, y_axis, showlegend=True)  # Plotly omits the legend of a lone trace
    title = "One repeat."
    if experiment.repeats > 1:
        title = f"The mean of {experiment.repeats} repeats"
        title += "." if runs else ", in a band from the lowest to the highest."
    curves_pane = Pane("The learning curve", figure, "history", {"lines": lines}, title=title)
    scene = Scene(
        {"picture": boundary_pane, "curves": curves_pane},
        run_id=compute_run_id(replace(experiment, threshold=0.5).truncate_to_stage(Stage.LEARNING_CURVE)),
        timeline=Timeline("Rows", path.sizes, easing_exponent=1.4),
        threshold=build_threshold_control(run),
        trajectories=trajectories,
        subject=f"Fits to more and more of {run.dataset.rows_description} of {run.experiment.title}",
        readout=build_split_readout(series),
        equation=build_equation(model, path.weights[0], run.dataset.target),
    )
    if runs:
        table = RunTable([SeriesValue(name, name) for name in series], [RunRow()] * len(runs))
        scene = add_run_trajectories(scene, runs, run_trajectories, table)
    return add_reference_curves(scene, run)


def _get_repeat_values(run: Run, fitted_run: Run) -> dict[str, np.ndarray]:
    """Return the (repeats, sizes) values of `fitted_run` by series name, in the measure that `run` displays."""
    path = get_learning_path(fitted_run)
    errors = {
        split: path.table[ERROR_COLUMNS[split]].to_numpy().reshape(-1, len(path.sizes)) for split in run.dataset.splits
    }
    return {f"{split} {run.experiment.growth}": _convert_accuracy(run, 1 - error) for split, error in errors.items()}


def _build_mean_series(repeat_values: Mapping[str, np.ndarray]) -> dict[str, Series]:
    return {name: Series(values.mean(axis=0)[:, None], is_percent=True) for name, values in repeat_values.items()}


def _build_run_trajectory(run: Run, named: NamedRun) -> Trajectory:
    """Build the trajectory of a run other than `run`: its first repeat's boundary, and its mean curve."""
    path, series = get_learning_path(named.run), _build_mean_series(_get_repeat_values(run, named.run))
    curves = {"curves": {"lines": [{"series": list(series)[-1]}]}}
    return Trajectory(
        times=path.sizes,
        weights=downcast_numbers(path.model, path.model.to_score_matrix(path.weights[0])),
        series=series,
        threshold=named.fixed_threshold,
        renderer_data=build_model_overrides(run, named.run, path.model) | curves,
    )


def build_learning_curve_table(run: Run) -> pd.DataFrame:
    """Return one row per training set size, with the means over the repeats."""
    means = get_learning_path(run).table.groupby("size").mean()
    columns = {
        f"{split} {run.experiment.growth}": _convert_accuracy(run, 1 - means[ERROR_COLUMNS[split]])
        for split in run.dataset.splits
    }
    return pd.DataFrame(columns | get_reference_curve_values(run)).reset_index(names="Training rows")


def get_reference_accuracies(run: Run) -> dict[str, float]:
    """Return the majority-class accuracy and, if it is known, the Bayes accuracy, by label."""
    _, y_train, train_weight = run.dataset.get_weighted_rows()
    _, y, sample_weight = run.dataset.get_weighted_rows(run.dataset.scored_split)
    baseline = compute_majority_accuracy(y_train, y, train_weight, sample_weight)
    accuracies = {"Always the commonest class": baseline}
    bayes_accuracy = get_bayes_accuracy(run)
    return accuracies if bayes_accuracy is None else accuracies | {"Best possible": bayes_accuracy}


def _convert_accuracy(run: Run, accuracy: np.ndarray) -> np.ndarray:
    """Return `accuracy` or the error rate, whichever the setting `growth` selects."""
    return accuracy if run.experiment.growth == "accuracy" else 1 - accuracy
