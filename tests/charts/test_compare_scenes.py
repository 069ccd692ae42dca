import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from logreg.charts.compare_scenes import build_grid_scene, build_pins_scene, build_sweep_scene
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.experiment.comparisons import DEFAULT_SWEEP_VALUES, get_sweep
from logreg.experiment.pins import Pin


def test_each_small_multiple_has_the_weights_and_threshold_of_its_trial():
    run = Run(Experiment(optimizer="newton", standardize=False))
    X, y = run.dataset.training_rows
    exact = sm.Logit(y.astype(int), sm.add_constant(X)).fit(disp=False).params
    panes = build_sweep_scene(run, get_sweep(run, "threshold", (0.3, 0.8))).panes
    for name, threshold in [("map0", 0.3), ("map1", 0.8)]:
        np.testing.assert_allclose(panes[name].fixed_model.weights[0], exact, rtol=1e-6)
        assert panes[name].fixed_model.threshold == threshold


def test_heat_map_cells_align_with_ticks_and_the_current_run_is_outlined():
    grid = pd.DataFrame(
        {"learning_rate": [0.1, 0.1, 1, 1], "epochs": [3, 10, 3, 10], "cost": [0.6, 0.5, 0.4, 0.3]}
    ).assign(accuracy=0.9, steady=True, best=[False, False, False, True])
    figure = build_grid_scene(Run(Experiment(learning_rate=1.0, epochs=3)), grid).panes["grid"].figure
    layout, cells = figure["layout"], figure["data"][0]
    assert (layout["xaxis"]["ticktext"], layout["yaxis"]["ticktext"]) == (["3", "10"], ["0.1", "1"])
    assert cells["z"].tolist() == [[0.6, 0.5], [0.4, 0.3]]
    assert "★" in cells["text"][1][1]
    outline = layout["shapes"][0]
    assert outline["x0"] < 0 < outline["x1"] < outline["y0"] + 0.5 < outline["y1"]


@pytest.mark.parametrize("setting", [name for name in DEFAULT_SWEEP_VALUES if name != "optimizer"])
@pytest.mark.parametrize(
    "experiment",
    [
        Experiment(rows=20, epochs=5, features=("x1",), test_share=0.0),
        Experiment(data="ordered", rows=60, epochs=5, family="ordinal", learning_rate=30.0, l2=1.0),
        Experiment(data="penguins", epochs=5, features=("island", "sex")),
    ],
)
def test_every_sweep_has_a_curve_and_a_small_multiple_per_value(experiment, setting):
    run, values = Run(experiment.with_settings({"fit": "run"})), DEFAULT_SWEEP_VALUES[setting][:3]
    scene = build_sweep_scene(run, get_sweep(run, setting, values))
    overlay = next(iter(scene.panes.values())).figure["data"]
    assert sum(trace["mode"] == "lines" for trace in overlay) == (2 if setting == "epochs" else 3)
    small_multiple_count = sum(pane.fixed_model is not None for pane in scene.panes.values())
    assert small_multiple_count == (0 if experiment.data == "penguins" else 3)  # it has no numeric feature
    assert "star" in scene.to_json()


def test_pin_style_is_unchanged_when_an_earlier_pin_is_removed():
    run = Run(Experiment(epochs=5))
    pins = [Pin.from_index(index, run) for index in range(3)]

    def get_line_styles(pins):
        traces = build_pins_scene(Pin.from_run("This run", run), pins).panes["cost"].figure["data"][:-1]
        return {trace["name"]: trace["line"] for trace in traces}

    assert get_line_styles(pins[1:]).items() <= get_line_styles(pins).items()
    assert len({style["color"] for style in get_line_styles(pins).values()}) == 4
