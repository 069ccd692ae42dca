"""The learning-rate map."""

import numpy as np
import pytest

from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.experiment.rate_map import RATES, compute_rate_map, estimate_rate_map_seconds


def get_rate_range(outcome, **settings):
    zones = [zone for zone in compute_rate_map(Run(Experiment(**settings))) if zone.outcome == outcome]
    return RATES[zones[0].first], RATES[zones[-1].last]


def test_rate_map_matches_the_hessian_stability_limit():
    """Gradient descent converges to an optimum only if rate < 2 / the Hessian's largest eigenvalue there."""
    run = Run(Experiment(separation=1.0))
    X = run.dataset.X_train
    design = np.column_stack([np.ones(len(X)), (X - X.mean()) / X.std(ddof=0)])
    p = run.optimum.predict_proba(X)[:, 1]
    limit = 2 / np.linalg.eigvalsh(design.T @ (design * (p * (1 - p))[:, None]) / len(X)).max()
    assert get_rate_range("converges", separation=1.0)[1] == pytest.approx(limit, rel=0.15)
    assert get_rate_range("overshoots", separation=1.0) == (pytest.approx(limit, rel=0.15), RATES[-1])
    assert get_rate_range("crawls", separation=1.0)[0] == RATES[0]


def test_rate_map_depends_on_batch_size_and_scaling():
    assert get_rate_range("converges", batch_size=8)[0] < get_rate_range("converges")[0] / 10
    assert (
        get_rate_range("overshoots", spread=4.0, standardize=False)[0]
        < get_rate_range("overshoots", spread=4.0)[0] / 10
    )


def test_the_rate_map_estimate_grows_with_rows_and_epochs():
    default, more_rows, more_epochs = (
        estimate_rate_map_seconds(Run(Experiment(**settings))) for settings in ({}, {"rows": 5_000}, {"epochs": 200})
    )
    assert more_rows / default == pytest.approx(10, rel=0.02)
    assert more_epochs / default == pytest.approx(2, rel=0.02)
