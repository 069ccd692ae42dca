"""Verdicts of the likelihood-ratio tests, and their agreement with the table's intervals."""

import pandas as pd
import statsmodels.formula.api as smf

from logreg import LogisticRegression
from logreg.reporting.odds import describe_term_tests, describe_wald_conflicts

DOSES = pd.DataFrame({"dose": [*range(12), 5.5, 6.5]})
DEAD = [0] * 6 + [1] * 6 + [1, 0]


def test_wald_interval_that_contradicts_the_verdict_is_explained():
    reference_model = smf.logit("dead ~ dose", DOSES.assign(dead=DEAD)).fit(disp=0)
    assert reference_model.llr_pvalue < 0.05 < reference_model.pvalues["dose"]
    model = LogisticRegression().fit(DOSES, DEAD)
    sentence = describe_wald_conflicts(model, model.term_tests(DOSES, DEAD))["dose"]
    assert f"includes 1 (p = {reference_model.pvalues['dose']:.2g})" in sentence


def test_wald_interval_that_agrees_needs_no_explanation():
    rows, dead = pd.concat([DOSES] * 10), DEAD * 10
    model = LogisticRegression().fit(rows, dead)
    assert describe_wald_conflicts(model, model.term_tests(rows, dead)) == {}


def test_collinear_column_has_a_verdict():
    rows = DOSES.assign(double=2 * DOSES["dose"])
    model = LogisticRegression().fit(rows, DEAD)
    assert "left it out" in describe_term_tests(model, rows, model.term_tests(rows, DEAD))["double"]
