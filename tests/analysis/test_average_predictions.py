import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from logreg import LogisticRegression
from logreg.analysis.average_predictions import compute_average_predictions, select_representative_rows
from tests.exam_data import GRADE, PASSED, X, fit_reference_model


@pytest.mark.parametrize(("name", "values"), [("hours", [2.0, 7.5]), ("sex", ["female", "male"])])
@pytest.mark.parametrize("standardize", [True, False])
def test_mean_probability_and_its_interval_match_statsmodels(name, values, standardize):
    model = LogisticRegression(interactions=[("hours", "sex"), ("hours", "hours")], standardize=standardize)
    actual = compute_average_predictions(model.fit(X, PASSED), X, name, values)
    reference = fit_reference_model("hours * sex + I(hours ** 2) + income")
    for index, value in enumerate(values):
        expected = reference.get_prediction(X.assign(**{name: value}), average=True)
        p, se = float(np.squeeze(expected.predicted)), float(np.squeeze(expected.se))
        interval = expit(logit(p) + np.array([-1.959964, 1.959964]) * se / (p * (1 - p)))
        assert [actual.probabilities[index, 1], actual.low[index], actual.high[index]] == pytest.approx(
            [p, *interval], abs=1e-5
        )


@pytest.mark.parametrize("family", ["softmax", "ordinal"])
def test_multiclass_average_is_the_mean_of_the_predictions(family):
    model = LogisticRegression(family=family, degree=2).fit(X, GRADE)
    expected = [model.probabilities(X.assign(hours=hours)).mean(axis=0) for hours in (3.0, 8.0)]
    np.testing.assert_allclose(compute_average_predictions(model, X, "hours", [3.0, 8.0]).probabilities, expected)


def test_representative_rows_average_to_within_half_a_point_of_all_rows():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(20_000, 3)), columns=list("abc"))
    model = LogisticRegression().fit(rows, rows @ [1, 2, -1] + rng.logistic(size=len(rows)) > 3)
    sample = select_representative_rows(model, rows)
    assert len(sample) == 1_000
    actual = compute_average_predictions(model, sample, "a", [-2.0, 0.0, 2.0]).probabilities[:, 1]
    assert actual == pytest.approx([model.probabilities(rows.assign(a=a))[:, 1].mean() for a in (-2, 0, 2)], abs=0.005)
