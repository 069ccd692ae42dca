import numpy as np
import pytest
import statsmodels.api as sm

from logreg import gaussian_data
from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import DEFAULT_EXPERIMENT, Experiment
from logreg.experiment import Run
from logreg.experiment.comparisons import (
    DEFAULT_SWEEP_VALUES,
    build_pin_table,
    get_default_sweep_values,
    get_fit_kind,
    get_optimizer_comparison,
    get_optimizer_settings,
    get_rate_epoch_grid,
    get_sweep,
    get_trial_settings,
)
from logreg.experiment.pins import Pin
from logreg.reporting.model_comparison import compare_models


def test_best_sweep_value_is_independent_of_the_test_rows():
    X, y = gaussian_data()
    train, *tests = (
        DataFile("rows.csv", rows.assign(y=y).to_csv(index=False).encode()) for rows in (X, X[:99], -X[:99])
    )
    runs = [Run(Experiment(data=UPLOAD, file=train, test_file=test, target="y")) for test in tests]
    first, second = (get_sweep(run, "l2", (0.0, 1.0)).best for run in runs)
    assert (
        second.model.score(*runs[1].dataset.splits["Test"]) < 0.5 < first.model.score(*runs[0].dataset.splits["Test"])
    )
    assert (first.value, first.validation) == (second.value, second.validation)


def test_sweep_cache_key_excludes_only_the_swept_setting():
    run = Run(Experiment(epochs=7))
    first = get_sweep(run, "learning_rate", (0.1, 1.0))
    assert get_sweep(Run(Experiment(epochs=7, learning_rate=1.0)), "learning_rate", (0.1, 1.0)) is first
    assert get_sweep(Run(Experiment(epochs=8)), "learning_rate", (0.1, 1.0)) is not first


def test_default_rates_for_unscaled_features_bracket_the_best_rate():
    run = Run(Experiment(data="breast_cancer", standardize=False, epochs=300))
    rates = get_default_sweep_values(run, "learning_rate")
    assert rates[0] < get_sweep(run, "learning_rate", rates).best.value < rates[-1]


def test_pin_table_marks_only_the_settings_that_differ():
    runs = {"A": Experiment(l2=0.1), "B": Experiment(epochs=5, test_share=0.0)}
    table = build_pin_table([Pin.from_run(name, Run(experiment)) for name, experiment in runs.items()])
    assert set(table.index[table["differs"]]) == {"L2 penalty", "Epochs", "Test share"}


def test_model_comparison_matches_statsmodels():
    X, y = gaussian_data()
    small, large = (sm.Logit(y, sm.add_constant(rows)).fit(disp=0) for rows in (X[["x1"]], X))
    run = Run(Experiment(epochs=1))
    pins = [Pin.from_index(0, Run(Experiment(dropped=("x2",)))), Pin.from_index(1, Run(Experiment(rows=100)))]
    comparison = compare_models(run, pins)
    for name, reference_model in [("In use", large), ("Pin A", small)]:
        column = comparison.table[name]
        assert column["x1"] == f"{reference_model.params['x1']:.4g} ({reference_model.bse['x1']:.3g})"
        expected = [-2 * reference_model.llf, reference_model.aic, reference_model.bic]
        assert column[["Deviance", "AIC", "BIC"]].tolist() == [f"{value:.2f}" for value in expected]
    assert f"test {2 * (large.llf - small.llf):.2f} on 1 degree of freedom" in comparison.tests[0]
    assert "different rows" in comparison.tests[1]
    (X, y), (X_test, y_test) = run.dataset.splits.values()
    test_probabilities = sm.Logit(y.cat.codes, sm.add_constant(X)).fit(disp=0).predict(sm.add_constant(X_test))
    assert (
        comparison.table["In use"]["Test accuracy"] == f"{((test_probabilities > 0.5) == y_test.cat.codes).mean():.1%}"
    )


def test_penalty_sweep_respects_the_fit_setting():
    def get_cost(**settings):
        return get_sweep(Run(Experiment(**settings)), "l2", (0.01,)).best.validation.cost.mean

    assert get_cost(epochs=1) == get_cost(epochs=50) < get_cost(epochs=1, fit="run")


def test_model_comparison_reports_a_sign_change():
    X, y = gaussian_data()
    marginal, adjusted = (
        sm.Logit(y, sm.add_constant(X[names])).fit(disp=0).params["x2"] for names in (["x2"], ["x1", "x2"])
    )
    pins = [Pin.from_index(index, Run(Experiment(dropped=(name,)))) for index, name in enumerate(X)]
    (sentence,) = compare_models(Run(Experiment()), pins).sign_changes
    assert f"from Pin A to the model in use: x2 goes from {marginal:+.3g} to {adjusted:+.3g}." in sentence


def test_pin_table_omits_the_learning_rate_for_newton():
    table = build_pin_table([Pin.from_run(name, Run(Experiment(optimizer=name))) for name in ("newton", "gd")])
    assert table.loc["Learning rate", ["newton", "gd"]].tolist() == ["", "0.5"]
    assert table.index[table["differs"]].tolist() == ["Optimizer"]


@pytest.mark.parametrize(
    ("settings", "kind"),
    [
        ({"rows": 60, "separation": 10}, "firth"),
        ({"data": "wine"}, "penalised"),
        ({"data": "wine", "estimation": "likelihood"}, "exact"),
        ({"data": "exam", "estimation": "firth"}, "firth"),
    ],
)
@pytest.mark.parametrize(("setting", "value"), [("threshold", 0.5), ("l2", 0.0), ("degree", 1)])
def test_sweep_evaluates_the_same_fit_as_fit_result(settings, kind, setting, value):
    run = Run(DEFAULT_EXPERIMENT.with_user_changes(settings))
    trial = get_sweep(run, setting, (value,)).best
    assert get_fit_kind(run, setting, trial) == run.fit_result.kind == kind
    np.testing.assert_array_equal(trial.model.weights_, run.fit_result.model.weights_)


def test_sweep_on_separable_rows_uses_no_diverged_fit():
    def get_validation_cost(estimation):
        run = Run(Experiment(data="breast_cancer", estimation=estimation))
        return get_sweep(run, "l2", (0.0,)).best.validation.cost.mean

    assert get_validation_cost("auto") < np.log(2) < get_validation_cost("likelihood")


@pytest.mark.parametrize("setting", [name for name in DEFAULT_SWEEP_VALUES if name != "optimizer"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"fit": "run"}, {"epochs": 2, "tolerance": 0.01, "init": "uniform"}, {"start": (1, 2, -1), "fit": "run"}],
)
def test_trial_settings_reproduce_the_trial_model(setting, settings):
    run = Run(DEFAULT_EXPERIMENT.with_settings({"data": "moons", "rows": 150, "noise": 0.1} | settings))
    X = run.dataset.X_test
    for trial in get_sweep(run, setting, DEFAULT_SWEEP_VALUES[setting][:3]).trials:
        loaded_run = Run(run.experiment.with_user_changes(get_trial_settings(run, setting, trial)))
        np.testing.assert_allclose(loaded_run.model.probabilities(X), trial.model.probabilities(X), atol=1e-9)
        assert (loaded_run.model.predict(X) == trial.model.predict(X)).all()


def test_optimizer_settings_reach_the_optimum():
    run = Run(Experiment(epochs=3, learning_rate=1.0))
    X, y = run.dataset.training_rows
    expected_cost = -sm.Logit(y.cat.codes, sm.add_constant(X)).fit(disp=0).llf / len(y)
    for trial in get_optimizer_comparison(run, DEFAULT_SWEEP_VALUES["optimizer"]).trials:
        loaded_run = Run(run.experiment.with_user_changes(get_optimizer_settings(trial)))
        assert loaded_run.curves["Training"].cost[-1] == pytest.approx(expected_cost, rel=0.01)


def test_best_steady_grid_cell_is_not_diagnosed_as_overshooting():
    run = Run(Experiment(data="moons", rows=100, noise=0.3, data_seed=6, optimizer="adam", degree=4, l2=1.0))
    best = next(get_rate_epoch_grid(run).cells.query("best").itertuples())
    loaded_run = Run(run.experiment.with_user_changes({"learning_rate": best.learning_rate, "epochs": best.epochs}))
    assert best.steady
    assert loaded_run.diagnosis.kind not in ("overshooting", "jittering")
