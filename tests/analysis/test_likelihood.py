import numpy as np
import pytest

from logreg import LogisticRegression
from logreg.analysis.likelihood import FittedModel, compute_likelihood_ratio_test
from tests.exam_data import GRADE, PASSED, REFERENCE_MODEL, X, fit_reference_model


def fit_model(rows=X, y=PASSED, **settings):
    return FittedModel(LogisticRegression(**settings).fit(rows, y), rows, y)


def test_nested_models_get_statsmodels_likelihood_ratio_whatever_their_baselines():
    test = compute_likelihood_ratio_test(fit_model(X[["sex"]], baselines={"sex": "male"}), fit_model())
    statistic = 2 * (REFERENCE_MODEL.llf - fit_reference_model("sex").llf)
    assert (test.statistic, test.df, test.first_is_larger) == (pytest.approx(statistic), 2, False)
    assert test.p == pytest.approx(np.exp(-statistic / 2))  # χ² on 2 degrees of freedom


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ({"dropped": ["hours", "sex"]}, {"dropped": ["income"]}, "neither"),
        ({"rows": X[:300], "y": PASSED[:300]}, {}, "different rows"),
        ({"rows": X.assign(hours=2 * X["hours"]), "dropped": ["sex"]}, {}, "different rows"),
        ({"l2": 0.1, "dropped": ["sex"]}, {}, "penalty"),
        ({"y": GRADE, "family": "ordinal"}, {"y": GRADE}, "families"),
        ({"baselines": {"sex": "male"}}, {}, "the estimates differ"),
        ({"classes": sorted(set(PASSED), reverse=True)}, {}, "odds of different classes"),
        ({"standardize": False}, {}, "share one optimum"),
        (
            {"y": GRADE, "family": "ordinal", "classes": np.roll(np.unique(GRADE), 1), "dropped": ["sex"]},
            {"y": GRADE, "family": "ordinal", "classes": np.unique(GRADE)},
            "different orders",
        ),
    ],
)
def test_incomparable_models_return_the_reason(first, second, reason):
    assert reason in compute_likelihood_ratio_test(fit_model(**first), fit_model(**second))
