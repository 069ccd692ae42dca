import numpy as np
import pandas as pd
import pytest

from logreg import LogisticRegression
from logreg.reporting.summary_tables import build_coefficient_table, format_coefficients, format_statistics
from tests.exam_data import GRADE, PASSED, REFERENCE_MODEL, X


def test_exact_column_is_nan_for_a_collinear_term():
    collinear = X.assign(minutes=60 * X["hours"])
    model = LogisticRegression(optimizer="gd", epochs=5).fit(collinear, PASSED)
    table = build_coefficient_table(model, model.optimum(collinear, PASSED)).set_index("term")
    assert table.loc["hours", "exact"] == pytest.approx(REFERENCE_MODEL.params["hours"], rel=1e-5)
    assert np.isnan(table.loc["minutes", "exact"])


@pytest.mark.parametrize("settings", [{"degree": 2}, {"degree": 2, "family": "ordinal"}])
def test_intercepts_cut_points_and_powers_have_no_odds_ratio_in_the_table(settings):
    table = build_coefficient_table(LogisticRegression(**settings).fit(X, GRADE))
    assert set(table.dropna(subset="odds_ratio")["term"]) == {"sex=male"}


def test_coefficient_table_matches_r_layout():
    """Odds of 1 to 3 and of 3 to 1, in groups of 40: the standard errors are √(1/10 + 1/30) and √2 times that."""
    rows = pd.DataFrame({"group": ["a"] * 40 + ["b"] * 40})
    model = LogisticRegression().fit(rows, [1] * 10 + [0] * 30 + [1] * 30 + [0] * 10)
    assert format_coefficients(build_coefficient_table(model), 5).splitlines() == [
        "             Estimate  Std. Error  z value  Pr(>|z|)      Odds ratio   2.5 %  97.5 %",
        "(Intercept)   -1.0986      0.3651   -3.009   0.00262 **",
        "group=b        2.1972      0.5164    4.255  2.09e-05 ***      9.0000  3.2710  24.763",
    ]
    assert "Null deviance: 110.904 on 79 degrees of freedom" in format_statistics(model)
    assert "Residual deviance: 89.9736 on 78 degrees of freedom" in format_statistics(model)
