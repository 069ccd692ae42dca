import numpy as np
import pytest

from logreg import LogisticRegression, watch
from logreg.charts.learning_curve_scene import build_learning_curve_scene, build_learning_curve_table
from logreg.charts.playground_scenes import build_playground_scene
from logreg.errors import DataError
from logreg.experiment import Experiment, Run
from logreg.experiment.named_runs import list_named_runs
from logreg.experiment.pins import Pin
from logreg.experiment.run import create_preview_run
from logreg.export import replay, scene_bundle
from logreg.trainer.state import History

BASE = Experiment(rows=100, epochs=30)


def create_run(**settings):
    return Run(BASE.with_settings(settings))


def get_rows(scene):
    return {scene.trajectories[row.trajectory_index].name: row for row in scene.run_table.rows}


def get_trajectory(scene, name):
    return next(trajectory for trajectory in scene.trajectories if trajectory.name == name)


@pytest.fixture
def serialized_scenes(monkeypatch):
    """The scenes that are written to a replay or a notebook."""
    scenes, serialize_scene = [], scene_bundle._serialize_scene

    def record_scene(scene, *args, **kwargs):
        scenes.append(scene)
        return serialize_scene(scene, *args, **kwargs)

    monkeypatch.setattr(scene_bundle, "_serialize_scene", record_scene)
    monkeypatch.setattr(replay, "compress_plotly", bytes)
    return scenes


def test_the_timeline_lasts_as_long_as_the_longest_run():
    scene = build_playground_scene(create_run(epochs=3), [Pin.from_index(0, create_run(epochs=5))])
    assert (scene.timeline.values.tolist(), scene.current.times.tolist()) == ([0, 1, 2, 3, 4, 5], [0, 1, 2, 3])
    assert [row.convergence_text for row in scene.run_table.rows] == ["not in 3", "not in 5"]


def test_counting_updates_reverses_the_verdict_on_small_batches():
    settings = {"race": "batch_size", "epochs": 300, "learning_rate": 0.5, "noise": 0.1, "decay": 0.998}
    by_epoch, by_update = (build_playground_scene(create_run(**settings, count_updates=flag)) for flag in (False, True))
    assert get_trajectory(by_update, "batch 8").times[-1] == 300 * 80 / 8
    assert get_rows(by_epoch)["batch 8"].convergence_time < get_rows(by_epoch)["all rows"].convergence_time < 300
    assert get_rows(by_update)["batch 8"].convergence_time > get_rows(by_update)["all rows"].convergence_time
    assert (by_update.timeline.name, by_update.panes["cost"].figure["layout"]["xaxis"].get("type")) == ("Update", "log")


def test_a_convergence_time_between_recorded_steps_is_marked_as_an_upper_bound():
    row = get_rows(build_playground_scene(create_run(race="learning_rate", epochs=10_000)))["rate 0.3"]
    exact = get_rows(build_playground_scene(create_run(race="learning_rate", epochs=round(row.convergence_time) // 2)))
    assert row.convergence_text == f"≤ {row.convergence_time:,.0f}"
    assert exact["rate 0.3"].convergence_text.startswith("not in")


def test_a_race_follows_the_threshold_in_the_page_and_in_a_preview():
    run = create_run(race="optimizer")
    X, y = run.dataset.training_rows
    expected = LogisticRegression(optimizer="adam", epochs=30, learning_rate=0.5, threshold=0.2).fit(X, y).score(X, y)
    for scene in (build_playground_scene(run), build_playground_scene(create_preview_run(run, {"threshold": 0.2}))):
        adam, column = get_trajectory(scene, "Adam"), scene.threshold.stops.tolist().index(0.2)
        assert adam.threshold is None
        assert adam.series["Training accuracy"].values[-1, column] / len(y) == pytest.approx(expected)


def test_an_unstandardised_path_is_converted_to_the_units_of_the_landscape():
    run = create_run(race="standardize", view="landscape", features=["x1"])
    path = get_trajectory(build_playground_scene(run), "not standardised").renderer_data["landscape"]
    x1, (intercept, slope) = run.dataset.X_train["x1"], create_run(standardize=False, features=["x1"]).model.weights_
    assert (path["x"][-1], path["y"][-1]) == pytest.approx((intercept + slope * x1.mean(), slope * x1.std(ddof=0)))


def test_the_landscape_covers_the_other_paths_and_names_a_run_that_it_cannot_draw():
    pins = [
        Pin.from_index(0, create_run(optimizer="momentum", learning_rate=9)),
        Pin.from_index(1, create_run(degree=2)),
    ]
    scene = build_playground_scene(create_run(view="landscape"), pins)
    path, (low, high) = (
        scene.trajectories[1].renderer_data["landscape"],
        scene.panes["landscape"].figure["layout"]["xaxis"]["range"],
    )
    assert low < path["x"].min() < path["x"].max() < high
    assert f"No path for “{scene.trajectories[2].name}”" in scene.panes["landscape"].title


def test_each_run_has_the_learning_curve_that_it_has_alone():
    run, pinned_run = create_run(increment=20, repeats=2), create_run(degree=4, increment=20, repeats=2)
    scene = build_learning_curve_scene(run, list_named_runs(run, [Pin.from_index(0, pinned_run)]))
    pinned = get_trajectory(scene, "degree 4")
    assert pinned.series["Test accuracy"].values[:, 0] == pytest.approx(
        build_learning_curve_table(pinned_run)["Test accuracy"]
    )
    assert (pinned.weights.shape, list(pinned.renderer_data)) == ((4, 1, 15), ["picture", "curves"])


def test_a_replay_has_the_race_or_else_the_pins(serialized_scenes):
    pins = [Pin.from_index(0, create_run(epochs=3))]
    for settings in ({"race": "standardize"}, {}):
        replay.build_replay_html(create_run(**settings), pins=pins)
    expected = [["standardised", "not standardised"], ["30 epochs", "3 epochs"]]
    assert [list(get_rows(scene)) for scene in serialized_scenes] == expected


@pytest.mark.parametrize("view", ["curves", "landscape"])
def test_watch_plays_named_models_and_histories(serialized_scenes, view):
    X, y = create_run().dataset.training_rows
    first, second = LogisticRegression(epochs=5).fit(X, y), LogisticRegression(epochs=9, dropped=["x2"]).fit(X, y)
    watch({"Both": first, "One": second, "Zero": History([0, 1], [0, 1], np.zeros((2, 3)))}, X, y, view=view)
    (scene,) = serialized_scenes
    final_costs = [trajectory.series["Training cost"].values[-1, 0] for trajectory in scene.trajectories]
    assert list(get_rows(scene)) == ["Both", "One", "Zero"]
    assert final_costs == pytest.approx([-first.log_likelihood_ / 80, -second.log_likelihood_ / 80, np.log(2)])


def test_watch_rejects_an_invalid_dict_by_name():
    X, y = create_run().dataset.training_rows
    model = LogisticRegression(epochs=2).fit(X, y)
    for other, view, message in [
        (LogisticRegression(), "curves", r"model\['b'\] must be"),
        (LogisticRegression(epochs=2).fit(X, y == "1"), "curves", "other classes"),
        (History([0], [0], np.zeros((1, 2))), "curves", r"shape \(1, 3\)"),
        (History([0, 0], [0, 1], np.zeros((2, 3))), "curves", "strictly increasing"),
        (model, "threshold", "shows one model"),
    ]:
        with pytest.raises(DataError, match=message):
            watch({"a": model, "b": other}, X, y, view=view)
