"""The models of a run: the trained one, the exact fits, and those of the learning curve."""

from copy import copy
from dataclasses import fields, replace
from functools import partial

import numpy as np
from sklearn.base import clone

from logreg.analysis.learning_curves import LearningPath, choose_increment, compute_learning_path
from logreg.config.experiment import list_setting_names
from logreg.config.setting import Stage
from logreg.config.training_settings import ObjectiveSettings, ReferenceSettings
from logreg.errors import DataError
from logreg.estimator import LogisticRegression
from logreg.experiment.caching import cached
from logreg.experiment.fit_result import FIT_KIND_OVERRIDES, FitResult, explain_fit_kind, select_fit_kind
from logreg.experiment.resource_estimates import estimate_fit_bytes, estimate_optimum_seconds
from logreg.experiment.term_selection import get_term_arguments
lazy from logreg.experiment.run import Run, restore_full_resolution

ESTIMATOR_SETTINGS = list_setting_names(Stage.TRAINING, Stage.DECISION)
OBJECTIVE_SETTINGS: list[str] = [field.name for field in fields(ObjectiveSettings)]
MAX_CURVE_SIZES = 200
FINAL_STEP_COUNT = 9  # downsampling keeps this many consecutive steps at the end, so that an oscillation is visible
MAX_QUICK_OPTIMUM_SECONDS = 0.55


def create_estimator(run: Run) -> LogisticRegression:
    """Return a new, unfitted estimator with the run's parameters."""
    if run.external_fit:
        return clone(run.external_fit.model)
    parameters = {name: getattr(run.experiment, name) for name in ESTIMATOR_SETTINGS}
    if start := parameters.pop("start"):  # dragged on the landscape
        parameters["init"] = start
    if not run.dataset.ordered:
        parameters["family"] = "auto"
    return LogisticRegression(**parameters | get_term_arguments(run.experiment, run.dataset.X_train))


def get_model(run: Run) -> LogisticRegression:
    """Return the trained model, with the run's threshold and at most `run.resolution.max_steps` steps of history."""
    model = _copy_with_threshold(_train_model(restore_full_resolution(run)), run)
    history, max_steps = model.history_, run.resolution.max_steps
    if max_steps is not None and (step_count := len(history.epoch)) > max_steps:
        evenly_spaced = np.linspace(0, step_count - 1, max_steps - FINAL_STEP_COUNT).round().astype(int)
        steps = np.union1d(evenly_spaced, np.arange(step_count - FINAL_STEP_COUNT, step_count))
        model.history_ = replace(history, **{name: values[steps] for name, values in vars(history).items()})
    return model


@cached(Stage.TRAINING)
def _train_model(run: Run) -> LogisticRegression:
    return create_estimator(run).fit_copy(*run.dataset.training_rows)


def get_unpainted_model(run: Run) -> LogisticRegression:
    """Return the model trained without the painted edits."""
    return Run(replace(run.experiment, added=(), removed=()), run.cache, "unpainted").model


def get_quick_optimum(run: Run) -> LogisticRegression | None:
    """Return the optimum, or None if it is too slow for interactive use, or a penalised fit did not reach it."""
    if estimate_optimum_seconds(run.model) >= MAX_QUICK_OPTIMUM_SECONDS:
        return None
    return run.optimum if run.optimum.converged_ or not run.optimum.settings_.penalised else None


def get_exact_fit(run: Run, kind: str) -> LogisticRegression:
    """Return the exact fit of `kind`, a key of `FIT_KIND_OVERRIDES`, with the run's threshold."""
    return _copy_with_threshold(_fit_exact(run, kind), run)


@cached(
    Stage.ROWS,
    include=OBJECTIVE_SETTINGS,
    max_entries=len(FIT_KIND_OVERRIDES),
    estimate_bytes=estimate_fit_bytes,
)
def _fit_exact(run: Run, kind: str) -> LogisticRegression:
    estimator = create_estimator(run).set_params(**FIT_KIND_OVERRIDES[kind])
    return estimator.optimum(*run.dataset.get_weighted_rows())


def _copy_with_threshold(cached_model: LogisticRegression, run: Run) -> LogisticRegression:
    model = copy(cached_model)
    model.threshold = run.experiment.threshold
    return model


def get_final_state(run: Run) -> FitResult:
    """Return the model after the last epoch."""
    return FitResult(run.model, run.dataset.rows_description, "run")


def select_fit_result(run: Run) -> FitResult:
    """Return the exact fit that `estimation` selects, or the run's final state if `fit` is "run" or there is none."""
    if run.experiment.fit == "run":
        return get_final_state(run)
    try:
        optimum = run.optimum
    except DataError as error:  # the exact fit exceeds a size limit
        return replace(get_final_state(run), note=f"There is no exact fit. {error}")
    kind = select_fit_kind(partial(get_exact_fit, run), run.experiment.estimation)
    note = explain_fit_kind(kind, optimum, run.experiment.estimation)
    return FitResult(get_exact_fit(run, kind), run.dataset.rows_description, kind, note)


def get_curve_increment(run: Run) -> int:
    """Return the learning curve's increment: the setting, unless it is unset or exceeds `MAX_CURVE_SIZES` sizes."""
    row_count, requested = len(run.dataset.y_train), run.experiment.increment
    if requested is None:
        return choose_increment(row_count, 50 if run.dataset.X_train.size < 20_000 else 10)
    return requested if requested * MAX_CURVE_SIZES >= row_count else choose_increment(row_count, MAX_CURVE_SIZES)


@cached(Stage.LEARNING_CURVE, exclude=[field.name for field in fields(ReferenceSettings)])
def get_learning_path(run: Run) -> LearningPath:
    experiment, (X, y, sample_weight) = run.experiment, run.dataset.get_weighted_rows()
    test = run.dataset.get_weighted_rows("Test") if "Test" in run.dataset.splits else None
    return compute_learning_path(
        create_estimator(run), X, y, test,
        get_curve_increment(run), experiment.repeats, experiment.shuffle, experiment.budget, sample_weight,
    )  # fmt: skip
