"""The cached results of the Weights view."""

import math
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from logreg.analysis.mistakes import MistakeHistory, compute_mistake_history
from logreg.analysis.regularisation_path import compute_regularisation_path, compute_term_scales, get_slopes
from logreg.config.setting import Stage
from logreg.errors import DataError
from logreg.estimator import LogisticRegression
from logreg.experiment.caching import cached
from logreg.experiment.fitting import OBJECTIVE_SETTINGS, create_estimator
from logreg.experiment.resource_estimates import estimate_fit_bytes, estimate_optimum_seconds
from logreg.experiment.run import Run

PENALTY_SETTINGS = ("l1", "l2")
PATH_EXPONENTS = {"l1": (-4, 0), "l2": (-4, 1)}  # the range of a path, in powers of ten
TYPICAL_STRENGTH = 0.01  # of a path's penalties, for the estimate of one fit's time
MAX_FIT_SECONDS = 1.0  # a slower model has no path
MAX_FINE_FIT_SECONDS = 0.03  # a slower model's path has fewer points
WORST_ROW_COUNT = 10

type TermSlopes = dict[str, np.ndarray]  # standardised, by term name


@dataclass(frozen=True, eq=False)
class RegularisationPath:
    strengths: tuple[float, ...]  # ascending
    slopes: TermSlopes  # each (strengths, scores)


def get_term_scales(run: Run, model: LogisticRegression) -> np.ndarray:
    """Return the factors that standardise the slopes of `model`, which was trained on the rows of `run`."""
    return compute_term_scales(model, run.dataset.X_train, run.dataset.sample_weights.get("Training"))


def get_final_slopes(run: Run, model: LogisticRegression) -> TermSlopes:
    return dict(zip(model.feature_names_, (get_slopes(model) * get_term_scales(run, model)).T, strict=True))


@cached(Stage.TRAINING, exclude=PENALTY_SETTINGS, max_entries=2)
def get_unpenalised_slopes(run: Run) -> TermSlopes:
    """Return the final slopes of the same training without a penalty, or no slopes if that cannot be trained."""
    if not run.model.settings_.penalised:
        return get_final_slopes(run, run.model)
    try:
        model = create_estimator(run).fit_copy(*run.dataset.get_weighted_rows(), l1=0.0, l2=0.0)
    except DataError:  # such as weights that overflow, or a fit over the memory budget
        return {}
    return get_final_slopes(run, model)


def get_regularisation_path(run: Run, penalty: str) -> RegularisationPath | None:
    """Return the path of `penalty`, over a range that includes the run's, or None if the model is too large."""
    model, typical_model = run.model, copy(run.model)
    changes: dict[str, Any] = {penalty: TYPICAL_STRENGTH}
    typical_model.settings_ = replace(model.settings_, **changes)
    if (fit_seconds := estimate_optimum_seconds(typical_model)) > MAX_FIT_SECONDS:
        return None
    penalties = {name: getattr(model.settings_, name) for name in PENALTY_SETTINGS}
    low, high = PATH_EXPONENTS[penalty]
    if strength := penalties.pop(penalty):
        low, high = min(low, math.floor(math.log10(strength))), max(high, math.ceil(math.log10(strength)))
    point_count = (high - low) * (6 if fit_seconds < MAX_FINE_FIT_SECONDS else 2) + 1
    return _compute_path(run, penalty, tuple(np.logspace(low, high, point_count).tolist()), *penalties.values())


@cached(
    Stage.ROWS,
    include=OBJECTIVE_SETTINGS,
    exclude=PENALTY_SETTINGS,
    max_entries=len(PENALTY_SETTINGS),
    estimate_bytes=estimate_fit_bytes,
)
def _compute_path(run: Run, penalty: str, strengths: tuple[float, ...], other_strength: float) -> RegularisationPath:
    """`other_strength` is only a cache key: the estimator already has it."""
    rows = run.dataset.get_weighted_rows()
    return RegularisationPath(strengths, compute_regularisation_path(create_estimator(run), *rows, penalty, strengths))


@cached(Stage.TRAINING)
def get_mistake_history(run: Run, split: str, thresholds: tuple[float, ...]) -> MistakeHistory:
    return compute_mistake_history(
        run.model, *run.dataset.get_weighted_rows(split), np.array(thresholds), WORST_ROW_COUNT
    )
