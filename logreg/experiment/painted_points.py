"""The reducer's handlers for the Paint view, and the edits of an experiment's painted points that they make.

Each handler acts on the latest experiment, which the browser may not have yet.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import batched, chain
from typing import Any

import numpy as np
import pandas as pd

from logreg.config.data_settings import MAX_PAINTED_POINTS
from logreg.config.experiment import Experiment
from logreg.datasets import Dataset
from logreg.errors import DataError
from logreg.experiment.loading import validate_data
from logreg.experiment.reducer import InputState, add_notices, apply_settings
from logreg.experiment.run import Run
from logreg.runtime.cache import ResultCache

ERASER = -1  # any other brush is a class index
ERASER_RADIUS = 0.03  # as a fraction of each axis range


def apply_brush_stroke(
    experiment: Experiment,
    dataset: Dataset,
    axes: Mapping[str, tuple[float, float]],
    click: tuple[float, float],
    brush: int,
) -> dict[str, Any]:
    """Return the settings that add or erase a point at `click`, whose coordinates are in the order of `axes`."""
    coordinates, features = dict(zip(axes, click, strict=True)), dataset.X_train.columns
    spans = np.array([np.ptp(axes[name]) for name in features])
    point = [round(coordinates[name], 3 - int(np.log10(span))) for name, span in zip(features, spans, strict=True)]
    if brush != ERASER:
        _validate_point_count(experiment)
        return {"added": (*experiment.added, *point, brush)}

    rows = pd.concat([dataset.X_train, dataset.X_test])
    distance = np.hypot(*((rows - point) / spans).to_numpy().T)
    nearest = distance.argmin()
    if distance[nearest] > ERASER_RADIUS:
        return {}
    if nearest >= len(dataset.X_train):
        raise DataError("That is a test row. Only training rows, the filled points, can be erased.")
    index = int(rows.index[nearest])
    if index < 0:  # a painted point
        offset = 3 * (-1 - index)
        return {"added": experiment.added[:offset] + experiment.added[offset + 3 :]}
    _validate_point_count(experiment)
    return {"removed": (*experiment.removed, index)}


def move_point(experiment: Experiment, source: int | Sequence[float], destination: Sequence[float]) -> dict[str, Any]:
    """Return the settings that move a training point to `destination`, which is (x, y, class index).

    `source` is the index of a data row, or the (x, y, class index) of a painted point, whose index shifts when
    another is erased. If that point has been erased or moved already, nothing changes.
    """
    if isinstance(source, int):
        if source in experiment.removed:
            return {}
        _validate_point_count(experiment, 2)
        return {"added": (*experiment.added, *destination), "removed": (*experiment.removed, source)}
    points: list[tuple[float, ...]] = list(batched(experiment.added, 3, strict=True))
    if tuple(source) not in points:
        return {}
    points[points.index(tuple(source))] = tuple(destination)
    return {"added": tuple(chain.from_iterable(points))}


def _validate_point_count(experiment: Experiment, point_count: int = 1) -> None:
    if experiment.painted_count + point_count > MAX_PAINTED_POINTS:
        raise DataError(f"A link holds {MAX_PAINTED_POINTS} painted points at most. Erase some, or clear the painting.")


def get_brush(state: InputState, class_count: int) -> int:
    """Return the selected brush, or the last class's if the selection is not valid for `class_count` classes."""
    return state.brush if state.brush is not None and state.brush < class_count else class_count - 1


def select_brush(state: InputState, brush: int) -> InputState:
    return replace(state, brush=brush)


def handle_click(
    state: InputState, click: Mapping[str, float], axes: Mapping[str, tuple[float, float]], cache: ResultCache
) -> InputState:
    """Add or erase a point at `click`, which has an "x" and a "y" on `axes`."""

    def compute_settings(dataset: Dataset) -> dict[str, Any]:
        if axes.keys() != set(dataset.X_train):
            raise DataError("The data changed before that click arrived, so nothing was painted.")
        brush = get_brush(state, len(dataset.classes))
        return apply_brush_stroke(state.experiment, dataset, axes, (click["x"], click["y"]), brush)

    return _apply_edit(state, compute_settings, cache)


def handle_move(state: InputState, move: Mapping[str, Any], cache: ResultCache) -> InputState:
    """Move a training point. `move` has the "source" and the "destination" of `move_point`."""
    return _apply_edit(state, lambda _: move_point(state.experiment, move["source"], move["destination"]), cache)


def _apply_edit(
    state: InputState, compute_settings: Callable[[Dataset], dict[str, Any]], cache: ResultCache
) -> InputState:
    """Validate each edit by itself, so that an invalid one does not discard the others of its request."""
    try:
        edited = apply_settings(state, compute_settings(Run(state.experiment, cache).dataset))
        validate_data(Run(edited.experiment, cache))
    except DataError as error:
        return add_notices(state, str(error))
    return edited
