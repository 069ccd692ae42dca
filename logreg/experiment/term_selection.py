"""Filtering of an experiment's interactions, baselines and dropped columns by the features in use."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from logreg.config.experiment import Experiment

type Pair = tuple[str, str]


def is_category(X: pd.DataFrame, name: str) -> bool:
    return X[name].dtype == "category"


def get_term_arguments(experiment: Experiment, X: pd.DataFrame) -> dict[str, Any]:
    """Return the estimator's `interactions`, `baselines` and `dropped`, ignoring columns that are not in `X`."""
    dropped = [name for name in X if name in experiment.dropped]
    interactions = [pair for pair in experiment.interactions if is_valid_interaction(pair, X, dropped)]
    if len(dropped) == X.shape[1] and not interactions:  # a model needs a term
        dropped = []
    baselines = {
        name: level
        for name, level in experiment.baselines
        if name in X and name not in dropped and is_category(X, name) and level in X[name].cat.categories
    }
    return {"interactions": interactions or None, "baselines": baselines or None, "dropped": dropped or None}


def is_valid_interaction(pair: Pair, X: pd.DataFrame, dropped: Sequence[str]) -> bool:
    """Return whether `pair` can be fitted. An interaction with a categorical column needs both main effects."""
    if not all(name in X for name in pair):
        return False
    if any(is_category(X, name) for name in pair):
        return pair[0] != pair[1] and not any(name in dropped for name in pair)
    return True


def find_unused_columns(experiment: Experiment, X: pd.DataFrame) -> frozenset[str]:
    """Return the dropped columns that are in no interaction."""
    if not experiment.dropped:
        return frozenset()
    arguments = get_term_arguments(experiment, X)
    return frozenset(arguments["dropped"] or ()).difference(*arguments["interactions"] or ())
