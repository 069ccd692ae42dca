"""Estimator parameters for tests that are parametrised over optimizers."""

from logreg import LogisticRegression
from logreg.estimator.hyperparameters import find_ignored_parameters


def reset_ignored_parameters(model):
    """Reset the parameters that `model`'s optimizer ignores to their defaults, so that `fit` does not warn."""
    defaults = LogisticRegression().get_params()
    return model.set_params(**{name: defaults[name] for name in find_ignored_parameters(model)})
