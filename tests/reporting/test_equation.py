import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from logreg import LogisticRegression
from logreg.analysis.effects import (
    predict_row,
)
from logreg.reporting.equation import format_equations
from tests.exam_data import GRADE, PASSED, REFERENCE_MODEL, ROW, X, fit_reference_model


def evaluate_formula(formula, **values):
    """Evaluate the right-hand side of `formula` for `ROW`, with `values` overriding its variables."""
    expression = formula.right.replace("[sex=male]", "1").replace("−", "-").replace("×", "*").replace("^", "**")
    return eval(expression.replace(",", ""), {"exp": np.exp, "hours": 6, "income": 2_000, **values})


def test_binary_equation_and_row_prediction_match_statsmodels():
    model, expected = LogisticRegression().fit(X, PASSED), REFERENCE_MODEL.predict(ROW)[0]
    score, probability = format_equations(model, X)
    assert probability.left == "P(passed)"
    assert evaluate_formula(probability, score=evaluate_formula(score)) == pytest.approx(expected, abs=1e-3)
    prediction = predict_row(model, ROW)
    assert (expit(prediction.scores["score"]), prediction.probabilities["passed"]) == pytest.approx(
        (expected, expected)
    )
    assert prediction.predicted == "passed"
    scores = REFERENCE_MODEL.get_prediction(ROW, which="linear").conf_int()[0]
    assert prediction.interval == pytest.approx(expit(scores), abs=1e-5)
    assert predict_row(model.set_params(threshold=0.99), ROW).predicted == "failed"


@pytest.mark.parametrize("degree", [1, 2])
def test_the_softmax_equation_gives_the_models_probabilities(degree):
    model = LogisticRegression(degree=degree).fit(X, GRADE)
    scores = {line.left: evaluate_formula(line) for line in format_equations(model, X)[:-1]}
    np.testing.assert_allclose(softmax(list(scores.values())), model.probabilities(ROW)[0], atol=1e-3)
    assert predict_row(model, ROW).scores == pytest.approx(scores, abs=5e-3)


def test_the_ordinal_equation_gives_the_models_cumulative_probabilities():
    model = LogisticRegression(family="ordinal").fit(X, GRADE)
    score, *levels = format_equations(model, X)
    cumulative = [evaluate_formula(level, score=evaluate_formula(score)) for level in levels]
    np.testing.assert_allclose(cumulative, model.probabilities(ROW)[0].cumsum()[:-1], atol=1e-3)
    assert predict_row(model, ROW).scores["score"] == pytest.approx(evaluate_formula(score), abs=1e-3)


@pytest.mark.parametrize("degree", [2, 3])
def test_the_equation_has_enough_digits_where_large_terms_cancel(degree):
    narrow = pd.DataFrame({"hours": 0.9967 + X["hours"] / 1_000, "income": X["income"] / 300})
    model = LogisticRegression(family="ordinal", degree=degree).fit(narrow, GRADE)
    score, *levels = format_equations(model, narrow)
    for row, expected in zip(narrow[:20].to_dict("records"), model.probabilities(narrow[:20]), strict=True):
        evaluated = [evaluate_formula(level, score=evaluate_formula(score, **row)) for level in levels]
        np.testing.assert_allclose(evaluated, expected.cumsum()[:-1], atol=2e-3)


def test_interaction_equation_matches_statsmodels():
    model = LogisticRegression(interactions=[("hours", "sex")]).fit(X, PASSED)
    expected = fit_reference_model("hours * sex + income").predict(ROW)[0]
    assert expit(evaluate_formula(format_equations(model, X)[0])) == pytest.approx(expected, abs=1e-3)
