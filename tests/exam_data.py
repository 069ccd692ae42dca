"""A seeded table of exam results with a binary and an ordinal target, and its statsmodels fit."""

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "hours": rng.normal(5, 2, 400),
        "income": rng.normal(3_000, 900, 400),
        "sex": rng.choice(["female", "male"], 400, p=[0.3, 0.7]),
    }
)
ability = 0.8 * X["hours"] + (X["sex"] == "male") + rng.logistic(size=400)
PASSED = pd.cut(ability, [-99, 4.5, 99], labels=["failed", "passed"])
GRADE = pd.cut(ability, [-99, 3.5, 6, 99], labels=["low", "mid", "high"])
ROW = pd.DataFrame({"hours": [6.0], "income": [2_000.0], "sex": ["male"]})


def fit_reference_model(terms):
    return smf.logit(f"t ~ {terms}", X.assign(t=PASSED.cat.codes)).fit(disp=0)


REFERENCE_MODEL = fit_reference_model("hours + income + sex")
