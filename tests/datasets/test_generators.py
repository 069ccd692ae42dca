import numpy as np
import pytest
from scipy.stats import norm
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression

from logreg import DataError
from logreg.datasets import GENERATORS, best_accuracy, gaussian_data, two_clouds_data


@pytest.mark.parametrize("generator", GENERATORS.values(), ids=GENERATORS)
def test_the_seed_determines_the_rows_and_noise_only_flips_labels(generator):
    X, y = generator.make(rows=200, seed=1)
    same_X, noisy_y = generator.make(rows=200, seed=1, noise=0.1)
    assert list(X) == ["x1", "x2"]
    assert X.equals(same_X)
    assert (y != noisy_y).sum() == 20
    assert not X.equals(generator.make(rows=200, seed=2)[0])
    assert y[:20].nunique() > 1


def test_gaussian_clouds_have_the_requested_moments():
    X, y = gaussian_data(40_000, separation=3, spread=2, correlation=-0.4, balance=0.25)
    assert y.mean() == 0.25
    assert np.linalg.norm(X[y == 1].mean() - X[y == 0].mean()) == pytest.approx(3, abs=0.06)
    np.testing.assert_allclose(X[y == 0].cov(), [[4, -1.6], [-1.6, 4]], atol=0.1)


@pytest.mark.parametrize("name", ["gaussian", "ordered"])
def test_separation_is_the_distance_between_neighbouring_means(name):
    X, y = GENERATORS[name].make(spread=1e-6, separation=3, n_classes=5)
    np.testing.assert_allclose(np.linalg.norm(np.diff(X.groupby(y).mean(), axis=0), axis=1), 3, atol=1e-5)


def test_the_default_clouds_overlap_and_make_the_boundary_turn():
    X, y = gaussian_data()
    Z = ((X - X.mean()) / X.std()).to_numpy()
    first, last = Z.T @ (y - 0.5), LogisticRegression(alpha=0).fit(Z, y).coef_[0]
    assert first @ last / np.linalg.norm(first) / np.linalg.norm(last) < np.cos(np.radians(45))
    assert 0.88 < best_accuracy("gaussian") < 0.92


def test_the_classic_clouds_have_their_means_correlations_and_shares():
    X, y = two_clouds_data(30_000)
    assert y.value_counts().to_dict() == {1: 20_000, -1: 10_000}
    np.testing.assert_allclose(X.groupby(y).mean(), [[1, 4], [4, 1]], atol=0.03)
    np.testing.assert_allclose([X[y == k].corr().iloc[0, 1] for k in (-1, 1)], [-0.5, 0.5], atol=0.03)


def test_the_best_accuracy_of_two_round_clouds_matches_the_formula():
    clean = norm.cdf(3 / 2)
    actual = best_accuracy("gaussian", separation=3, correlation=0, noise=0.1)
    assert actual == pytest.approx(0.9 * clean + 0.1 * (1 - clean), abs=1e-3)
    assert best_accuracy("moons") is None


@pytest.mark.parametrize(
    ("name", "settings"),
    [("gaussian", {"n_classes": 4, "balance": 0.7}), ("ordered", {}), ("two_clouds", {"spread": 2})],
)
def test_the_best_accuracy_is_what_the_true_model_reaches(name, settings):
    X, y = GENERATORS[name].make(rows=60_000, **settings)
    expected = QuadraticDiscriminantAnalysis().fit(X, y).score(X, y)
    assert best_accuracy(name, **settings) == pytest.approx(expected, abs=0.006)


def test_every_class_gets_a_row():
    assert gaussian_data(rows=4, balance=0.99, n_classes=3)[1].nunique() == 3


@pytest.mark.parametrize(
    "setting", [{"rows": 1}, {"spread": 0}, {"correlation": 1}, {"balance": 0}, {"noise": 2}, {"seed": -1}]
)
def test_an_invalid_parameter_is_named_in_the_error(setting):
    with pytest.raises(DataError, match=next(iter(setting))):
        gaussian_data(**setting)
