"""The public diagnostics, against statsmodels, brute force and hand calculations."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit
from scipy.stats import chi2
from sklearn.exceptions import NotFittedError
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.stats.outliers_influence import variance_inflation_factor

from logreg import (
    DataError,
    LogisticRegression,
    compute_hosmer_lemeshow,
    compute_influence,
    compute_marginal_effects,
    compute_profile_contrasts,
    compute_profile_intervals,
    compute_vif,
)

INTERACTIONS = [("dose", "dose"), ("dose", "site")]
CUTOFF = chi2.ppf(0.95, 1)
FUNCTIONS = {
    "influence": compute_influence,
    "vif": lambda model, X, y: compute_vif(model),
    "profile": compute_profile_intervals,
    "effects": lambda model, X, y: compute_marginal_effects(model, X),
    "hosmer_lemeshow": compute_hosmer_lemeshow,
}


@pytest.fixture(scope="module")
def patients():
    rng = np.random.default_rng(3)
    dose = rng.uniform(2, 10, 150)
    X = pd.DataFrame({"dose": dose, "age": rng.normal(40 + dose, 4), "site": rng.choice(list("abc"), 150)})
    y = 0.5 * dose - 0.1 * X.age + (X.site == "b") + 1.2 + rng.logistic(size=150) > 0
    return X.set_axis(range(1000, 1150)), y.to_numpy(int)


def build_design(X):
    b, c = X.site == "b", X.site == "c"
    return np.column_stack([np.ones(len(X)), X.dose, X.age, b, c, X.dose**2, X.dose * b, X.dose * c])


def fit_glm(y, design, **options):
    return sm.GLM(y, design, sm.families.Binomial(), **options).fit(tol=1e-12)


@pytest.fixture(
    scope="module", params=[{}, {"standardize": False}, {"family": "softmax"}, {"family": "ordinal"}], ids=str
)
def model(request, patients):
    return LogisticRegression(interactions=INTERACTIONS, **request.param).fit(*patients)


@pytest.fixture(scope="module")
def reference(patients):
    return fit_glm(patients[1], build_design(patients[0]))


def assert_influence_matches(table, reference):
    influence = reference.get_influence()
    expected = [reference.resid_deviance, reference.resid_pearson, influence.hat_matrix_diag]
    assert list(table) == ["deviance_residual", "pearson_residual", "leverage", "cooks_distance"]
    np.testing.assert_allclose(table, np.column_stack([*expected, influence.cooks_distance[0]]), rtol=1e-5)


def test_influence_matches_statsmodels(model, patients, reference):
    table = compute_influence(model, *patients)
    assert table.index.equals(patients[0].index)
    assert_influence_matches(table, reference)


def test_influence_of_groups_matches_a_binomial_glm():
    doses, counts = np.array([1.0, 2, 3, 4, 5]), np.array([[2, 18], [7, 14], [9, 10], [17, 8], [19, 1]])
    X, y = np.repeat(doses, 2)[:, None], np.tile([1, 0], 5)
    model = LogisticRegression().fit(X, y, counts.ravel())
    table = compute_influence(model, X, y, counts.ravel(), groups=np.repeat(list("vwxyz"), 2))
    assert list(table.index) == list("vwxyz")
    assert_influence_matches(table, fit_glm(counts, sm.add_constant(doses)))
    with pytest.raises(DataError, match="differ in their features"):
        compute_influence(model, X, y, counts.ravel(), groups=y)


def test_rows_that_fit_excluded_have_no_influence(patients):
    X, y = patients[0].copy(), patients[1]
    X.loc[1003, "dose"] = X.loc[1007, "age"] = np.nan  # age is dropped, but still excludes its row
    table = compute_influence(LogisticRegression(dropped=["age", "site"]).fit(X, y), X, y)
    is_complete = X.notna().all(axis=1)
    assert table[~is_complete].isna().all(axis=None)
    assert_influence_matches(table[is_complete], fit_glm(y[is_complete], sm.add_constant(X.dose[is_complete].values)))


def test_gvif_matches_the_ratio_of_determinants(model, reference):
    covariance, table = reference.cov_params()[1:, 1:], compute_vif(model)
    assert list(table.term) == ["dose", "age", "site", "dose^2", "dose*site"]
    assert list(table.df) == [1, 1, 2, 1, 2]
    for gvif, block in zip(table.gvif, [[0], [1], [2, 3], [4], [5, 6]], strict=True):
        rest = np.setdiff1d(range(7), block)
        determinants = [np.linalg.det(covariance[np.ix_(part, part)]) for part in (block, rest)]
        assert gvif == pytest.approx(np.prod(determinants) / np.linalg.det(covariance), rel=1e-5)


def test_vif_of_constant_probabilities_is_that_of_linear_regression(patients):
    X = np.tile(patients[0][["dose", "age"]], (2, 1))
    table = compute_vif(LogisticRegression().fit(X, np.repeat([0, 1], 150)))
    assert list(table.gvif) == pytest.approx([variance_inflation_factor(sm.add_constant(X), 1)] * 2)


def test_profile_interval_ends_raise_the_deviance_by_the_chi_square_quantile(model, patients, reference):
    table, design = compute_profile_intervals(model, *patients, level=0.9), build_design(patients[0])
    assert list(table.term) == list(model.summary().term)
    ends = table[["low", "high"]].to_numpy(copy=True)
    if model.family_ == "ordinal":  # the cut point comes last, and is the negated intercept
        ends = np.vstack([-ends[-1, ::-1], ends[:-1]])
    assert ((ends[:, 0] < reference.params) & (reference.params < ends[:, 1])).all()
    for j in (0, 1, 4, 6):
        for end in ends[j]:
            fixed = fit_glm(patients[1], np.delete(design, j, axis=1), offset=end * design[:, j])
            assert fixed.deviance - reference.deviance == pytest.approx(chi2.ppf(0.9, 1), abs=1e-4)


def test_profile_of_a_contrast_matches_a_refit_with_another_baseline(patients):
    contrast = compute_profile_contrasts(LogisticRegression().fit(*patients), *patients, [[0, 0, 0, -1, 1]])
    rebased = LogisticRegression(baselines={"site": "b"}).fit(*patients)
    expected = compute_profile_intervals(rebased, *patients).set_index("term").loc["site=c"]
    assert list(contrast.loc[0, ["low", "high"]]) == pytest.approx(list(expected), rel=1e-5)
    design = build_design(patients[0])[:, :5]
    merged = np.column_stack([design[:, :3], design[:, 3] + design[:, 4]])
    statistic = fit_glm(patients[1], merged).deviance - fit_glm(patients[1], design).deviance
    assert contrast.p[0] == pytest.approx(chi2.sf(statistic, 1), rel=1e-5)


def compute_profile_deviance(log_likelihood, estimates, index, value):
    """Return twice the log-likelihood lost by fixing `estimates[index]` at `value`."""
    result = minimize(lambda free: -log_likelihood(np.insert(free, index, value)), np.delete(estimates, index))
    return 2 * (log_likelihood(estimates) + result.fun)


def test_firth_intervals_profile_the_penalised_likelihood():
    x, y = np.array([1.0, 2, 3, 4, 5, 6, 7, 9]), np.array([0, 0, 0, 1, 1, 1, 1, 1])
    design = sm.add_constant(x)

    def compute_log_likelihood(weights):
        scores = design @ weights
        information = design.T * expit(scores) * expit(-scores) @ design
        return log_expit((2 * y - 1) * scores).sum() + np.linalg.slogdet(information)[1] / 2

    model = LogisticRegression(firth=True).fit(x[:, None], y)
    table, estimates = compute_profile_contrasts(model, x[:, None], y), model.summary().coef.to_numpy()
    for end in table.loc[1, ["low", "high"]]:
        assert compute_profile_deviance(compute_log_likelihood, estimates, 1, end) == pytest.approx(CUTOFF, abs=1e-3)
    assert table.p[1] == pytest.approx(model.term_tests(x[:, None], y).p[0], rel=1e-4)


@pytest.mark.parametrize("family", ["softmax", "ordinal"])
def test_multiclass_profile_intervals_match_statsmodels_likelihood(family, patients):
    X = patients[0][["dose"]].to_numpy() - 6
    y = np.digitize(X[:, 0] / 2 + np.random.default_rng(0).logistic(size=150), [-0.3, 0.3])
    model = LogisticRegression(family=family).fit(X, y)
    table, estimates = compute_profile_intervals(model, X, y), model.summary().coef.to_numpy()
    if family == "softmax":
        log_likelihood, index = sm.MNLogit(y, sm.add_constant(X)).loglike, 3
    else:  # statsmodels takes the logarithm of the gap between cut points
        log_likelihood, index = OrderedModel(y, X, distr="logit").loglike, 1
        estimates = np.array([*estimates[:2], np.log(estimates[2] - estimates[1])])
    for end in table.loc[index, ["low", "high"]]:
        assert compute_profile_deviance(log_likelihood, estimates, index, end) == pytest.approx(CUTOFF, abs=1e-3)


def test_a_separated_level_has_a_one_sided_interval(patients):
    X, y = patients[0][["dose", "site"]].copy(), patients[1]
    X.iloc[np.flatnonzero(y)[:6], 1] = "d"
    model = LogisticRegression().fit(X, y)
    low, high = compute_profile_intervals(model, X, y).iloc[-1][["low", "high"]]
    design, is_rare = build_design(X.assign(age=0))[:, [0, 1, 3, 4]], (X.site == "d").to_numpy()
    limit = fit_glm(y[~is_rare], design[~is_rare]).deviance
    assert high == np.inf
    assert fit_glm(y, design, offset=low * is_rare).deviance - limit == pytest.approx(CUTOFF, abs=1e-3)
    assert list(compute_marginal_effects(model, X).se.isna()) == [False, False, False, True]


def test_marginal_effects_of_an_array_match_statsmodels(patients):
    X, y = patients[0][["dose", "age"]].to_numpy(), patients[1]
    table = compute_marginal_effects(LogisticRegression().fit(X, y), X)
    expected = sm.Logit(y, sm.add_constant(X)).fit(disp=0).get_margeff()
    assert list(table.term) == ["x1", "x2"]
    np.testing.assert_allclose(table[["effect", "se"]].T, [expected.margeff, expected.margeff_se], rtol=1e-5)


def test_marginal_effects_through_products_match_finite_differences(model, patients, reference):
    X = patients[0]

    def compute_effects(weights):
        def predict_mean(**changes):
            return expit(build_design(X.assign(**changes)) @ weights).mean()

        slopes = [
            predict_mean(**{name: X[name] + 5e-4}) - predict_mean(**{name: X[name] - 5e-4})
            for name in X[["dose", "age"]]
        ]
        return np.array([*np.divide(slopes, 1e-3), *(predict_mean(site=s) - predict_mean(site="a") for s in "bc")])

    weights, table = reference.params, compute_marginal_effects(model, X)
    jacobian = np.array([compute_effects(weights + h) - compute_effects(weights - h) for h in 1e-5 * np.eye(8)]) / 2e-5
    assert list(table.term) == ["dose", "age", "site=b", "site=c"]
    np.testing.assert_allclose(table.effect, compute_effects(weights), rtol=1e-5)
    np.testing.assert_allclose(table.se**2, np.diag(jacobian.T @ reference.cov_params() @ jacobian), rtol=1e-3)


def test_a_penalised_fit_has_marginal_effects_without_standard_errors(patients):
    model = LogisticRegression(l2=0.1).fit(*patients)
    table, p = compute_marginal_effects(model, patients[0]), model.predict_proba(patients[0])[:, 1]
    assert table.effect[0] == pytest.approx(model.coef_[0, 0] * (p * (1 - p)).mean())
    assert table.se.isna().all()


def compute_reference_statistic(p, y, group_count):
    groups = pd.DataFrame({"p": p, "y": y}).groupby(pd.qcut(p, group_count, duplicates="drop"), observed=True)
    expected, observed, sizes = groups.p.sum(), groups.y.sum(), groups.size()
    return ((observed - expected) ** 2 / (expected * (1 - expected / sizes))).sum(), len(sizes)


@pytest.mark.parametrize("columns", [["dose", "age"], ["rounded"], ["rounded", "site"]])
def test_hosmer_lemeshow_keeps_tied_probabilities_together_in_any_row_order(columns, patients):
    X, y = patients[0].assign(rounded=patients[0].dose // 2)[columns], patients[1]
    model = LogisticRegression().fit(X, y)
    statistic, group_count = compute_reference_statistic(model.predict_proba(X)[:, 1].round(12), y, 10)
    for rows in (np.s_[:], np.s_[::-1]):
        test = compute_hosmer_lemeshow(model, X[rows], y[rows])
        assert (test.statistic, test.df) == (pytest.approx(statistic), group_count - 2)
        assert test.p == pytest.approx(chi2.sf(statistic, group_count - 2))


def test_hosmer_lemeshow_on_new_rows_loses_no_degrees_of_freedom():
    model = LogisticRegression(l2=1).fit([[0], [1]], [0, 1])
    X = (logit([[0.2]] * 10 + [[0.5]] * 10 + [[0.9]] * 10) - model.intercept_) / model.coef_
    y = [1] * 4 + [0] * 6 + [1] * 5 + [0] * 5 + [1] * 8 + [0] * 2
    test = compute_hosmer_lemeshow(model, X, y, group_count=3)
    assert (test.statistic, test.df) == (pytest.approx(2**2 / 1.6 + 0 + 1**2 / 0.9), 3)


def test_sample_weights_count_as_repeated_rows(patients):
    (X, y), counts = patients, np.random.default_rng(0).integers(0, 4, 150)
    X_repeated, y_repeated = X.loc[X.index.repeat(counts)], y.repeat(counts)
    weighted, repeated = LogisticRegression().fit(X, y, counts), LogisticRegression().fit(X_repeated, y_repeated)
    for actual, expected in [
        (compute_vif(weighted), compute_vif(repeated)),
        (compute_marginal_effects(weighted, X, counts), compute_marginal_effects(repeated, X_repeated)),
        (
            compute_profile_intervals(weighted, X, y, sample_weight=counts),
            compute_profile_intervals(repeated, X_repeated, y_repeated),
        ),
        (
            compute_influence(weighted, X, y, counts).dropna(),
            compute_influence(repeated, X_repeated, y_repeated, groups=X_repeated.index),
        ),
    ]:
        pd.testing.assert_frame_equal(actual, expected, rtol=1e-4)
    expected_test = compute_hosmer_lemeshow(repeated, X_repeated, y_repeated)
    assert vars(compute_hosmer_lemeshow(weighted, X, y, sample_weight=counts)) == pytest.approx(vars(expected_test))
    with pytest.raises(DataError, match="same X, y and sample_weight"):
        compute_influence(weighted, X, y)


@pytest.mark.parametrize("name", ["influence", "vif", "profile", "effects"])
def test_an_aliased_column_changes_nothing(name, patients):
    (X, y), compute = patients, FUNCTIONS[name]
    aliased = X.assign(total=X.dose + X.age)
    actual, expected = (compute(LogisticRegression().fit(rows, y), rows, y) for rows in (aliased, X))
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-4)


@pytest.mark.parametrize("name", ["influence", "vif", "profile", "hosmer_lemeshow"])
@pytest.mark.parametrize(
    ("parameters", "reason"),
    [({"l2": 0.1}, "penalty"), ({"class_weight": "balanced"}, "class weights"), ({"optimizer": "gd"}, "not converged")],
)
def test_a_fit_without_standard_errors_is_refused_with_the_reason(name, parameters, reason, patients):
    with pytest.raises(DataError, match=reason):
        FUNCTIONS[name](LogisticRegression(**parameters).fit(*patients), *patients)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_unfitted_and_multiclass_models_are_refused(name, patients):
    X, y = patients[0], np.arange(150) % 3
    with pytest.raises(NotFittedError):
        FUNCTIONS[name](LogisticRegression(), X, y)
    if name != "profile":
        with pytest.raises(DataError, match="two classes"):
            FUNCTIONS[name](LogisticRegression().fit(X, y), X, y)


@pytest.mark.parametrize("name", ["influence", "profile"])
def test_other_rows_than_were_fitted_are_refused(name, patients):
    X, y = patients
    model = LogisticRegression().fit(X, y)
    for rows in [(X[:100], y[:100]), (X, y[::-1]), (X.assign(age=X.age + 1), y)]:
        with pytest.raises(DataError, match="rows that the model was fitted to"):
            FUNCTIONS[name](model, *rows)


def test_invalid_arguments_are_named(patients):
    X, y = patients
    model, flag = LogisticRegression().fit(X, y), X[["dose"]] > 5
    with pytest.raises(DataError, match="level is 95"):
        compute_profile_intervals(model, X, y, level=95)
    with pytest.raises(DataError, match="contrasts has shape"):
        compute_profile_contrasts(model, X, y, [1, 0])
    with pytest.raises(DataError, match="group_count is 2"):
        compute_hosmer_lemeshow(model, X, y, group_count=2)
    with pytest.raises(DataError, match="at least 3 groups"):
        compute_hosmer_lemeshow(LogisticRegression().fit(flag, y), flag, y)
