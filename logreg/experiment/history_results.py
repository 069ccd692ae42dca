"""What a run's history shows: its metrics at each step, its diagnosis, and the step at which it converges."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from logreg.analysis.curves import compute_history_metrics
from logreg.analysis.diagnosis import Diagnosis, diagnose_run
from logreg.analysis.landscape import get_objective_name
from logreg.analysis.optimizer_comparison import compute_target_objective, find_settling_step
from logreg.config.setting import Stage
from logreg.estimator import LogisticRegression, Metrics
from logreg.experiment.caching import cached
from logreg.experiment.fitting import OBJECTIVE_SETTINGS, create_estimator, get_quick_optimum
lazy from logreg.experiment.run import Run, restore_full_resolution


def get_thresholds(run: Run) -> np.ndarray:
    """Return the threshold slider's stops, including the experiment's threshold."""
    return _compute_thresholds(run.resolution.threshold_step, run.experiment.threshold)


@lru_cache(maxsize=8)
def _compute_thresholds(step: int, threshold: float) -> np.ndarray:
    return np.union1d(np.arange(step, 100, step) / 100, threshold)


def get_metrics(run: Run) -> Mapping[str, Metrics]:
    """Return the history's metrics by split name, at each of `get_thresholds`."""
    return _compute_metrics(run, tuple(get_thresholds(run).tolist()))


@cached(Stage.TRAINING)
def _compute_metrics(run: Run, thresholds: tuple[float, ...]) -> Mapping[str, Metrics]:
    compute = partial(compute_history_metrics, run.model, thresholds=np.array(thresholds))
    return frozendict(
        {
            split: compute(X, y, sample_weight=run.dataset.sample_weights.get(split))
            for split, (X, y) in run.dataset.splits.items()
        }
    )


def select_threshold_metrics(run: Run) -> Mapping[str, Metrics]:
    column = int(np.searchsorted(get_thresholds(run), run.experiment.threshold)) if run.dataset.is_binary else 0
    return {
        split: replace(metrics, correct_count=metrics.correct_count[:, [column]])
        for split, metrics in get_metrics(run).items()
    }


def get_diagnosis(run: Run) -> Diagnosis:
    return _compute_diagnosis(restore_full_resolution(run), run.advise)


@cached(Stage.DECISION, max_entries=2)
def _compute_diagnosis(run: Run, advise: bool) -> Diagnosis:
    def create_trial_estimator(fix: dict[str, Any]) -> LogisticRegression:
        """Apply `fix` as its button does, which may also reset a dragged start."""
        return create_estimator(Run(run.experiment.with_user_changes(fix), run.cache, run.cache_namespace))

    return diagnose_run(
        run.model, *run.dataset.training_rows, run.curves["Training"], run.curves.get("Test"),
        get_quick_optimum(run), run.dataset.splits.get("Test"), advise, create_trial_estimator,
    )  # fmt: skip


@cached(Stage.ROWS, include=OBJECTIVE_SETTINGS)
def get_target_objective(run: Run) -> float | None:
    """Return the highest objective that counts as converged, or None if the minimum is unknown or does not exist."""
    optimum = get_quick_optimum(run)
    if optimum is None or not optimum.converged_:
        return None
    X, y, sample_weight = run.dataset.get_weighted_rows()
    return compute_target_objective(float(optimum.objective(X, y, optimum.weights_, sample_weight)[0]))


def get_objective_history(run: Run) -> np.ndarray:
    """Return the training objective, with its class weights and penalties, at each recorded step."""
    is_plain_cost = get_objective_name(run.model) == "cost"
    return run.curves["Training"].cost if is_plain_cost else _compute_objective_history(run)


@cached(Stage.TRAINING)
def _compute_objective_history(run: Run) -> np.ndarray:
    X, y, sample_weight = run.dataset.get_weighted_rows()
    return run.model.objective(X, y, run.model.history_.weights, sample_weight)


def find_convergence_step(run: Run) -> int | None:
    """Return the `find_settling_step` of the run's recorded steps, or None if it has no known optimum."""
    target = get_target_objective(run)
    return None if target is None else find_settling_step(get_objective_history(run), target)
