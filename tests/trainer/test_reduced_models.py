"""Term tests from the full model's optimum, against separate fits by statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.miscmodels.ordinal_model import OrderedModel

from logreg import LogisticRegression
from logreg.estimator import term_tests
from logreg.trainer import reduced_models


def make_data(class_count):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((300, 4)) + rng.standard_normal((300, 1))
    return X, np.digitize(X @ [2, -1, 0.2, 0] + rng.logistic(size=300), np.linspace(-1, 1, class_count - 1))


def compute_log_likelihood(family, X, y):
    if family == "ordinal":
        return OrderedModel(y, X, distr="logit").fit(method="bfgs", gtol=1e-7, disp=False).llf
    return sm.MNLogit(y, sm.add_constant(X)).fit(disp=False).llf


def compute_lr_statistics(family, X, y):
    reduced = [compute_log_likelihood(family, np.delete(X, j, axis=1), y) for j in range(X.shape[1])]
    return 2 * (compute_log_likelihood(family, X, y) - np.array(reduced))


@pytest.fixture
def forbid_refits(monkeypatch):
    monkeypatch.setattr(term_tests, "compute_moments", lambda *_: pytest.fail("a reduced model was fitted from zero"))


@pytest.mark.parametrize(("family", "class_count"), [("binary", 2), ("softmax", 3), ("ordinal", 3)])
def test_statistics_match_separate_fits(family, class_count, forbid_refits):
    X, y = make_data(class_count)
    table = LogisticRegression(family=family).fit(X, y).term_tests(X, y)
    np.testing.assert_allclose(table["lr_statistic"], compute_lr_statistics(family, X, y), atol=1e-7)


def test_statistics_under_a_separated_level_are_those_of_the_other_rows(forbid_refits):
    X, y = make_data(2)
    is_rare = (y == 1) & (np.arange(len(y)) < 10)
    frame = pd.DataFrame(X).assign(level=np.where(is_rare, "rare", "common"))
    table = LogisticRegression().fit(frame, y).term_tests(frame, y)
    expected = compute_lr_statistics("binary", X[~is_rare], y[~is_rare])
    np.testing.assert_allclose(table["lr_statistic"][:4], expected, atol=1e-6)


def test_unconverged_reduced_model_is_fitted_again(monkeypatch):
    X, y = make_data(2)
    monkeypatch.setattr(reduced_models, "MAX_STEPS", 1)
    table = LogisticRegression().fit(X, y).term_tests(X, y)
    np.testing.assert_allclose(table["lr_statistic"], compute_lr_statistics("binary", X, y), atol=1e-7)
