"""Adds the reference model and the Bayes classifier to a scene: boundaries, accuracies and a learning curve."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from logreg.analysis.reference_models import ScoreFunction, encode_features
from logreg.charts.sampling import select_model_axes
from logreg.charts.scene import Scene, Series, SeriesValue, Trajectory, TrajectoryStyle
from logreg.charts.surface import Span, Surface, compute_basis, compute_nodes
from logreg.config.setting import Stage
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.experiment.fitting import get_learning_path
from logreg.experiment.reference_results import ReferenceFit, get_bayes_fit, get_reference_curve, get_reference_fit

SCORE_DEGREE = 2  # the log density of a Gaussian is quadratic
MODEL_STYLE = TrajectoryStyle("#d6336c", width=2.25, curve_dash="dash", is_progressive=False)
BAYES_STYLE = TrajectoryStyle("#2b9348", width=2.25, curve_dash="dashdot", is_progressive=False)


def add_reference_models(scene: Scene, run: Run) -> Scene:
    """Add each requested classifier's boundary to the pane "picture", and its accuracies to the readout."""
    for fit, style in _list_fits(run):
        if fit.error:
            scene = _add_note(scene, fit.error)
            continue
        scene = _add_trajectory(scene, _build_trajectory(run, fit.name, style, [fit.compute_scores]))
        for split, accuracy in fit.accuracies.items():
            series = Series(np.array([[accuracy]]), is_percent=True)
            scene = _add_readout(scene, f"{fit.name}, {split.lower()}", series, style)
    return scene


def add_reference_curves(scene: Scene, run: Run) -> Scene:
    """Add the reference model's boundary and curve by training set size to the learning curve's scene."""
    for fit, style in _list_fits(run):
        if fit.error:
            scene = _add_note(scene, fit.error)
        elif style is BAYES_STYLE:  # it learns nothing, and its accuracy is already the line "Best possible"
            scene = _add_trajectory(scene, _build_trajectory(run, fit.name, style, [fit.compute_scores]))
        else:
            scene = _add_model_curve(scene, run, fit.name)
    return scene


def get_reference_curve_values(run: Run) -> dict[str, np.ndarray]:
    """Return the reference model's accuracy or error by size, under its label. It is empty if there is no curve."""
    if not run.experiment.reference_model or (fit := get_reference_fit(run)).error:
        return {}
    accuracy, growth = get_reference_curve(run).accuracy, run.experiment.growth
    return {
        f"{fit.name}, {run.dataset.scored_split.lower()} {growth}": accuracy if growth == "accuracy" else 1 - accuracy
    }


def _list_fits(run: Run) -> list[tuple[ReferenceFit, TrajectoryStyle]]:
    fits = [(get_reference_fit(run), MODEL_STYLE)] if run.experiment.reference_model else []
    return [*fits, (get_bayes_fit(run), BAYES_STYLE)] if run.experiment.bayes_boundary else fits


def _add_model_curve(scene: Scene, run: Run, name: str) -> Scene:
    [(label, values)] = get_reference_curve_values(run).items()
    series = Series(values[:, None], is_percent=True, nan_text="no fit")
    style = replace(MODEL_STYLE, is_progressive=True)
    trajectory = _build_curve_trajectory(run, name, style, tuple(select_model_axes(run).items()))
    renderer_data = trajectory.renderer_data | {"curves": {"lines": [{"series": label}]}}
    scene = _add_trajectory(scene, replace(trajectory, series={label: series}, renderer_data=renderer_data))
    if len(unfitted_sizes := get_learning_path(run).sizes[np.isnan(values)]):
        note = f"With {unfitted_sizes[-1]:,} rows or fewer, {name} can lack a fit: its covariance matrix is singular."
        scene = _add_note(scene, note)
    return _add_readout(scene, label, series, style)


@cached(Stage.ROWS, include=("increment", "shuffle", "seed"))
def _build_curve_trajectory(
    run: Run, name: str, style: TrajectoryStyle, axes: tuple[tuple[str, Span], ...]
) -> Trajectory:
    """Build the first repeat's trajectory, which is cached because it evaluates a model for each size."""
    return _build_trajectory(run, name, style, get_reference_curve(run).models)


def _build_trajectory(
    run: Run, name: str, style: TrajectoryStyle, models: Sequence[ScoreFunction | None]
) -> Trajectory:
    """Build a trajectory with a step for each of `models`. Its weights are the scores at the surface's nodes.

    The weights of a missing model are NaN, for which the player draws nothing. The score axis has no boundaries.
    """
    if not (axes := select_model_axes(run)):
        return Trajectory(name, style)
    nodes = _encode_nodes(run, tuple(axes.items()))
    scores = np.full((len(models), len(run.dataset.classes), len(nodes)), np.nan)
    for step, compute_scores in enumerate(models):
        if compute_scores:
            scores[step] = compute_scores(nodes).T
    surface = Surface(list(axes.values()), np.eye(len(nodes)), compute_basis(SCORE_DEGREE))
    family, weights = ("binary", np.diff(scores, axis=1)) if run.dataset.is_binary else ("softmax", scores)
    renderer_data = {"picture": {"family": family, "surface": surface}}
    return Trajectory(name, style, weights=weights, threshold=0.5, renderer_data=renderer_data)


@cached(Stage.ROWS)
def _encode_nodes(run: Run, axes: tuple[tuple[str, Span], ...]) -> np.ndarray:
    """Return a row for each node of the plotted slice, in which the other features are at their mean or mode."""
    X, nodes = run.dataset.X_train, compute_nodes(dict(axes), SCORE_DEGREE)
    columns = zip(encode_features(X).T, X.dtypes, strict=True)
    typical_row = [
        np.bincount(column.astype(int)).argmax() if dtype == "category" else column.mean() for column, dtype in columns
    ]
    values = [nodes.get(name, typical) for name, typical in zip(X, typical_row, strict=True)]
    return np.column_stack(np.broadcast_arrays(*values)).astype(float)


def _add_trajectory(scene: Scene, trajectory: Trajectory) -> Scene:
    return replace(scene, trajectories=[*scene.trajectories, trajectory])


def _add_readout(scene: Scene, label: str, series: Series, style: TrajectoryStyle) -> Scene:
    """Add a readout item. The readout displays only series of the current run, so `series` is added to that."""
    current = replace(scene.current, series=scene.current.series | {label: series})
    readout = [*scene.readout, SeriesValue(label, label, style.colour)]
    return replace(scene, trajectories=[current, *scene.trajectories[1:]], readout=readout)


def _add_note(scene: Scene, note: str) -> Scene:
    return replace(scene, note=f"{scene.note} {note}".strip())
