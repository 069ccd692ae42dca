"""The Diagnostics tab's verdicts and scenes, on simulated tables."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import chi2

from logreg.charts.diagnostic_scenes import build_diagnostic_sections
from logreg.charts.influence_scene import build_influence_scene
from logreg.config.data_settings import UPLOAD, DataFile
from logreg.experiment import Experiment, Run
from logreg.experiment.diagnostic_results import (
    get_calibration,
    get_collinearity,
    get_deletion,
    get_linearity,
    get_partial_residuals,
)
from logreg.reporting.diagnostic_verdicts import (
    describe_calibration,
    describe_collinearity,
    describe_influence,
    describe_linearity,
)

CHECKS = [describe_calibration, describe_linearity, describe_influence, describe_collinearity]


def create_run(table, **settings):
    file = DataFile("rows.csv", table.to_csv(index=False).encode())
    return Run(Experiment(data=UPLOAD, file=file, test_share=0.0, **settings))


def simulate_rows(compute_log_odds=lambda a, b: a - b, seed=0, correlation=0.0, row_count=300):
    rng = np.random.default_rng(seed)
    a, b = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], row_count).T
    return pd.DataFrame({"a": a, "b": b, "outcome": (rng.random(row_count) < expit(compute_log_odds(a, b))) * 1})


def fit_glm(y, X):
    return sm.GLM(y, sm.add_constant(X), sm.families.Binomial()).fit()


def test_a_true_model_rarely_raises_an_alarm():
    runs = [create_run(simulate_rows(seed=seed, row_count=150)) for seed in range(12)]
    assert [check(run).status for run in runs for check in CHECKS].count("ok") >= 46


def test_a_missing_square_is_found_until_it_is_added():
    table = simulate_rows(lambda a, b: b + (a + 0.5) ** 2 - 1).eval("a = a + 50")
    run, squared = create_run(table), create_run(table, interactions=(("a", "a"),))
    assert describe_linearity(run).status == "warning"
    assert "along “a”: adding its square improves" in describe_linearity(run).sentence
    X = table[["a", "b"]]
    statistic = fit_glm(table.outcome, X).deviance - fit_glm(table.outcome, X.eval("c = a**2")).deviance
    assert np.log(get_linearity(run).p[0]) == pytest.approx(chi2.logsf(statistic, 1), rel=1e-4)
    assert [check(squared).status for check in CHECKS] == ["ok"] * 4  # though a and a² are nearly collinear


def test_score_tests_match_statsmodels():
    table = simulate_rows()
    reference, test = fit_glm(table.outcome, table[["a", "b"]]), get_linearity(create_run(table)).iloc[-1]
    powers = table[[test.column]].to_numpy() ** [2, 3]
    expected = [reference.score_test(exog_extra=powers[:, :count])[1].item() for count in (1, 2)]
    assert [test.p, test.pair_p] == pytest.approx(expected, rel=1e-4)


def test_an_s_shape_needs_the_cube():
    verdict = describe_linearity(create_run(simulate_rows(lambda a, b: 2 * np.sin(2 * a))))
    assert verdict.status == "warning"
    assert "adding its square and cube" in verdict.sentence


def test_an_outlier_is_named_and_its_deletion_matches_a_refit():
    table = simulate_rows()
    table.loc[41] = [5, -5, 0]
    run = create_run(table)
    assert describe_influence(run).status == "warning"
    assert "row 42 " in describe_influence(run).sentence
    assert "rests on one outlier" in describe_linearity(run).sentence
    full, reduced = (fit_glm(rows.outcome, rows[["a", "b"]]) for rows in (table, table.drop(41)))
    deletion = get_deletion(run, 41)
    np.testing.assert_allclose(deletion.coefficients.coef_without, reduced.params, rtol=1e-5)
    assert deletion.deviance_change == pytest.approx(full.deviance - reduced.deviance)


def test_the_selected_row_counts_rows_that_were_left_out():
    table = simulate_rows()
    table.loc[2, "a"] = np.nan
    scene = build_influence_scene(create_run(table), selected_row=10)
    (block,), rest = scene.panes["without"].blocks, table.drop([2, 10])
    assert block.caption.startswith("Row 11:")
    expected = fit_glm(rest.outcome, rest[["a", "b"]]).params
    assert [float(row[2]) for row in block.rows] == pytest.approx(list(expected), rel=5e-3)
    trace = scene.panes["influence"].figure["data"][table.outcome[10]]
    assert f"b = {table.b[10]:.6g}" in trace["text"][trace["customdata"].index(10)]


def test_correlated_columns_warn_and_well_separated_classes_do_not():
    verdict = describe_collinearity(create_run(simulate_rows(correlation=0.97)))
    assert (verdict.status, "“a”" in verdict.sentence, "“b”" in verdict.sentence) == ("warning", True, True)
    table = simulate_rows(lambda a, b: 8 * (a + b))
    run, covariance = create_run(table), fit_glm(table.outcome, table[["a", "b"]]).cov_params()
    expected = 1 / (1 - covariance.a.b**2 / (covariance.a.a * covariance.b.b))
    assert expected > 5
    assert list(get_collinearity(run).inflation) == pytest.approx([expected] * 2, rel=1e-3)
    assert describe_collinearity(run).status == "ok"


@pytest.mark.parametrize("layout", ["trials", "frequencies"])
def test_a_table_of_counts_gets_the_deviance_test(layout):
    dose, killed = np.arange(1, 8) + 0.5, np.array([30, 12, 20, 45, 70, 88, 80])
    if layout == "trials":
        table = pd.DataFrame({"dose": dose, "n": 100, "killed": killed})
    else:
        outcome, counts = ["yes"] * 7 + ["no"] * 7, np.r_[killed, 100 - killed]
        table = pd.DataFrame({"dose": np.tile(dose, 2), "outcome": outcome, "Freq": counts})
    run, reference = create_run(table), fit_glm(np.column_stack([killed, 100 - killed]), dose)
    assert describe_calibration(run).status == "warning"
    assert f"deviance {reference.deviance:.2f} on 5 df" in describe_calibration(run).sentence
    np.testing.assert_allclose(get_partial_residuals(run, "dose").bins.log_odds, logit(killed / 100), atol=0.03)


def test_small_groups_get_the_hosmer_lemeshow_test():
    rng = np.random.default_rng(0)
    dose = rng.normal(size=80)
    table = pd.DataFrame({"dose": dose, "n": 4, "killed": rng.binomial(4, expit(dose))})
    assert get_calibration(create_run(table, target="killed", trials="n")).kind == "hosmer_lemeshow"


@pytest.mark.parametrize(
    ("settings", "statuses"),
    [
        ({"estimation": "firth"}, ["ok"] * 4),
        ({"l2": 0.1}, ["unavailable"] * 2),
        ({"dropped": ("a", "b"), "interactions": (("a", "b"),)}, ["ok", "unavailable", "ok", "unavailable"]),
    ],
)
def test_sections_say_which_checks_a_fit_allows(settings, statuses):
    sections = build_diagnostic_sections(create_run(simulate_rows(lambda a, b: 0 * a), **settings))
    assert [section.verdict.status for section in sections] == statuses
    assert all(section.scene.to_json() for section in sections if section.scene)


def test_the_only_row_of_a_level_is_not_plotted():
    table = simulate_rows().assign(site=["rare", *["north", "south"] * 149, "north"])
    scene = build_influence_scene(create_run(table))
    assert "(leverage 1): row 1." in scene.note
    assert sum(len(trace["x"]) for trace in scene.panes["influence"].figure["data"][:2]) == 299


def test_an_aliased_column_is_named_beside_the_inflated_ones():
    table = simulate_rows(correlation=0.97).round(3)
    table.insert(2, "total", table.a + table.b)
    verdict = describe_collinearity(create_run(table, target="outcome"))
    assert verdict.status == "warning"
    assert "repeat exactly: “total”." in verdict.sentence
    assert "are each largely explained by other columns" in verdict.sentence
