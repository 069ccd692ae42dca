import numpy as np
import pytest

from logreg.checker.calling.loading import load_cells
from logreg.checker.checks.evaluation import evaluate_submission
from logreg.checker.history import RunRequest, find_first_divergence, train_reference
from logreg.checker.history_csv import format_training_csv
from logreg.checker.history_table import diagnose_history_csv
from logreg.checker.recording import record_run
from logreg.errors import DataError
from tests.checker.implementations import CLASS, edit_source

generator = np.random.default_rng(1)
X = generator.normal(loc=0.5, size=(30, 2))
y = (X @ [2, -1] + generator.logistic(size=30) > 0).astype(int)
RATE = 0.3


def descend(scale=1.0, intercept_scale=1.0, has_extra_factor=False, start=(0.0, 0.0, 0.0), momentum=0.0, epochs=40):
    """Return the weights and costs of textbook gradient descent, before each update."""
    design, weights, velocity, history, costs = np.c_[np.ones(30), X], np.array(start), 0, [], []
    for _ in range(epochs):
        p = 1 / (1 + np.exp(-design @ weights))
        history.append(weights)
        costs.append(-np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)))
        velocity = momentum * velocity + design.T @ ((p - y) * (p * (1 - p) if has_extra_factor else 1)) / 30
        weights = weights - RATE * scale * velocity * [intercept_scale, 1, 1]
    return np.array(history), np.array(costs)[:, None]


def format_csv(values, header="", digits=15, delimiter=","):
    return "\n".join([header, *(delimiter.join(f"{value:.{digits}g}" for value in row) for row in values)]).encode()


def list_error_codes(content):
    return [item.code for item in diagnose_history_csv(content, X, y, RATE).report.findings if item.severity == "error"]


def record_class(*edits):
    interface = evaluate_submission(load_cells([edit_source(CLASS, *edits)], "homework.py"))[1]
    return record_run(interface, RunRequest(X, y, RATE, 12))


def test_recorded_run_is_textbook_descent_and_never_parts_from_the_lab():
    run, (weights, costs) = record_class(), descend()
    assert run.epochs.tolist() == list(range(13))
    assert run.weights == pytest.approx(weights[:13])
    assert run.costs == pytest.approx(costs[:13, 0])
    assert find_first_divergence(run, train_reference(X, y, RATE, run)) is None


def test_run_that_stops_after_three_updates_parts_at_the_fourth():
    run = record_class(("range(self.n_iters)", "range(min(3, self.n_iters))"))
    assert run.epochs[find_first_divergence(run, train_reference(X, y, RATE, run))] == 4


def test_weights_of_a_standardising_model_are_recorded_in_the_units_of_x():
    run = record_class(("n, d = X.shape", "n, d = X.shape; X = (X - X.mean(axis=0)) / X.std(axis=0)"))
    standardized = (X - X.mean(axis=0)) / X.std(axis=0)
    first_scores = RATE * (np.mean(y - 0.5) + standardized @ standardized.T @ (y - 0.5) / 30)
    assert run.weights[1, 0] + X @ run.weights[1, 1:] == pytest.approx(first_scores)


@pytest.mark.parametrize("column", [0, 1], ids=["weights", "costs"])
@pytest.mark.parametrize("digits", [5, 15])
@pytest.mark.parametrize(
    ("options", "codes"),
    [
        ({}, []),
        ({"scale": 30}, []),
        ({"scale": -1}, ["update_sign"]),
        ({"scale": 0.5}, ["step_scale"]),
        ({"intercept_scale": 0}, ["missing_intercept"]),
        ({"has_extra_factor": True}, ["extra_derivative"]),
    ],
)
def test_csv_is_diagnosed(options, codes, digits, column):
    assert list_error_codes(format_csv(descend(**options)[column], digits=digits)) == codes


@pytest.mark.parametrize(
    "content",
    [
        format_csv(np.c_[np.arange(1, 41), descend()[0][:, [1, 2, 0]]], '"","w1","w2","b"'),
        format_csv(descend()[0][1:, [1, 2, 0]], delimiter=" "),
        format_csv(descend()[0].T),
        format_csv(np.hstack(descend()), "theta0;theta1;theta2;cost", delimiter=";").replace(b".", b","),
    ],
    ids=["R", "no start, intercept last", "transposed", "decimal commas"],
)
def test_csv_layouts_give_the_same_run(content):
    diagnosis = diagnose_history_csv(content, X, y, RATE)
    assert diagnosis.report.findings == ()
    assert diagnosis.run.weights == pytest.approx(descend()[0])


def test_correct_variations_in_a_csv_are_never_failed():
    assert list_error_codes(format_csv(descend(start=(1, -1, 2), momentum=0.8)[0])) == []
    assert list_error_codes(format_csv(descend(start=(1, -1, 2), epochs=400)[1])) == []
    short_run = format_csv(descend(start=(1, -1, 2), epochs=10)[1])
    assert diagnose_history_csv(short_run, X, y, RATE).report.verdict == "not checked"


def test_wrong_cost_in_a_csv_is_named():
    weights, costs = descend()
    assert list_error_codes(format_csv(-costs)) == ["cost_formula"]
    assert list_error_codes(format_csv(np.hstack([weights, costs / 2]), "b,w1,w2,cost")) == ["cost_formula"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"cost", "at least 6"),
        (b"1\n2\nx", "Row 3 has “x”"),
        (b"1,2\n3", "Row 2"),
        (format_csv(np.full((9, 7), 0.5)), "7 columns"),
        (format_csv(np.c_[np.arange(9) * 10, np.ones(9)]), "skips iterations"),
    ],
)
def test_unusable_csv_gets_a_clear_error(content, message):
    with pytest.raises(DataError, match=message):
        diagnose_history_csv(content, X, y, RATE)


def test_training_csv_keeps_every_digit():
    lines = format_training_csv(X, y).decode().splitlines()
    assert lines[0] == "x1,x2,y"
    assert (np.loadtxt(lines[1:], delimiter=",") == np.c_[X, y]).all()
