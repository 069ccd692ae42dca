import json
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from scipy.stats import norm

from logreg.charts import theme
from logreg.charts.learning_curve_scene import build_learning_curve_scene, get_reference_accuracies
from logreg.charts.manual_fit_scene import build_manual_fit_scene
from logreg.charts.playground_scenes import (
    build_curves_scene,
    build_landscape_scene,
    build_playground_scene,
    build_step_scene,
)
from logreg.charts.sampling import sample_rows, select_model_axes
from logreg.charts.surface import GRID_SIZE, compute_surface
from logreg.charts.threshold_scene import build_threshold_scene
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.experiment.pins import Pin


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"data": "moons", "degree": 8},
        {"data": "penguins", "degree": 2},
        {"data": "anes96", "family": "ordinal"},
    ],
)
def test_the_surface_gives_the_models_scores_on_the_whole_grid(settings):
    run = Run(Experiment(**settings))
    model, X, axes = run.model, run.dataset.X_train, select_model_axes(run)
    surface, matrix, side = compute_surface(model, X, axes), model.to_score_matrix(model.weights_), model.degree + 1
    actual = surface.basis @ (surface.anchors @ matrix[-1]).reshape(side, side) @ surface.basis.T

    fixed_values = {name: column.mean() if column.dtype == float else column.mode()[0] for name, column in X.items()}
    grid = np.meshgrid(*(np.linspace(*span, GRID_SIZE) for span in axes.values()))
    rows = pd.DataFrame(fixed_values | {name: values.ravel() for name, values in zip(axes, grid, strict=True)})
    assert actual.ravel() == pytest.approx(matrix[-1, 0] + model.encoder_.transform(rows) @ matrix[-1, 1:], abs=1e-7)


@pytest.mark.parametrize(
    ("settings", "renderer", "expected_title"),
    [
        ({}, "plane", ""),
        ({"features": ("x1",)}, "curve", ""),
        ({"data": "wine"}, "plane", "A slice, with the other 11 features at their mean"),
        ({"data": "wine", "picture": "scores"}, "scores", "classed right"),
        ({"data": "penguins", "features": ("island", "sex")}, "scores", "classed right"),
        ({"rows": 20_000}, "plane", "A sample of 3,000 rows is drawn; the figures use all 20,000"),
    ],
)
def test_the_renderer_and_the_title_depend_on_the_features(settings, renderer, expected_title):
    pane = build_curves_scene(Run(Experiment(**settings))).panes["picture"]
    assert pane.renderer == renderer
    assert expected_title in pane.title if expected_title else not pane.title


def test_a_row_sample_is_stratified():
    rows = sample_rows(Run(Experiment(rows=50_000, balance=0.04)).dataset, 1000)
    assert np.bincount(rows.label).tolist() == [960, 40]


def test_the_payload_does_not_grow_with_the_rows_or_the_epochs():
    sizes = [
        len(build_curves_scene(Run(Experiment(rows=rows, epochs=epochs))).to_json())
        for rows, epochs in [(4_000, 400), (40_000, 400), (4_000, 4_000)]
    ]
    assert max(sizes) < 1.05 * min(sizes)


@pytest.mark.parametrize(
    "settings", [{}, {"data": "iris", "test_share": 0}, {"learning_rate": 1000.0, "l2": 1.0}, {"rows": 10}]
)
def test_every_figure_is_valid_plotly_with_named_axes(settings):
    run = Run(Experiment(**settings))
    for scene in (
        build_curves_scene(run),
        build_landscape_scene(run),
        build_learning_curve_scene(run),
        build_threshold_scene(run, run.dataset.classes[-1]),
    ):
        assert json.loads(scene.to_json())["scene"]["panes"].keys() == scene.panes.keys()
        for pane in scene.panes.values():
            if pane.figure:
                layout = go.Figure(pane.figure).layout
                assert layout.xaxis.title.text
                assert layout.yaxis.title.text


def test_the_learning_curves_lines_are_the_closed_forms():
    accuracies = get_reference_accuracies(Run(Experiment(separation=3.0, correlation=0.0)))
    assert accuracies == pytest.approx({"Always the commonest class": 0.5, "Best possible": norm.cdf(1.5)}, abs=1e-3)
    assert list(get_reference_accuracies(Run(Experiment(features=("x1",))))) == ["Always the commonest class"]


def test_user_text_is_escaped_for_plotly():
    assert theme.escape_text("<b>%{x}</b> & co") == "&lt;b&gt;&#37;{x}&lt;/b&gt; &amp; co"


def test_a_penalised_cost_is_not_called_the_cost_and_the_worked_gradient_names_the_penalty():
    run = Run(Experiment(l2=0.1))
    assert "the penalised cost is" in run.diagnosis.sentence
    assert "Penalised cost" in build_manual_fit_scene(run).panes["hand"].blocks[0].header
    assert "plus the L2 penalty" in build_step_scene(run, 3).panes["step"].blocks[1].caption


def test_the_initial_manual_weights_do_not_count_as_beating_the_optimizer():
    def get_caption(**settings):
        return build_manual_fit_scene(Run(Experiment(learning_rate=0.001, **settings))).panes["hand"].blocks[0].caption

    assert "beaten" not in get_caption()
    assert "You have beaten the optimizer!" in get_caption(hand_weights=(0.0, 4.0, -3.0))


def test_a_pin_has_a_distinct_style_that_does_not_depend_on_the_other_pins():
    run = Run(Experiment())
    pins = [Pin.from_index(index, Run(Experiment(epochs=5 + index))) for index in range(5)]

    def get_styles(pins):
        styles = [trajectory.style for trajectory in build_playground_scene(run, pins).trajectories[1:]]
        return [(style.colour, style.curve_dash, style.marker) for style in styles]

    assert all(len(set(values)) == 5 for values in zip(*get_styles(pins), strict=True))
    assert get_styles(pins[2:]) == get_styles(pins)[2:]


def test_a_pins_trajectory_has_its_terms_times_and_threshold():
    pinned_run = Run(Experiment(degree=2, epochs=7, threshold=0.3))
    other_data_pin = Pin.from_index(1, Run(Experiment(data="moons")))
    current, pinned = build_playground_scene(
        Run(Experiment()), [Pin.from_index(0, pinned_run), other_data_pin]
    ).trajectories
    assert (current.weights.shape, pinned.weights.shape) == ((101, 1, 3), (8, 1, 6))
    assert pinned.renderer_data["picture"]["surface"].anchors.shape == (9, 6)
    assert (pinned.name, pinned.threshold, pinned.times.tolist()) == (
        "7 epochs, degree 2, threshold 0.3",
        0.3,
        list(range(8)),
    )
    assert pinned.series["Training cost"].values[0, 0] == pytest.approx(np.log(2))


def test_a_new_learning_rate_resends_only_the_current_trajectory():
    pins = [Pin.from_index(0, Run(Experiment(learning_rate=0.1)))]
    known_chunks = json.loads(build_playground_scene(Run(Experiment()), pins).to_json())["chunks"]
    payload = json.loads(build_playground_scene(Run(Experiment(learning_rate=1.0)), pins).to_json(known_chunks))
    assert [chunk_id in payload["chunks"] for chunk_id in payload["scene"]["trajectories"]] == [True, False]


def test_a_row_that_stands_for_many_cases_is_drawn_once_with_their_number():
    data = Run(Experiment(rows=10, test_share=0)).dataset
    indices = np.repeat(np.arange(10), np.arange(1, 11))
    rows = sample_rows(replace(data, X_train=data.X_train.iloc[indices], y_train=data.y_train.iloc[indices]))
    assert rows.count.tolist() == list(range(10, 0, -1))
    assert rows.X.equals(data.X_train.iloc[::-1])


def test_a_run_that_stops_far_short_has_the_exact_optimum_drawn_beside_it():
    def get_names(**settings):
        return [trajectory.name for trajectory in build_playground_scene(Run(Experiment(**settings))).trajectories[1:]]

    assert get_names(learning_rate=0.001) == ["Exact optimum"]
    assert get_names(learning_rate=3.0) == []


def test_the_players_equation_uses_superscripts():
    literals = build_curves_scene(Run(Experiment(degree=2))).equation.literals
    assert literals[-3:] == [" x1²", " x1·x2", " x2²)"]


def test_a_column_that_is_switched_off_leaves_the_axes_unless_a_product_needs_it():
    iris = Experiment(data="iris")
    first, second, *others = Run(iris).dataset.X_train
    single_feature = iris.with_settings({"dropped": [second, *others]})
    assert list(select_model_axes(Run(single_feature))) == [first]
    assert "slice" not in build_curves_scene(Run(single_feature)).panes["picture"].title
    assert set(select_model_axes(Run(single_feature.with_settings({"interactions": [(second, second)]})))) == {
        first,
        second,
    }
    assert list(select_model_axes(Run(Experiment(dropped=("x2",))))) == ["x1", "x2"]
