from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm

from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.links import parse_query_parameters, to_query_parameters
from logreg.experiment import Experiment, Run
from logreg.experiment.history_results import find_convergence_step
from logreg.experiment.link_loading import load_linked_pins, to_pin_parameters
from logreg.experiment.named_runs import assign_pin_names, list_named_runs
from logreg.experiment.pins import Pin
from logreg.experiment.races import find_best_rate_settings
from logreg.experiment.run import create_preview_run
from logreg.export import saved

BASE = Experiment(rows=100, epochs=30)


def create_run(**settings):
    return Run(BASE.with_settings(settings))


def create_pins(*all_settings):
    return [Pin.from_index(index, create_run(**settings)) for index, settings in enumerate(all_settings)]


def list_names(run, pins=()):
    return [named.name for named in list_named_runs(run, pins)]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"race": "optimizer"}, ["Gradient descent", "Momentum", "Adam"]),
        ({"race": "optimizer", "optimizer": "newton"}, ["Newton (exact)", "Gradient descent", "Momentum", "Adam"]),
        ({"race": "learning_rate"}, ["rate 0.03", "rate 0.3", "rate 0.5", "rate 3", "rate 30"]),
        ({"race": "batch_size"}, ["batch 1", "batch 8", "batch 32", "all rows"]),  # 128 exceeds the 80 training rows
        ({"race": "standardize"}, ["standardised", "not standardised"]),
        ({"race": "learning_rate", "optimizer": "newton"}, []),
    ],
)
def test_a_race_names_its_runs_by_the_raced_value(settings, expected):
    assert list_names(create_run(**settings)) == expected


def test_dragging_the_raced_setting_past_a_raced_value_keeps_the_row_count():
    preview = create_preview_run(create_run(race="learning_rate"), {"learning_rate": 3})
    assert list_names(preview) == ["rate 0.03", "rate 0.3", "rate 3", "rate 3 (Pin C)", "rate 30"]


def test_a_race_follows_every_setting_but_the_raced_one_and_replaces_the_pins():
    runs = list_named_runs(create_run(race="optimizer", optimizer="adam", l2=0.1, noise=0.2), create_pins({}))
    settings = [(named.run.model.optimizer, named.run.model.l2, named.run.experiment.noise) for named in runs]
    assert settings == [("gd", 0.1, 0.2), ("momentum", 0.1, 0.2), ("adam", 0.1, 0.2)]
    assert [named.is_current for named in runs] == [False, False, True]


@pytest.mark.parametrize(
    ("all_settings", "expected"),
    [
        ([{}], ["This run", "Pin A"]),
        (
            [{"optimizer": "adam"}, {"optimizer": "newton", "learning_rate": 9}],
            ["Gradient descent", "Adam", "Newton (exact)"],
        ),
        ([{"learning_rate": 0.3}, {}], ["rate 0.5", "rate 0.3", "rate 0.5 (Pin B)"]),
        ([{"dropped": ["x2"]}], ["all terms", "without x2"]),
        (
            [{"epochs": 1, "run_name": "In use"}, {"epochs": 2, "run_name": "Short"}],
            ["30 epochs", "In use (Pin A)", "Short"],
        ),
    ],
)
def test_pins_are_named_by_what_differs_and_the_names_are_unique(all_settings, expected):
    pins = create_pins(*all_settings)
    assert list_names(create_run(), pins) == expected
    assert [pin.name for pin in assign_pin_names(create_run(), pins)] == expected[1:]


def test_a_pin_on_other_rows_is_named_by_them_and_is_not_on_the_timeline():
    pins = create_pins({"data": "moons"}, {"data_seed": 7})
    assert [pin.name for pin in assign_pin_names(create_run(), pins)] == ["Moons", "data seed 7"]
    assert list_names(create_run(), pins) == []


def test_the_convergence_step_is_the_first_within_one_percent_of_statsmodels_optimum():
    run = create_run(learning_rate=1, epochs=200, noise=0.1)
    X, y = run.dataset.training_rows
    design, target = sm.add_constant(((X - X.mean()) / X.std(ddof=0)).to_numpy()), y.cat.codes.to_numpy()
    reference_model = sm.Logit(target, design)
    minimum_cost = -reference_model.fit(disp=False).llf
    weights, expected_step = np.zeros(3), 0
    while -reference_model.loglike(weights) > 1.01 * minimum_cost:
        weights += reference_model.score(weights) / len(y)
        expected_step += 1
    assert find_convergence_step(run) == expected_step


def test_separable_rows_have_no_convergence_step():
    assert find_convergence_step(create_run(separation=12, optimizer="newton")) is None


def test_each_best_rate_converges_no_later_than_its_neighbouring_powers_of_ten():
    run = create_run(race="optimizer", epochs=100)
    runs = list_named_runs(Run(run.experiment.with_user_changes(find_best_rate_settings(run))))
    assert len(runs) == 3
    for named in runs:
        experiment, step = named.run.experiment, find_convergence_step(named.run)
        neighbours = [replace(experiment, learning_rate=experiment.learning_rate * factor) for factor in (0.1, 10)]
        assert all(step <= (find_convergence_step(Run(neighbour)) or np.inf) for neighbour in neighbours)


def test_a_race_and_the_names_survive_a_link_and_a_saved_file():
    run = create_run(race="optimizer", race_rates=[0.5, 2, 0.1], race_names=["", "Heavy & *ball*"], count_updates=True)
    pins = create_pins({"epochs": 3, "run_name": "a=b&c"})
    linked = Run(parse_query_parameters(to_query_parameters(run.experiment))), load_linked_pins(to_pin_parameters(pins))
    for loaded_run, loaded_pins in (linked, saved.load_with_pins(saved.save(run, pins))):
        assert loaded_run.experiment == run.experiment
        assert list_names(loaded_run) == ["Gradient descent, rate 0.5", "Heavy & *ball*", "Adam, rate 0.1"]
        assert [pin.name for pin in assign_pin_names(loaded_run, loaded_pins)] == ["a=b&c"]


def test_the_link_of_an_upload_has_the_race_but_not_the_names():
    experiment = Experiment(data=UPLOAD, file=DataFile("a.csv", b""), race="optimizer", race_names=("x",), run_name="y")
    assert to_query_parameters(experiment) == {"data": UPLOAD, "race": "optimizer"}
