import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit

from logreg.charts.effect_scenes import build_effects_scene
from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.export.result_tables import build_coefficients_table
from logreg.lessons.facts import compute_fact
from logreg.reporting.effect_table import format_effect_cells, format_effect_table, get_effect_table
from logreg.reporting.model_report import get_odds_effects, get_row_prediction, get_term_verdicts
from logreg.reporting.odds import describe_strongest_effect
from tests.exam_data import GRADE, PASSED, REFERENCE_MODEL, X, fit_reference_model

# Every treated row has the outcome, so the maximum-likelihood fit does not exist.
SEPARATED = pd.DataFrame({"treated": [0] * 12 + [1] * 5, "y": [0] * 7 + [1] * 10})


def create_run(table, **settings):
    file = DataFile("table.csv", table.to_csv(index=False).encode())
    return Run(Experiment(data=UPLOAD, file=file, target="y", test_share=0).with_settings(settings))


def get_cells(run):
    table = get_effect_table(run)
    return format_effect_cells(table).set_axis(table.rows["label"])


def find_firth_interval(to_weights, estimate):
    """Solve for the 95% interval of a value on `SEPARATED`, where `to_weights(value, nuisance)` gives the weights."""
    design, y = sm.add_constant(SEPARATED["treated"]).to_numpy(), SEPARATED["y"].to_numpy()

    def compute_deviance(weights):
        p = expit(design @ weights)
        return -2 * np.log(np.where(y, p, 1 - p)).sum() - np.linalg.slogdet(design.T * (p * (1 - p)) @ design)[1]

    def compute_profile_deviance(value):
        return minimize_scalar(lambda other: compute_deviance(to_weights(value, other)), bounds=(-9, 9)).fun

    target = compute_profile_deviance(estimate) + 3.841459
    return [
        brentq(lambda value: compute_profile_deviance(value) - target, estimate, estimate + width) for width in (-6, 8)
    ]


def test_table_and_forest_plot_have_statsmodels_odds_ratios_and_marginal_effects():
    run = create_run(X.assign(y=PASSED), positive="passed")
    names, steps = ["hours", "income", "sex[T.male]"], np.array([1, 1_000, 1])
    ratios = np.exp(REFERENCE_MODEL.params[names] * steps)
    intervals = np.exp(REFERENCE_MODEL.conf_int().loc[names].mul(steps, axis=0))
    effects = REFERENCE_MODEL.get_margeff(dummy=True).summary_frame()["dy/dx"][names]
    cells = get_cells(run)[1:].replace("−", "-", regex=True)
    assert cells["Change"].tolist() == ["+1", "+1,000", "vs female"]
    np.testing.assert_allclose(cells["Odds ratio"].astype(float), ratios, rtol=5e-3)
    np.testing.assert_allclose(cells["Effect in % points"].astype(float), 100 * effects * steps, atol=0.05)

    points = build_effects_scene(get_effect_table(run)).panes["effects"].figure["data"][1]
    ends = points["x"] - points["error_x"]["arrayminus"], points["x"] + points["error_x"]["array"]
    assert points["y"].tolist() == [1, 2, 3]  # the table's rows
    np.testing.assert_allclose(np.transpose([points["x"], *ends]), np.column_stack([ratios, intervals]), rtol=1e-5)
    assert points["marker"]["symbol"] == ["square", "square-open", "square"]


def test_firths_intervals_are_profiled_everywhere_and_agree_with_the_verdict():
    run = create_run(SEPARATED)
    slope = np.log(5.5 / 0.5) - np.log(5.5 / 7.5)  # Firth's fit adds ½ to each cell of a 2 × 2 table
    expected = np.exp(find_firth_interval(lambda value, other: [other, value], slope))
    assert run.fit_result.model.summary()["ci_low"][1] < 1 < expected[0]
    assert get_term_verdicts(run)["treated"].startswith("matters")
    assert float(get_cells(run).loc["treated", "p"]) < 0.05
    assert f"(95% interval {expected[0]:.3g} to" in get_odds_effects(run)["sentence"][0]
    exported = build_coefficients_table(run).iloc[1]
    assert exported["interval"] == "profile"
    assert [exported["ci_low"], exported["ci_high"]] == pytest.approx(expected, rel=1e-3)
    assert [exported["coef_low"], exported["coef_high"]] == pytest.approx(np.log(expected), abs=1e-3)
    assert compute_fact("odds_ratio_low", run) == pytest.approx(expected[0], rel=1e-3)
    scores = find_firth_interval(lambda value, other: [other, value - other], np.log(11))
    assert get_row_prediction(run, {"treated": 1.0}).interval == pytest.approx(expit(scores), abs=1e-4)


def test_profile_interval_under_a_product_loses_the_critical_deviance_at_its_ends():
    run = create_run(X.assign(y=PASSED), positive="passed", interactions=[["hours", "sex"]], intervals="profile")
    row = get_effect_table(run).rows.set_index("label").loc["hours at sex = male"]
    is_male, full = (X["sex"] == "male") * 1.0, fit_reference_model("hours * sex + income")
    others = sm.add_constant(np.column_stack([X["income"], is_male, X["hours"] * (1 - is_male)]))
    for end in row[["low", "high"]]:
        reduced = sm.GLM(PASSED.cat.codes, others, sm.families.Binomial(), end * X["hours"] * is_male).fit()
        assert 2 * (full.llf - reduced.llf) == pytest.approx(3.841459, abs=1e-3)


def test_penalised_fit_has_bars_of_the_weights_per_standard_deviation():
    run = create_run(X.assign(y=PASSED), l2=0.1)
    bars = build_effects_scene(get_effect_table(run)).panes["effects"].figure["data"][1]
    deviations = X.assign(sex=X["sex"] == "male").std(ddof=0)
    np.testing.assert_allclose(bars["x"], run.fit_result.model.summary()["coef"][1:] * deviations.to_numpy())


def test_strongest_effect_does_not_depend_on_units_and_prefers_a_clear_one():
    run = create_run(X.assign(hours=1e4 * X["hours"], y=PASSED))
    heading, sentence = describe_strongest_effect(run.fit_result.model, get_odds_effects(run))
    assert (heading, sentence[:26]) == ("Strongest effect", "Each extra 10,000 of hours")
    effects = get_odds_effects(run).assign(strength=[1, 9, 0.5])  # income's interval includes 1
    heading, sentence = describe_strongest_effect(run.fit_result.model, effects)
    assert (heading, sentence[:26]) == ("Strongest clear effect", "Each extra 10,000 of hours")


def test_selection_keeps_each_outcomes_intercept_and_strongest_terms():
    table = get_effect_table(create_run(X.assign(y=GRADE))).select_strongest(1).with_headings()
    assert table.rows["kind"].tolist() == ["heading", "constant", "term"] * 2
    assert table.rows["label"][[2, 5]].tolist() == ["hours", "hours"]
    assert format_effect_table(table).count("<tr") == 7


def test_divergent_run_is_clipped_to_the_edge_of_the_forest_plot():
    run = Run(Experiment(learning_rate=1_000.0, epochs=3, fit="run"))
    points = build_effects_scene(get_effect_table(run)).panes["effects"].figure["data"][1]
    assert np.abs(np.log10(points["x"])) == pytest.approx([6, 6])
