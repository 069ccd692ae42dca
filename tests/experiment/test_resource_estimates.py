"""Estimates of an exact fit's memory and time, and wide fits in saved experiments."""

import numpy as np
import pytest

from benchmarks.timing import measure_peak_bytes
from logreg.experiment import Experiment, Run
from logreg.experiment.fitting import create_estimator, get_quick_optimum
from logreg.experiment.resource_estimates import estimate_fit_bytes
from logreg.export import saved


@pytest.mark.parametrize("settings", [{"data": "digits", "l2": 0.01}, {"data": "wine", "degree": 2}], ids=str)
def test_memory_estimate_is_close_to_the_peak_of_a_wide_fit(settings):
    run = Run(Experiment(optimizer="newton", **settings))
    estimator, rows = create_estimator(run), run.dataset.training_rows
    estimator.fit_copy(*rows)  # compiling takes memory too
    assert 0.4 < measure_peak_bytes(lambda: estimator.fit_copy(*rows)) / estimate_fit_bytes(run) < 1.2


def test_optimum_is_quick_only_where_it_needs_no_hessian(monkeypatch):
    monkeypatch.setattr("logreg.experiment.fitting.MAX_QUICK_OPTIMUM_SECONDS", 0.1)
    experiment = Experiment(data="digits", epochs=1)
    assert get_quick_optimum(Run(experiment)) is None
    assert get_quick_optimum(Run(experiment.with_settings({"l2": 0.01}))).converged_


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_saved_wide_fit_opens_with_the_same_weights(penalty):
    run = Run(Experiment(data="wine", degree=2, optimizer="newton", **{penalty: 0.01}))
    np.testing.assert_array_equal(saved.load(saved.save(run)).model.history_.weights, run.model.history_.weights)
