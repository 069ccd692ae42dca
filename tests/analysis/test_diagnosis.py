from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression as SklearnLogisticRegression
from sklearn.metrics import log_loss

from logreg import LogisticRegression, Recipe, prepare
from logreg.analysis.curves import compute_history_metrics
from logreg.analysis.diagnosis import diagnose_run
from logreg.config.presets import PRESETS
from logreg.datasets import GENERATORS, SAMPLES, load_sample
from logreg.experiment import Run
from tests.analysis.parameters import reset_ignored_parameters


@cache
def load_dataset(name, test_share=0.2, **generator_arguments):
    if name in SAMPLES:
        return prepare(load_sample(name), Recipe(target=SAMPLES[name].target, stratify=False, data_seed=1234))
    X, y = GENERATORS[name].make(**generator_arguments)
    return prepare(X.assign(y=y), Recipe(target="y", test_share=test_share))


def fit_and_diagnose(dataset, exact=True, **settings):
    X, y = dataset.X_train, dataset.y_train
    model = LogisticRegression(**{"optimizer": "gd", "learning_rate": 0.3} | settings)
    model = reset_ignored_parameters(model).fit(X, y)
    test = compute_history_metrics(model, dataset.X_test, dataset.y_test) if len(dataset.y_test) else None
    optimum = model.optimum(X, y) if exact else None
    train = compute_history_metrics(model, X, y)
    return model, diagnose_run(model, X, y, train, test, optimum, (dataset.X_test, dataset.y_test))


def compute_final_cost(model, X, y):
    return compute_history_metrics(model, X, y).cost[-1]


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(
    ("kind", "name", "settings"),
    [
        ("descending", "gaussian", {"learning_rate": 1e-5}),
        ("descending", "gaussian", {"learning_rate": 1, "epochs": 2}),
        ("descending", "gaussian", {"decay": 0.9}),
        ("descending", "gaussian", {"tolerance": 0.01}),
        ("descending", "anes96", {"family": "ordinal", "optimizer": "adam", "learning_rate": 0.001}),
        ("overshooting", "gaussian", {"learning_rate": 100}),
        ("overshooting", "gaussian", {"learning_rate": 100, "epochs": 5_000}),
        ("overshooting", "gaussian", {"learning_rate": 100, "class_weight": "balanced"}),
        ("overshooting", "gaussian", {"learning_rate": 10, "l2": 1}),
        ("overshooting", "moons", {"learning_rate": 30, "optimizer": "adam", "epochs": 20}),
        ("overshooting", "anes96", {"learning_rate": 10}),
        ("jittering", "gaussian", {"learning_rate": 1, "batch_size": 1}),
        ("unscaled", "breast_cancer", {"learning_rate": 1e-6, "standardize": False}),
    ],
)
def test_optimizer_fault_is_diagnosed_and_its_fix_lowers_the_cost(kind, name, settings, exact):
    dataset = load_dataset(name)
    model, diagnosis = fit_and_diagnose(dataset, exact, **settings)
    assert diagnosis.kind == kind
    fixed_model, _ = fit_and_diagnose(dataset, **settings | diagnosis.fix)
    assert compute_final_cost(fixed_model, dataset.X_train, dataset.y_train) < 0.95 * compute_final_cost(
        model, dataset.X_train, dataset.y_train
    )


@pytest.mark.parametrize("epochs", [500, 1_000, 2_000])
def test_unscaled_breast_cancer_run_oscillates_until_standardized(epochs):
    dataset, settings = load_dataset("breast_cancer"), {"learning_rate": 1e-4, "standardize": False, "epochs": epochs}
    _, diagnosis = fit_and_diagnose(dataset, **settings)
    assert diagnosis.kind == "overshooting"
    assert "oscillat" in diagnosis.sentence
    assert "Standardise" in diagnosis.advice
    assert fit_and_diagnose(dataset, **settings | diagnosis.fix)[0].score(dataset.X_test, dataset.y_test) > 106 / 114


@pytest.mark.parametrize("settings", [{"optimizer": "newton"}, {"learning_rate": 1}, {"learning_rate": 500}])
def test_distant_classes_are_separable_until_penalized(settings):
    dataset = load_dataset("gaussian", separation=12)
    _, diagnosis = fit_and_diagnose(dataset, **settings)
    assert diagnosis.kind == "separable"
    assert fit_and_diagnose(dataset, **settings | diagnosis.fix)[1].is_healthy


def test_a_high_degree_on_few_noisy_rows_overfits_and_a_penalty_helps_the_test_rows():
    dataset, settings = load_dataset("moons", 0.6, rows=100, noise=0.1), {"optimizer": "newton", "degree": 6}
    model, diagnosis = fit_and_diagnose(dataset, **settings)
    assert diagnosis.kind == "overfitting"
    fixed_model, _ = fit_and_diagnose(dataset, **settings | diagnosis.fix)
    assert (
        compute_final_cost(fixed_model, dataset.X_test, dataset.y_test)
        < compute_final_cost(model, dataset.X_test, dataset.y_test) / 2
    )


@pytest.mark.parametrize(
    ("name", "settings", "fix"),
    [
        ("circles", {}, {"degree": 2}),
        ("xor", {"class_weight": "balanced"}, {"degree": 2}),
        ("moons", {"threshold": 0.9999, "learning_rate": 3}, {"threshold": 0.5}),
    ],
)
def test_baseline_accuracy_is_diagnosed_with_the_matching_fix(name, settings, fix):
    dataset = load_dataset(name)
    _, diagnosis = fit_and_diagnose(dataset, **settings)
    assert (diagnosis.kind, diagnosis.fix) == ("guessing", fix)
    assert ("a straight line cannot part" in diagnosis.sentence) == ("degree" in fix)
    assert fit_and_diagnose(dataset, **settings | fix)[0].score(dataset.X_test, dataset.y_test) > 0.8


def test_balanced_weights_are_suggested_for_a_class_that_is_never_predicted():
    dataset = load_dataset("gaussian", balance=0.04, separation=1.0, correlation=0.0)
    model, diagnosis = fit_and_diagnose(dataset, optimizer="newton")
    assert (diagnosis.kind, diagnosis.fix) == ("guessing", {"class_weight": "balanced"})
    fixed_model, after = fit_and_diagnose(dataset, optimizer="newton", **diagnosis.fix)
    rare = dataset.y_train == dataset.classes[-1]
    assert model.score(dataset.X_train[rare], dataset.y_train[rare]) < 0.1
    assert fixed_model.score(dataset.X_train[rare], dataset.y_train[rare]) > 0.5
    assert after.is_healthy


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "newton"},
        {"learning_rate": 1, "epochs": 1_000},
        {"optimizer": "momentum", "epochs": 300},
        {"optimizer": "adam", "epochs": 300, "class_weight": "balanced"},
        {"batch_size": 32},
        {"learning_rate": 1, "l1": 0.01, "l2": 0.01},
    ],
)
def test_a_run_at_the_optimum_has_converged(settings, exact):
    diagnosis = fit_and_diagnose(load_dataset("gaussian", 0), exact, **settings)[1]
    assert (diagnosis.kind, diagnosis.is_healthy, diagnosis.fix) == ("converged", True, {})


def test_default_run_is_healthy():
    for seed, rate in product(range(10), [0.3, 0.5]):
        assert fit_and_diagnose(load_dataset("gaussian", seed=seed), learning_rate=rate)[1].is_healthy


def test_reported_minimum_cost_matches_scikit_learn():
    X, y = load_dataset("gaussian").X_train, load_dataset("gaussian").y_train
    model, diagnosis = fit_and_diagnose(load_dataset("gaussian"), learning_rate=0.1)
    min_cost = log_loss(y, SklearnLogisticRegression(alpha=1e-12, tol=1e-10).fit(X, y).predict_proba(X))
    assert f"is {log_loss(y, model.predict_proba(X)):.3f} and could fall to {min_cost:.3f}." in diagnosis.sentence


def test_sampling_noise_in_a_small_test_set_is_not_overfitting():
    for dataset, seed in product([20, 50, 100], range(15)):
        assert (
            fit_and_diagnose(load_dataset("gaussian", rows=dataset, seed=seed), optimizer="newton")[1].kind
            != "overfitting"
        )


def test_every_run_gets_a_short_sentence_with_finite_numbers():
    cases = product(["ordered", "penguins"], ["gd", "momentum", "adam"], [1e-5, 1_000], [1, 30], [None, 4])
    for name, optimizer, rate, epochs, batch in cases:
        settings = {"optimizer": optimizer, "learning_rate": rate, "epochs": epochs, "batch_size": batch}
        diagnosis = fit_and_diagnose(load_dataset(name), **settings, standardize=False, l2=0.1)[1]
        assert not diagnosis.is_healthy
        assert len(diagnosis.sentence + diagnosis.advice) <= 200
        assert not {"nan", "inf"} & set(diagnosis.sentence.replace(".", " ").replace(",", " ").split())


def test_many_small_gradients_are_not_diagnosed_as_convergence():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(3000, 300)))
    y = X.sum(axis=1) / 8 + rng.logistic(size=3000) > 0
    model = LogisticRegression(optimizer="gd", learning_rate=0.001).fit(X, y)
    assert diagnose_run(model, X, y, compute_history_metrics(model, X, y)).kind == "descending"


@pytest.mark.parametrize("name", PRESETS)
def test_remedy_lowers_the_cost_of_each_preset(name):
    before = Run(PRESETS[name].experiment)
    after = Run(before.experiment.with_settings(before.diagnosis.fix))
    assert after.curves["Training"].cost[-1] < before.curves["Training"].cost[-1]


def test_strong_penalty_on_small_unscaled_terms_is_diagnosed_as_the_cause():
    X, y = GENERATORS["circles"].make(rows=150, noise=0.15, spread=2)
    dataset = prepare((X / X.abs().max()).assign(y=y), Recipe(target="y", test_share=0))
    _, diagnosis = fit_and_diagnose(dataset, optimizer="newton", degree=6, standardize=False, l2=3)
    assert (diagnosis.kind, diagnosis.fix) == ("guessing", {"l1": 0, "l2": 0})


def test_no_remedy_is_offered_for_labels_that_are_pure_noise():
    _, diagnosis = fit_and_diagnose(load_dataset("gaussian", separation=0, rows=5000), optimizer="newton")
    assert (diagnosis.kind, diagnosis.fix) == ("guessing", {})


def test_advice_reports_a_learning_rate_that_is_too_low():
    assert "learning rate is too low" in fit_and_diagnose(load_dataset("gaussian"), learning_rate=0.001)[1].advice


def test_fitting_the_intercept_is_not_progress_and_one_remedy_reaches_the_optimum():
    dataset = load_dataset("gaussian", rows=4000, balance=0.03)
    X, y = dataset.X_train, dataset.y_train
    reference = sm.Logit(y.cat.codes, sm.add_constant(X)).fit(disp=0)
    model, diagnosis = fit_and_diagnose(dataset, learning_rate=0.5)
    progress = (-len(y) * compute_final_cost(model, X, y) - reference.llnull) / (reference.llf - reference.llnull)
    assert f"{progress:.0%} of the way" in diagnosis.sentence
    assert not diagnosis.is_healthy
    fixed_model, _ = fit_and_diagnose(dataset, **{"learning_rate": 0.5} | diagnosis.fix)
    assert fixed_model.coef_.ravel() == pytest.approx(reference.params[1:].to_numpy(), rel=0.1)


def test_newton_is_suggested_when_more_epochs_do_not_suffice():
    assert fit_and_diagnose(load_dataset("moons", noise=0.3, rows=2000), degree=6, learning_rate=1)[1].fix == {
        "optimizer": "newton"
    }


def test_unconverged_run_with_increasing_test_cost_is_overfitting():
    dataset = load_dataset("circles", 0.3, rows=120, noise=0.25)
    model, diagnosis = fit_and_diagnose(dataset, degree=6, learning_rate=1, epochs=1_000)
    assert not model.converged_
    assert diagnosis.kind == "overfitting"


@pytest.mark.parametrize("l2", [3, 10, 100])
def test_penalty_too_strong_for_the_rate_is_diagnosed_and_two_remedies_fix_it(l2):
    dataset, settings = load_dataset("moons"), {"degree": 6, "learning_rate": 0.5, "l2": l2}
    diagnosis = fit_and_diagnose(dataset, **settings)[1]
    assert f"L2 penalty of {l2} is too strong for this rate" in diagnosis.sentence
    stable_diagnosis = fit_and_diagnose(dataset, **settings | diagnosis.fix)[1]
    assert stable_diagnosis.kind == "underfitting"
    assert fit_and_diagnose(dataset, **settings | diagnosis.fix | stable_diagnosis.fix)[1].is_healthy


@pytest.mark.parametrize("test_share", [0, 0.2])
@pytest.mark.parametrize("penalty", [{"l2": 1}, {"l1": 1}, {"l2": 1, "class_weight": "balanced"}])
def test_excessive_penalty_underfits_and_a_weaker_one_raises_accuracy(penalty, test_share):
    dataset = load_dataset("gaussian", test_share)
    model, diagnosis = fit_and_diagnose(dataset, **penalty)
    assert (diagnosis.kind, diagnosis.is_healthy) == ("underfitting", False)
    fixed_model, _ = fit_and_diagnose(dataset, **penalty | diagnosis.fix)
    assert fixed_model.score(dataset.X_train, dataset.y_train) > model.score(dataset.X_train, dataset.y_train) + 0.05


@pytest.mark.parametrize("test_share", [0, 0.2])
def test_penalty_that_suppresses_noise_does_not_underfit(test_share):
    assert (
        fit_and_diagnose(load_dataset("gaussian", test_share, separation=0), degree=6, l2=1)[1].kind != "underfitting"
    )


@pytest.mark.parametrize(("defaults", "kind"), [(130, "converged"), (90, "guessing")])
def test_significant_small_effect_on_a_rare_class_counts_as_converged(defaults, kind):
    """3% of 7,000 others default, and either 4.3% or 3% of 3,000 students."""
    y = np.append(np.arange(7000) < 210, np.arange(3000) < defaults)
    table = pd.DataFrame({"student": ["no"] * 7000 + ["yes"] * 3000, "y": y})
    dataset = prepare(table, Recipe(target="y", test_share=0))
    diagnosis = fit_and_diagnose(dataset, learning_rate=0.5, epochs=1000)[1]
    assert (diagnosis.kind, diagnosis.fix) == (kind, {})


def test_partly_fitted_small_effect_has_not_converged():
    y = np.append(np.arange(7000) < 210, np.arange(3000) < 130)
    dataset = prepare(
        pd.DataFrame({"student": ["no"] * 7000 + ["yes"] * 3000, "y": y}), Recipe(target="y", test_share=0)
    )
    log_odds_ratio = np.log(130 / 2870) - np.log(210 / 6790)
    model, diagnosis = fit_and_diagnose(dataset, learning_rate=0.5)
    assert model.coef_.item() < 0.7 * log_odds_ratio
    assert diagnosis.kind == "descending"
    assert fit_and_diagnose(dataset, **{"learning_rate": 0.5} | diagnosis.fix)[0].coef_.item() == pytest.approx(
        log_odds_ratio, 0.15
    )


@pytest.mark.parametrize("seed", range(4))
def test_overfitting_remedy_is_the_penalty_with_the_lowest_test_loss(seed):
    dataset = load_dataset("circles", 0.5, rows=120, noise=0.1, seed=seed)
    diagnosis = fit_and_diagnose(dataset, optimizer="newton", degree=6, l2=1e-9)[1]
    fits = {l2: fit_and_diagnose(dataset, optimizer="newton", degree=6, l2=l2)[0] for l2 in (0.001, 0.01, 0.1)}
    losses = {l2: log_loss(dataset.y_test, fit.predict_proba(dataset.X_test)) for l2, fit in fits.items()}
    assert (diagnosis.kind, diagnosis.fix) == ("overfitting", {"l2": min(losses, key=losses.get)})
