import random

import pytest
from sklearn.metrics import balanced_accuracy_score, log_loss

from logreg.analysis.advice import WORSE_ON_TEST_ROWS
from logreg.config.experiment import DEFAULT_EXPERIMENT, Experiment
from logreg.datasets import GENERATORS
from logreg.experiment import Run


def create_random_experiment(seed):
    choice = random.Random(seed).choice
    data = choice(["gaussian", "moons", "circles", "xor", "ordered", "iris", "breast_cancer", "exam"])
    options = {
        "optimizer": ["gd", "gd", "momentum", "adam", "newton"],
        "learning_rate": [0.001, 0.03, 0.5, 3, 30],
        "epochs": [3, 30, 100, 1_000],
        "batch_size": [None, None, 16],
        "standardize": [True, True, True, False],
        "l2": [0, 0, 0, 0.001, 1],
    }
    if data in GENERATORS:
        options |= {"rows": [50, 100, 300], "noise": [0, 0.1, 0.3], "degree": [1, 2, 4, 8]}
    settings = {name: choice(values) for name, values in options.items()}
    return DEFAULT_EXPERIMENT.with_data(data).with_settings(settings | {"data_seed": seed})


def apply_advice(run):
    return Run(run.experiment.with_user_changes(run.diagnosis.fix))


def compute_test_cost(run):
    X, y = run.dataset.splits["Test"]
    return log_loss(y, run.model.predict_proba(X), labels=run.model.classes_)


def count_correct_test_rows(run):
    X, y = run.dataset.splits["Test"]
    return (run.model.predict(X) == y).sum()


def test_remedies_never_degrade_test_metrics_and_most_faults_have_one():
    runs = [Run(create_random_experiment(seed)) for seed in range(80)]
    advised = [run for run in runs if run.diagnosis.fix and "class_weight" not in run.diagnosis.fix]
    assert len(advised) > 0.75 * sum(run.diagnosis.kind != "converged" for run in runs)
    for before in advised:
        after = apply_advice(before)
        assert compute_test_cost(after) <= compute_test_cost(before) + 0.01, (
            before.experiment.get_non_default_settings()
        )
        lost_row_count = count_correct_test_rows(before) - count_correct_test_rows(after)
        assert lost_row_count <= max(1, 0.02 * len(before.dataset.y_test)), before.experiment.get_non_default_settings()


def test_penalty_is_suggested_when_more_epochs_would_overfit():
    run = Run(Experiment(data="moons", degree=8, rows=100, noise=0.1, optimizer="adam", epochs=1_000))
    assert compute_test_cost(Run(run.experiment.with_settings({"epochs": 10_000}))) > 5 * compute_test_cost(run)
    assert "l2" in run.diagnosis.fix
    assert compute_test_cost(apply_advice(run)) < compute_test_cost(run)


def test_fix_is_empty_when_all_remedies_are_rejected():
    runs = (Run(create_random_experiment(seed)) for seed in range(80))
    assert next(run for run in runs if run.diagnosis.advice == WORSE_ON_TEST_ROWS).diagnosis.fix == {}


def test_class_weight_remedy_never_lowers_mean_test_recall():
    settings = {"rows": 200, "balance": 0.08, "separation": 1.0, "correlation": 0.0, "optimizer": "newton"}
    runs = [Run(Experiment(**settings, data_seed=seed)) for seed in range(20)]
    advised = [run for run in runs if "class_weight" in run.diagnosis.fix]
    assert advised
    for run in advised:
        X, y = run.dataset.splits["Test"]
        before, after = (
            balanced_accuracy_score(y, candidate.model.predict(X)) for candidate in (run, apply_advice(run))
        )
        assert after >= before


@pytest.mark.parametrize("start", [(), (0.1, 0.1, 0.1)])
def test_degree_remedy_is_independent_of_initial_weights(start):
    assert Run(Experiment(data="circles", start=start)).diagnosis.fix == {"degree": 2}
