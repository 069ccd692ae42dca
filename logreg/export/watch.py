"""`watch`, which embeds the player in a notebook for an already fitted model."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from logreg.analysis.curves import validate_test_set, warn_about_omitted_sample_weight
from logreg.charts.learning_curve_scene import build_learning_curve_scene
from logreg.charts.playground_scenes import build_curves_scene, build_landscape_scene, build_weights_scene
from logreg.charts.scene import Scene
from logreg.charts.threshold_scene import build_threshold_scene
from logreg.config.data_settings import UPLOAD
from logreg.config.experiment import DEFAULT_EXPERIMENT, list_setting_names
from logreg.config.setting import Stage
from logreg.config.view_settings import MAX_PINS, MAX_RUN_NAME_LENGTH
from logreg.datasets import Dataset, Recipe
from logreg.datasets.detection.image_columns import detect_feature_image
from logreg.errors import DataError
from logreg.estimator import LogisticRegression
from logreg.estimator.input_validation import select_complete_rows
from logreg.experiment.named_runs import NamedRun
from logreg.experiment.run import ExternalFit, Run
from logreg.experiment.threshold_results import get_positive_class
from logreg.export.replay import render_replay_page
from logreg.export.scene_bundle import build_single_scene_bundle
from logreg.export.site.contents import build_model_page_scene
from logreg.formatting import format_label, truncate_text
from logreg.trainer.state import History

HEIGHT_PIXELS = 600
MAX_MODELS = 1 + MAX_PINS
SINGLE_MODEL_VIEWS = ("threshold", "model")
VIEWS: dict[str, Callable[[Run, Sequence[NamedRun]], Scene]] = {
    "curves": build_curves_scene,
    "landscape": build_landscape_scene,
    "weights": build_weights_scene,
    "threshold": lambda run, _runs: build_threshold_scene(run, get_positive_class(run)),
    "model": lambda run, _runs: build_model_page_scene(run),
    "learning_curve": build_learning_curve_scene,
}


@dataclass(frozen=True)
class Player:
    """HTML that a notebook displays in a sandboxed iframe, which isolates its keyboard events and global names."""

    html: str = field(repr=False)  # a standalone document

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="Logreg Lab" sandbox="allow-scripts allow-downloads" srcdoc="{escape(self.html)}" '
            f'style="width: 100%; height: {HEIGHT_PIXELS}px; border: 0"></iframe>'
        )


def watch(
    model: LogisticRegression | Mapping[str, LogisticRegression | History],
    X: Any,
    y: Any,
    test: Any = None,
    *,
    sample_weight: Any = None,
    view: str | None = None,
    count_updates: bool = False,
    **curve: Any,
) -> Player:
    """Play a fitted model's training over its rows. `test` is (X, y) or (X, y, sample_weight).

    `view` is "curves", "landscape", "weights", "threshold", "model" or "learning_curve". The last takes `increment`,
    `repeats`, `shuffle` and `budget`. The default is "weights" if the columns are an image's pixels, or else "curves".
    As in `fit`, rows with a missing value or a `sample_weight` of 0 are dropped.

    A dict of models by name plays them on one timeline: of epochs or, with `count_updates`, of updates. A value after
    the first may be a `History` of flat weights of the first model.
    """
    models = _validate_models(model)
    if view is not None and view not in VIEWS:
        raise DataError(f"view must be one of {', '.join(VIEWS)}, not {view!r:.60}.")
    if view in SINGLE_MODEL_VIEWS and len(models) > 1:
        raise DataError(f"view={view!r} shows one model, and model has {len(models)}. Give one of them.")
    if (
        view == "learning_curve"
        and isinstance(model, Mapping)
        and any(isinstance(value, History) for value in model.values())
    ):
        raise DataError("view='learning_curve' trains each model again, which a History does not allow. Give models.")
    validate_test_set(test)
    if unknown := curve.keys() - list_setting_names(Stage.LEARNING_CURVE):
        raise DataError(f"watch has no argument {min(unknown)!r:.60}.")
    runs = []
    for index, (name, fitted) in enumerate(models.items()):
        warn_about_omitted_sample_weight(fitted, sample_weight)
        run = _create_run(fitted, (X, y, sample_weight), test, curve | {"count_updates": count_updates})
        runs.append(NamedRun(truncate_text(name, MAX_RUN_NAME_LENGTH), run, index - 1 if index else None))

    run = runs[0].run
    scene = VIEWS[view or run.view](run, runs if len(runs) > 1 else ())
    title = f"{'Models' if len(runs) > 1 else 'A model'} of {run.dataset.target}"
    subtitle = scene.subject or f"On {run.dataset.rows_description}"
    return Player(render_replay_page(title, subtitle, *build_single_scene_bundle("run", scene)))


def _validate_models(argument: Any) -> dict[str, LogisticRegression]:
    """Return the fitted models of the argument `model`, by name."""
    values = {str(name): value for name, value in argument.items()} if isinstance(argument, Mapping) else {"": argument}
    if not 1 <= len(values) <= MAX_MODELS:
        raise DataError(f"model has {len(values)} models. Give 1 to {MAX_MODELS}.")
    models: dict[str, LogisticRegression] = {}
    for name, value in values.items():
        first = next(iter(models.values()), None)
        model = _copy_with_history(first, value, name) if first is not None and isinstance(value, History) else value
        if not (isinstance(model, LogisticRegression) and hasattr(model, "history_")):
            subject = f"model[{name!r:.60}] must be" if isinstance(argument, Mapping) else "watch needs"
            raise DataError(f"{subject} a LogisticRegression of this package that has been fitted. Call fit first.")
        if first is not None and model.order_.tolist() != first.order_.tolist():
            raise DataError(f"model[{name!r:.60}] has other classes than the first model, or another order of them.")
        models[name] = model
    return models


def _copy_with_history(model: LogisticRegression, history: History, name: str) -> LogisticRegression:
    update, epoch, weights = np.asarray(history.update), np.asarray(history.epoch), np.asarray(history.weights, float)
    has_valid_times = epoch.ndim == 1 and len(epoch) and update.shape == epoch.shape
    if not (has_valid_times and (np.diff([update, epoch]) > 0).all()):
        raise DataError(f"model[{name!r:.60}] needs update and epoch of equal length, each strictly increasing.")
    if weights.shape != (shape := (len(epoch), len(model.weights_))) or not np.isfinite(weights).all():
        raise DataError(f"model[{name!r:.60}].weights must be finite numbers of shape {shape}.")
    other = model.with_weights(weights[-1])
    other.history_ = History(update, epoch.astype(float), weights)
    return other


def _create_run(model: LogisticRegression, training: Any, test: Any, settings: Mapping[str, Any]) -> Run:
    dataset = _build_dataset(model, training, test)
    experiment = replace(
        DEFAULT_EXPERIMENT, data=UPLOAD, optimizer=model.settings_.optimizer, threshold=model.threshold, fit="run"
    )
    external_fit = ExternalFit(dataset, _convert_model(model, dataset))
    return Run(experiment.with_settings(settings), external_fit=external_fit)


def _build_dataset(model: LogisticRegression, training: Any, test: Any) -> Dataset:
    """Return the complete rows as a dataset."""
    y_name, sample_weights = getattr(training[1], "name", None), {}
    target = "y" if y_name in (None, "") else str(y_name)
    classes = tuple(format_label(label) for label in model.order_.tolist())

    def convert_split(split: str, X: Any, y: Any, sample_weight: Any = None) -> tuple[pd.DataFrame, pd.Series]:
        """Convert `X` to the numeric and categorical columns that the model uses, and `y` to class labels."""
        encoder = model.encoder_
        columns, labels, counts, _ = select_complete_rows(encoder, model.order_, X, y, sample_weight)
        if sample_weight is not None:
            sample_weights[split] = counts
        encoder.transform(columns)  # raises DataError for an unseen level
        frame = pd.DataFrame(columns.to_floats(encoder.numeric_columns), columns=list(encoder.numeric_columns))
        for column, levels in encoder.levels.items():
            frame[column] = pd.Categorical.from_codes(columns.encode_levels(column, levels), levels)
        return frame, pd.Series(pd.Categorical.from_codes(labels, classes), name=target)

    X_train, y_train = convert_split("Training", *training)
    X_test, y_test = (X_train.iloc[:0], y_train.iloc[:0]) if test is None else convert_split("Test", *test)
    if y_train.nunique() < len(classes):
        raise DataError("X and y lack one of the model's classes. Give the rows that it was fitted to.")
    is_ordered, row_count = model.family_ == "ordinal", len(y_train) + len(y_test)
    dataset = Dataset(X_train, y_train, X_test, y_test, target, classes, is_ordered, Recipe(), (), (), row_count)
    return replace(dataset, image=detect_feature_image(model.encoder_.columns, X_train), sample_weights=sample_weights)


def _convert_model(model: LogisticRegression, dataset: Dataset) -> LogisticRegression:
    """Return a copy of `model` that accepts `dataset`: named columns, dates as numbers, and classes as strings."""
    adapted = copy(model)
    adapted.encoder_ = replace(model.encoder_, has_names=True, time_kinds={})
    adapted.order_, adapted.classes = np.array(dataset.classes, object), list(dataset.classes)
    # The dataset lacks the columns that the model does not use, so a refit must not refer to them.
    settings, columns = model.settings_, set(dataset.X_train)
    adapted.dropped = [name for name in settings.dropped if name in columns]
    adapted.interactions = [pair for pair in settings.interactions if columns.issuperset(pair)]
    adapted.baselines = {name: level for name, level in settings.baselines.items() if name in columns}
    if isinstance(settings.class_weight, tuple):
        adapted.class_weight = dict(zip(dataset.classes, settings.class_weight, strict=True))
    return adapted
