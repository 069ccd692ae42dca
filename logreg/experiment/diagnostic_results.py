"""Cached regression diagnostics of a run's `fit_result`, for two classes."""

import numpy as np
import pandas as pd

from logreg.analysis.regression.calibration import CalibrationCheck, check_calibration
from logreg.analysis.regression.collinearity import check_collinearity
from logreg.analysis.regression.deletion import (
    Deletion,
    InfluenceCheck,
    check_influence,
    compute_deletion,
    refit_without,
)
from logreg.analysis.regression.inputs import FittedRows
from logreg.analysis.regression.linearity import PartialResiduals, check_linearity, compute_partial_residuals
from logreg.config.setting import Stage
from logreg.datasets import Dataset
from logreg.experiment.caching import cached
from logreg.experiment.fit_result import FIT_SETTINGS
from logreg.experiment.run import Run


@cached(Stage.TRAINING, include=FIT_SETTINGS)
def get_fitted_rows(run: Run) -> FittedRows:
    dataset = run.dataset
    return FittedRows.from_cases(run.fit_result.model, dataset.X_train, dataset.y_train, _assign_groups(dataset))


def _assign_groups(dataset: Dataset) -> np.ndarray:
    """Return each case's observation. A row of frequencies has one class, so rows with equal features are pooled."""
    X = dataset.X_train
    if dataset.recipe.counts:
        return X.groupby(list(X), sort=False, observed=True).ngroup().to_numpy()
    return X.index.factorize()[0]


@cached(Stage.TRAINING, include=FIT_SETTINGS)
def get_calibration(run: Run) -> CalibrationCheck:
    return check_calibration(get_fitted_rows(run))


@cached(Stage.TRAINING, include=FIT_SETTINGS)
def get_linearity(run: Run) -> pd.DataFrame:
    return check_linearity(get_fitted_rows(run))


@cached(Stage.TRAINING, include=FIT_SETTINGS)
def get_linearity_without(run: Run, index: int) -> pd.DataFrame | None:
    """Return the linearity tests without the observation `index`, or None if that fit has no standard errors."""
    refit = refit_without(get_fitted_rows(run), index)
    return check_linearity(refit) if refit and refit.model.information_ else None


@cached(Stage.TRAINING, include=FIT_SETTINGS, max_entries=12)
def get_partial_residuals(run: Run, name: str) -> PartialResiduals:
    return compute_partial_residuals(get_fitted_rows(run), name)


@cached(Stage.TRAINING, include=FIT_SETTINGS)
def get_influence(run: Run) -> InfluenceCheck | None:
    return check_influence(get_fitted_rows(run), lambda index: get_deletion(run, index))


@cached(Stage.TRAINING, include=FIT_SETTINGS, max_entries=8)
def get_deletion(run: Run, index: int) -> Deletion | None:
    return compute_deletion(get_fitted_rows(run), index)


@cached(Stage.TRAINING, include=FIT_SETTINGS)
def get_collinearity(run: Run) -> pd.DataFrame:
    return check_collinearity(get_fitted_rows(run))
