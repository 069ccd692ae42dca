import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from logreg import LogisticRegression
from logreg.reporting.odds import compute_odds_effects, describe_term_tests
from tests.exam_data import GRADE, PASSED, REFERENCE_MODEL, ROW, X, fit_reference_model


def test_odds_ratios_are_statsmodels_for_a_round_step():
    effects = compute_odds_effects(LogisticRegression().fit(X, PASSED), X)
    assert effects["label"].tolist() == ["hours", "income (+1,000)", "sex=male"]
    expected = REFERENCE_MODEL.conf_int().assign(coef=REFERENCE_MODEL.params).loc[["hours", "income", "sex[T.male]"]]
    np.testing.assert_allclose(effects[["low", "high", "log_odds"]], expected.mul([1, 1_000, 1], axis=0), atol=1e-5)
    hours, income, sex = effects["sentence"]
    ratio = np.exp(REFERENCE_MODEL.params["hours"])
    assert hours.startswith(f"Each extra unit of hours multiplies the odds of passed by {ratio:.3g} (95%")
    assert income.startswith("Each extra 1,000 of income")
    assert "male, instead of female" in sex
    coded = X.assign(sex=(X["sex"] == "male").astype(int))
    as_number = compute_odds_effects(LogisticRegression().fit(coded, PASSED), coded)["sentence"].iloc[-1]
    assert as_number == sex.replace("male, instead of female", "1, instead of 0")


@pytest.mark.parametrize(
    ("family", "outcome", "odds"),
    [
        ("softmax", "high rather than low", lambda p: p[2] / p[0]),
        ("ordinal", "a higher y (towards high)", lambda p: p[2] / (1 - p[2])),
    ],
)
def test_unit_increase_multiplies_the_odds_by_the_reported_ratio(family, outcome, odds):
    model = LogisticRegression(family=family).fit(X, GRADE)
    effect = compute_odds_effects(model, X).set_index(["column", "outcome"]).loc["hours", outcome]
    before, after = (odds(model.probabilities(ROW.assign(hours=hours))[0]) for hours in (6.0, 7.0))
    assert f"odds of {outcome} by {after / before:.3g} " in effect["sentence"]


def test_polynomial_terms_and_zero_weights_have_no_odds_ratio():
    effects = compute_odds_effects(LogisticRegression(degree=2).fit(X, PASSED), X)
    assert effects["label"].tolist() == ["sex=male"]
    assert "exactly 0" in compute_odds_effects(LogisticRegression(l1=0.05).fit(X, PASSED), X)["sentence"][1]


def test_interacting_column_has_an_effect_for_each_level_of_the_other():
    model = LogisticRegression(interactions=[("hours", "sex")]).fit(X, PASSED)
    effects = compute_odds_effects(model, X).set_index("label")
    reference, quartile = fit_reference_model("hours * sex + income"), X["hours"].quantile(0.25, "nearest")
    contrasts = {
        "hours at sex = female": "hours",
        "hours at sex = male": "hours + hours:sex[T.male]",
        f"sex=male at hours = {quartile:.6g}": f"sex[T.male] + {quartile:.6g} * hours:sex[T.male]",
    }
    for label, contrast in contrasts.items():
        expected = reference.t_test(contrast)
        actual = effects.loc[label, ["log_odds", "low", "high"]].tolist()
        assert actual == pytest.approx([*expected.effect, *expected.conf_int()[0]], abs=1e-4)
    assert effects["sentence"]["hours at sex = male"].startswith("Where sex = male, each extra unit of hours")


def test_absent_level_combination_has_no_effect_row():
    towns = np.where(X["sex"] == "male", np.resize(["Ely", "Rye", "Wye"], 400), np.resize(["Ely", "Rye"], 400))
    rows = X.assign(town=towns)
    model = LogisticRegression(interactions=[("sex", "town")]).fit(rows, PASSED)
    labels = compute_odds_effects(model, rows)["label"].tolist()
    assert {"town=Rye at sex = female", "town=Wye at sex = male"} <= set(labels)
    assert "town=Wye at sex = female" not in labels
    assert "sex=male at town = Wye" not in labels


def test_verdict_uses_the_likelihood_ratio_test_instead_of_wald():
    rows = pd.DataFrame({"dose": [*range(12), 5.5, 6.5]})
    dead = [0] * 6 + [1] * 6 + [1, 0]
    model = LogisticRegression().fit(rows, dead)
    assert smf.logit("dead ~ dose", rows.assign(dead=dead)).fit(disp=0).pvalues["dose"] > 0.05
    assert describe_term_tests(model, rows, model.term_tests(rows, dead))["dose"].startswith("matters")


def test_insignificant_term_is_reported_as_inconclusive():
    rng = np.random.default_rng(0)
    height = rng.normal(size=200)
    X = pd.DataFrame({"height": height, "reach": height + 0.05 * rng.normal(size=200), "luck": rng.random(200)})
    won = height + rng.logistic(size=200) > 0
    model = LogisticRegression().fit(X, won)
    actual = describe_term_tests(model, X, model.term_tests(X, won))
    assert "overlaps with reach" in actual["height"]
    assert "cannot tell" in actual["luck"]
