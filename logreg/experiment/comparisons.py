"""Comparisons of a run with its variants: sweeps, grids, coefficient paths and pinned runs."""

from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from logreg.analysis.optimizer_comparison import OptimizerComparison, OptimizerTrial, compare_optimizers
from logreg.analysis.sweeps import (
    Elbow,
    GridSearchResult,
    Sweep,
    SweepTrial,
    compute_coefficient_paths,
    find_epoch_elbow,
    run_rate_epoch_grid,
    run_sweep,
)
from logreg.config.experiment import SETTINGS
from logreg.config.setting import Stage
from logreg.config.training_settings import OptimizerSettings
from logreg.errors import DataError
from logreg.estimator import EXACT_FIT_PARAMETERS
from logreg.experiment.caching import cached
from logreg.experiment.control_specs import NEWTON_INACTIVE_REASONS, explain_inactive_setting
from logreg.experiment.fit_result import FitResult, fit_finished_models
from logreg.experiment.fitting import create_estimator
from logreg.experiment.pins import Pin
from logreg.experiment.run import Run, reset_run_settings

DEFAULT_SWEEP_VALUES: dict[str, tuple[Any, ...]] = {
    "learning_rate": (0.003, 0.03, 0.3, 3.0, 30.0),
    "epochs": (3, 10, 30, 100, 300),
    "batch_size": (1, 8, 32, 128, None),
    "optimizer": ("gd", "momentum", "adam", "newton"),
    "l2": (0.0, 0.001, 0.01, 0.1, 1.0),
    "l1": (0.0, 0.001, 0.01, 0.1, 0.3),
    "degree": (1, 2, 3, 4, 6),
    "threshold": (0.1, 0.3, 0.5, 0.7, 0.9),
}
FIT_INDEPENDENT_SETTINGS = ("l2", "l1", "degree", "threshold")  # the other settings affect only the descent
OPTIMIZER_SETTINGS = [field.name for field in fields(OptimizerSettings)]
GRID_RATES = (0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
GRID_EPOCHS = (1, 3, 10, 30, 100, 300, 1_000)
PATH_PENALTIES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


def list_sweepable_settings(run: Run) -> list[str]:
    return [name for name in DEFAULT_SWEEP_VALUES if not explain_inactive_setting(name, run)]


def get_swept_setting(run: Run) -> str:
    """Return the setting `swept`, or "l2" if that setting has no effect on this run."""
    return run.experiment.swept if run.experiment.swept in list_sweepable_settings(run) else "l2"


def get_default_sweep_values(run: Run, setting: str) -> tuple[Any, ...]:
    if setting == "learning_rate" and not run.experiment.standardize:
        return _choose_unscaled_rates(run)[1:-1]
    if setting == "degree" and (feature_count := run.dataset.X_train.shape[1]) > 2:
        return (1, 2, 3) if feature_count <= 10 else (1, 2)  # the term count grows as feature_count ** degree
    return DEFAULT_SWEEP_VALUES[setting]


def list_sweep_options(run: Run, setting: str) -> list[Any]:
    """Return the values of `setting` that a user can add to its sweep."""
    declaration = SETTINGS[setting]
    if declaration.choices:
        return list(declaration.choices)
    values = [*get_default_sweep_values(run, setting), getattr(run.experiment, setting)]
    if not declaration.stops:
        values += range(1, 9) if setting == "degree" else [index / 20 for index in range(1, 20)]
    return declaration.merge_stops(*values)


def get_sweep_fit_kind(run: Run, setting: str) -> str:
    """Return "exact" if a sweep of `setting` compares exact fits, and "run" if it compares final states."""
    return run.experiment.fit if setting in FIT_INDEPENDENT_SETTINGS else "run"


def get_sweep(run: Run, setting: str, values: tuple[Any, ...]) -> Sweep:
    """Cross-validate each of `values`. Exact fits are selected as `Run.fit_result` is, so none has diverged."""
    if get_sweep_fit_kind(run, setting) == "run":
        return _compute_sweep(reset_run_settings(run, setting), setting, values, None)
    return _compute_sweep(
        reset_run_settings(run, setting, *OPTIMIZER_SETTINGS), setting, values, run.experiment.estimation
    )


@cached(Stage.DECISION)
def _compute_sweep(run: Run, setting: str, values: tuple[Any, ...], estimation: str | None) -> Sweep:
    """Compare the exact fits that `estimation` selects or, if it is None, final states."""
    estimator, (X, y) = create_estimator(run), run.dataset.training_rows
    if setting == "degree":  # dragged starting weights are valid for one degree only
        estimator.set_params(init=run.experiment.init)
    if estimation is None:
        return run_sweep(estimator, X, y, setting, values)
    return run_sweep(estimator, X, y, setting, values, partial(fit_finished_models, estimation=estimation))


def get_fit_kind(run: Run, setting: str, trial: SweepTrial) -> str:
    """Return the `FitResult.kind` of a trial's model."""
    if get_sweep_fit_kind(run, setting) == "run":
        return "run"
    if trial.model.firth:
        return "firth"
    requested_l2 = trial.value if setting == "l2" else run.experiment.l2
    return "exact" if trial.model.l2 == requested_l2 else "penalised"


def get_trial_settings(run: Run, setting: str, trial: SweepTrial) -> dict[str, Any]:
    """Return the changes after which the run ends at the trial's model. No run ends at a substitute for the optimum."""
    settings = {setting: trial.value}
    if setting == "degree":
        settings["start"] = ()
    if get_fit_kind(run, setting, trial) == "exact":
        settings |= EXACT_FIT_PARAMETERS | {"start": ()}
        # Newton's method stops by itself, and may spend half of its epochs on a warm start.
        if 2 * trial.model.history_.epoch[-1] < min(run.experiment.epochs, EXACT_FIT_PARAMETERS["epochs"]):
            del settings["epochs"]
    return settings


def create_trial_run(run: Run, setting: str, trial: SweepTrial) -> Run:
    """Return the run that loading a trial opens."""
    return Run(run.experiment.with_user_changes(get_trial_settings(run, setting, trial)), run.cache, "sweep")


@cached(Stage.DECISION, exclude=("optimizer",))
def get_optimizer_comparison(run: Run, optimizers: tuple[str, ...]) -> OptimizerComparison:
    try:
        optimum = run.optimum if FitResult(run.optimum, run.dataset.rows_description, "exact").is_converged else None
    except DataError:  # the exact fit exceeds a size limit
        optimum = None
    return compare_optimizers(create_estimator(run), *run.dataset.training_rows, optimizers, optimum)


def get_optimizer_settings(trial: OptimizerTrial) -> dict[str, Any]:
    """Return the changes after which the run ends at the trial's model."""
    return {"optimizer": trial.optimizer, "epochs": trial.model.epochs}


def get_coefficient_paths(run: Run, penalty: str) -> pd.DataFrame:
    return _compute_coefficient_paths(reset_run_settings(run, penalty), penalty)


@cached(Stage.TRAINING, exclude=("learning_rate", "epochs", "batch_size", "optimizer"))
def _compute_coefficient_paths(run: Run, penalty: str) -> pd.DataFrame:
    return compute_coefficient_paths(create_estimator(run), *run.dataset.training_rows, penalty, PATH_PENALTIES)


@cached(Stage.DECISION, exclude=("learning_rate", "epochs"))
def get_rate_epoch_grid(run: Run) -> GridSearchResult:
    rates = GRID_RATES if run.experiment.standardize else _choose_unscaled_rates(run)
    return run_rate_epoch_grid(create_estimator(run), *run.dataset.training_rows, rates, GRID_EPOCHS)


@cached(Stage.DECISION, exclude=("epochs",))
def get_epoch_elbow(run: Run, max_epochs: int) -> Elbow:
    """Return the elbow of a run of `max_epochs`, so that setting `epochs` to the elbow does not move it."""
    return find_epoch_elbow(create_estimator(run).set_params(epochs=max_epochs), *run.dataset.training_rows)


def build_pin_table(pins: list[Pin]) -> pd.DataFrame:
    """Return a column per pin, with its main settings, any others that differ, and its final training metrics.

    The last column, `differs`, marks the settings whose values are not all equal.
    """
    rows = {}
    for name, setting in SETTINGS.items():
        values = [getattr(pin.experiment, name) for pin in pins]
        cells = [setting.format_value(value) for value in values]
        if name == "data":
            values = cells = [pin.data_title for pin in pins]
        if name == "family":
            values = cells = [pin.model.family_.capitalize() for pin in pins]
        if name in NEWTON_INACTIVE_REASONS:
            cells = [
                "" if pin.experiment.optimizer == "newton" else cell for pin, cell in zip(pins, cells, strict=True)
            ]
        differs = len(set(values)) > 1 and name not in ("added", "removed", "run_name")
        if differs or name in ("data", "learning_rate", "epochs", "batch_size", "optimizer"):
            rows[setting.label] = [*cells, differs]
    rows["Training cost"] = [*(f"{pin.cost[-1]:.4g}" for pin in pins), False]
    rows["Training accuracy"] = [*(f"{pin.accuracy[-1]:.1%}" for pin in pins), False]
    return pd.DataFrame.from_dict(rows, orient="index", columns=[*(pin.name for pin in pins), "differs"])


def _choose_unscaled_rates(run: Run) -> tuple[float, ...]:
    """Return seven powers of ten around the rate at which descent starts to overshoot, about 10 / mean(x²)."""
    X = run.dataset.X_train.select_dtypes(float).to_numpy()
    log_squared_scale = 2 * np.log10(np.abs(X).mean(axis=0).max(initial=1))
    min_exponent = int(np.clip(-round(log_squared_scale) - 2, -9, -4))
    return tuple(float(f"1e{exponent}") for exponent in range(min_exponent, min_exponent + 7))
