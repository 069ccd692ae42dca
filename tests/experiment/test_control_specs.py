"""Slider stops and inactive settings."""

import numpy as np
import pytest

from logreg.config.experiment import SETTINGS, Experiment
from logreg.experiment import Run
from logreg.experiment.control_specs import explain_inactive_setting


@pytest.mark.parametrize("name", ["learning_rate", "l1", "l2"])
def test_logarithmic_sliders_have_twenty_stops_per_decade(name):
    stops = np.array(SETTINGS[name].slider_stops)
    for low in (1e-5, 1e-4, 1e-3, 1e-2, 1e-1):
        assert ((stops > 0.999 * low) & (stops < 9.99 * low)).sum() >= 20
    assert {0.001, 0.003, 0.02, 0.5} <= set(stops)


def test_every_slider_stop_is_valid():
    for name, setting in SETTINGS.items():
        if setting.is_slider:
            assert [setting.validate(name, stop) for stop in setting.slider_stops] == setting.slider_stops


@pytest.mark.parametrize(
    ("name", "settings", "reason"),
    [
        ("learning_rate", {"optimizer": "newton"}, "own step"),
        ("threshold", {"data": "iris"}, "likeliest"),
        ("family", {"data": "iris"}, "order"),
        ("family", {}, "two classes"),
        ("seed", {}, "Nothing is random"),
    ],
)
def test_inactive_setting_has_an_explanation(name, settings, reason):
    assert reason in explain_inactive_setting(name, Run(Experiment(**settings)))
    assert (
        explain_inactive_setting(name, Run(Experiment(data="ordered" if name == "family" else "xor", batch_size=8)))
        is None
    )
