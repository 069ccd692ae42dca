"""Functions that receive the training table again must use the rows that `fit` used."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import logreg
from logreg import LogisticRegression
from logreg.export.watch import _build_dataset


def make_table(seed):
    """Return 60 rows, whose column `unused` is a multiple of `dose` with gaps in the 10 rows of the highest dose."""
    generator = np.random.default_rng(seed)
    dose = generator.normal(size=60)
    X = pd.DataFrame({"dose": dose, "unused": np.where(dose < np.sort(dose)[50], 2 * dose, np.nan)})
    return X, pd.Series((dose + generator.logistic(size=60) > 0).astype(int))


X, y = make_table(0)
IS_COMPLETE = X.unused.notna()


@pytest.fixture(scope="module")
def reference_model():
    return sm.Logit(y[IS_COMPLETE], sm.add_constant(X.dose[IS_COMPLETE])).fit(disp=False)


@pytest.fixture(params=["dropped", "dropped text", "collinear"])
def training(request):
    """A model without a term for `unused`, and its features."""
    features = X.assign(unused=(X.dose > 0).map(str).where(IS_COMPLETE)) if request.param == "dropped text" else X
    dropped = None if request.param == "collinear" else ["unused"]
    return LogisticRegression(optimizer="newton", dropped=dropped).fit(features, y), features


def test_costs_are_those_of_the_fitted_rows_in_any_order(training, reference_model):
    model, features = training
    expected = pytest.approx(-reference_model.llf / 50)
    assert model.objective(features[::-1], y[::-1], model.weights_)[0] == expected
    assert logreg.training_curves(model, features, y).cost.iloc[-1] == expected


def test_marginal_effects_average_the_fitted_rows(training, reference_model):
    assert logreg.compute_marginal_effects(*training).effect[0] == pytest.approx(
        reference_model.get_margeff().margeff[0]
    )


def test_a_learning_curve_ends_at_the_fitted_rows(training):
    assert logreg.learning_curve(*training, y, increment=25)["size"].tolist() == [25, 50]


def test_watch_shows_the_fitted_rows(training):
    model, features = training
    assert len(_build_dataset(model, (features, y), None).y_train) == 50


def test_new_rows_need_only_the_columns_that_the_model_uses(reference_model):
    model, (X_test, y_test) = LogisticRegression(optimizer="newton", dropped=["unused"]).fit(X, y), make_table(1)
    expected = -sm.Logit(y_test, sm.add_constant(X_test.dose)).loglike(reference_model.params) / 60
    for features in (X_test, X_test[["dose"]], X_test.assign(unused=np.nan)):
        assert model.objective(features, y_test, model.weights_)[0] == pytest.approx(expected)
