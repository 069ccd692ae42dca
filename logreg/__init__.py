"""Logistic regression from scratch, with the history of its training."""

# Each name is imported at its first use, so that the app can listen while Numba, pandas and scikit-learn still load.
lazy from logreg.analysis.curves import training_curves
lazy from logreg.analysis.learning_curves import learning_curve
lazy from logreg.analysis.likelihood import compute_glm_statistics
lazy from logreg.analysis.regression.collinearity import compute_vif
lazy from logreg.analysis.regression.goodness_of_fit import compute_hosmer_lemeshow
lazy from logreg.analysis.regression.influence import compute_influence
lazy from logreg.analysis.regression.marginal_effects import compute_marginal_effects
lazy from logreg.analysis.regression.profile import compute_profile_contrasts, compute_profile_intervals
lazy from logreg.datasets import (
    Recipe,
    circles_data,
    gaussian_data,
    load_sample,
    moons_data,
    new_rows,
    ordered_data,
    prepare,
    read_like,
    read_table,
    two_clouds_data,
    xor_data,
)
lazy from logreg.datasets.point_editing import paint
lazy from logreg.errors import DataError
lazy from logreg.estimator import LogisticRegression
lazy from logreg.export.watch import watch
lazy from logreg.implementation.notebook import check_implementation

__all__ = [
    "DataError",
    "LogisticRegression",
    "Recipe",
    "check_implementation",
    "circles_data",
    "compute_glm_statistics",
    "compute_hosmer_lemeshow",
    "compute_influence",
    "compute_marginal_effects",
    "compute_profile_contrasts",
    "compute_profile_intervals",
    "compute_vif",
    "gaussian_data",
    "learning_curve",
    "load_sample",
    "moons_data",
    "new_rows",
    "ordered_data",
    "paint",
    "prepare",
    "read_like",
    "read_table",
    "training_curves",
    "two_clouds_data",
    "watch",
    "xor_data",
]
