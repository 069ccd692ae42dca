from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from logreg import DataError
from logreg.config.data_settings import DataFile
from logreg.config.experiment import DEFAULT_EXPERIMENT, SETTINGS, Experiment
from logreg.config.links import parse_query_parameters, to_query_parameters
from logreg.config.presets import PRESETS
from logreg.experiment import Run
from logreg.experiment.link_loading import load_linked_pins, load_linked_run, to_pin_parameters
from logreg.experiment.pins import Pin


def test_the_documented_link_sets_what_it_names():
    link = "learning_rate=0.3&epochs=200&threshold=0.4&increment=10&rows=5000&seed=1"
    experiment = parse_query_parameters(dict(pair.split("=") for pair in link.split("&")))
    assert experiment == Experiment(learning_rate=0.3, epochs=200, threshold=0.4, increment=10, rows=5000, seed=1)


@pytest.mark.parametrize(
    "experiment",
    [
        *(preset.experiment for preset in PRESETS.values()),
        Experiment(data="penguins", features=("a,b", 'say "é"'), leave_out=(), class_weight="balanced"),
        Experiment(added=(0.5, -1.25, 1.0), removed=(3, 7), projector=True, view="paint"),
    ],
)
def test_an_experiment_round_trips_through_its_link(experiment):
    assert parse_query_parameters(to_query_parameters(experiment)) == experiment


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("epochs", "0"),
        ("epochs", "2.5"),
        ("epochs", "many"),
        ("learning_rate", "nan"),
        ("learning_rate", "-1"),
        ("rows", "1e999"),
        ("threshold", "1.5"),
        ("optimizer", "lbfgs"),
        ("standardize", "maybe"),
        ("features", "[1]"),
        ("features", '["\\ud800"]'),
        ("features", "[" * 5000),
        ("data", "upload"),
        ("file", "x"),
    ],
)
def test_an_invalid_parameter_keeps_its_default_and_the_others_apply(name, text):
    assert parse_query_parameters({name: text, "seed": "4"}) == Experiment(seed=4)


@pytest.mark.parametrize(("name", "text"), [("target", "nope"), ("features", '["nope"]'), ("added", "[1,2]")])
def test_a_value_invalid_for_the_data_keeps_its_default_and_the_others_apply(name, text):
    run = load_linked_run({"data": "iris", "test_share": "0.5", "epochs": "7", name: text})
    assert run.experiment == Experiment(data="iris", test_share=0.5, epochs=7)


@given(st.dictionaries(st.sampled_from(list(SETTINGS)), st.text() | st.floats().map(str)))
def test_any_parameters_give_an_experiment_that_round_trips(parameters):
    experiment = parse_query_parameters(parameters)
    assert parse_query_parameters(to_query_parameters(experiment)) == experiment


def test_a_link_discloses_nothing_about_an_upload():
    secret = Experiment(data="upload", file=DataFile("a.csv", b"x"), target="illness", across="weight", epochs=7)
    assert to_query_parameters(secret) == {"data": "upload", "epochs": "7"}


def test_an_invalid_setting_is_named():
    with pytest.raises(DataError, match="epochs must be a whole number from 1 to 100,000, not True"):
        DEFAULT_EXPERIMENT.with_settings({"epochs": True})
    with pytest.raises(DataError, match="'speed' is not a setting"):
        DEFAULT_EXPERIMENT.with_settings({"speed": 1})


@pytest.mark.parametrize("data", ["breast_cancer", "anes96", "ordered"])
def test_a_link_that_only_names_the_data_opens_it_as_picking_it_does(data):
    picked = DEFAULT_EXPERIMENT.with_user_changes({"data": data})
    assert to_query_parameters(picked) == {"data": data}
    assert parse_query_parameters({"data": data}) == picked


def test_a_link_can_override_the_defaults_of_a_data_set():
    for experiment in (Experiment(data="breast_cancer"), Experiment(data="anes96", family="auto")):
        assert parse_query_parameters(to_query_parameters(experiment)) == experiment
    assert load_linked_run({"data": "breast_cancer"}).dataset.classes == ("benign", "malignant")


def test_the_link_of_an_upload_keeps_the_shareable_settings():
    upload = Experiment(data="upload", file=DataFile("a.csv", b"x"), degree=6, data_seed=3, cutoff=7.0, threshold=0.2)
    parameters = to_query_parameters(upload)
    assert parameters == {"data": "upload", "degree": "6", "data_seed": "3", "threshold": "0.2"}
    assert parse_query_parameters(parameters) == Experiment(degree=6, data_seed=3, threshold=0.2)


def test_a_link_encodes_pins_by_letter_except_those_on_an_upload():
    upload = Experiment(data="upload", file=DataFile("a.csv", b"x,y\n" + b"1,a\n2,b\n3,a\n4,b\n" * 5))
    experiments = {
        0: DEFAULT_EXPERIMENT,
        2: Experiment(data="iris", features=("petal width (cm)",), epochs=7),
        3: upload,
    }
    pins = [Pin.from_index(index, Run(experiment)) for index, experiment in experiments.items()]
    loaded_pins = load_linked_pins(to_pin_parameters(pins) | {"pin_e": "%%=&data=nowhere&degree=8"})
    assert [pin.name for pin in loaded_pins] == ["Pin A", "Pin C"]
    assert [pin.experiment for pin in loaded_pins] == [pin.experiment for pin in pins[:2]]


def test_other_data_drops_the_threshold_and_another_seed_drops_the_erased_rows():
    before = Experiment(threshold=0.1, removed=(3,), added=(0.0, 0.0, 1.0), epochs=7)
    assert before.with_user_changes({"data": "moons"}) == Experiment(data="moons", epochs=7)
    assert before.with_user_changes({"data_seed": 1}) == replace(before, data_seed=1, removed=())
    assert before.with_user_changes({"epochs": 9}) == replace(before, epochs=9)


def collect_errors(parameters):
    errors = []
    load_linked_run(parameters, errors.append)
    load_linked_pins(parameters, errors.append)
    return [(error.name, error.value, error.reason) for error in errors]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("learning_rate", "abc", "a number from 1e-09 to 1,000"),
        ("epochs", "100001", "a whole number from 1 to 100,000"),
        ("epochs", "", "a whole number"),
        ("standardize", "maybe", "true or false"),
        ("data", "nowhere", "gaussian, iris"),
        ("means", "[1,", "a list"),
        ("means", "[1,2,3]", "cannot be generated"),
        ("interactions", '["x1"]', "pairs"),
        ("target", "nope", "nope"),
        ("across", "x3", "“x1” and “x2”"),
        ("learning_rte", "3", "Did you mean learning_rate?"),
        ("pin_a", "data=nowhere", "not available"),
        ("pin_a", "garbage", "must hold"),
        ("start", "[1]", "3 weights"),
        ("hand_weights", "[1,2,3,4]", "3 weights"),
    ],
)
def test_an_invalid_parameter_is_reported_with_its_value(name, text, expected):
    [(reported_name, value, reason)] = collect_errors({name: text, "seed": "4", "rows": "50"})
    assert (reported_name, value) == (name, text)
    assert expected in reason


def test_an_invalid_parameter_of_a_pin_is_reported_under_the_pin():
    assert collect_errors({"pin_c": "data=moons&epochs=0"})[0][:2] == ("pin_c: epochs", "0")


def test_valid_and_foreign_parameters_are_not_reported():
    foreign = {"embed": "true", "utm_source": "mail", "choices": "1f"}
    assert collect_errors(foreign | {"data": "upload", "epochs": "7", "pin_a": "data=moons"}) == []
