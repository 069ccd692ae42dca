"""One set of 40 rows, saved in many formats and layouts. The expected fits are statsmodels'."""

from pathlib import Path

import numpy as np
import pytest

from logreg import DataError, LogisticRegression, learning_curve
from logreg.datasets import Recipe, prepare, read_like, read_table

FIXTURE_DIRECTORY = Path(__file__).parent / "awkward"
CLEAN_COEFFICIENTS = [-4.374244, 0.276002, 0.053083]
CLEAN_LOG_LIKELIHOOD = -23.225782


def load_fixture(name):
    table = read_table(FIXTURE_DIRECTORY / (name if "." in name else f"{name}.csv"))
    dataset = prepare(table, Recipe(test_share=0))
    return dataset.X_train, dataset.y_train, " ".join(table.notes + dataset.notes)


@pytest.mark.parametrize(
    ("name", "scale", "expected_notes"),
    [
        ("clean", 1, []),
        ("decimal-comma", 1, ["cp1252"]),
        ("thousands-points", 100, []),
        ("title-and-total", 1, ["Autumn term results", "Total", "“student”"]),
        ("no-header", 1, ["numbered"]),
        ("label-none", 1, []),
        ("labels-one-two", 1, []),
        ("label-spelling", 1, ["“YES”"]),
        ("collinear", 1, ["“minutes”"]),
        ("huge-scale", 1e7, []),
        ("sorted-by-class", 1, []),
        ("three-line-header.tab", 1, ["rows 2 and 3"]),
        ("multiline-header", 1, ["“name”"]),
        ("multiline-comments", 1, ["“comment”"]),
        ("ticked-target", 1, ["blank was read as “no”"]),
        ("single-quotes", 1, ["'…'"]),
        ("student-id", 1, ["“studentid”"]),
        ("percent", 1, ["%"]),
        ("percent.xlsx", 1, ["%"]),
        ("with-a-shape.xlsx", 1, []),
        ("weka.arff", 1, []),
        ("negated-label", 1, []),
        ("status-last", 1, ["“baseline_complete”"]),
        ("survey-metadata", 1, ["“Progress”", "“LocationLongitude”"]),
        ("survey-weights", 1, ["“sampling_weight”", "unweighted"]),
        ("repeated-identifier.data", 1, ["“column 1”"]),
        ("float32.dta", 1, []),
        ("micro-sign", 1, ["set Encoding"]),
        ("archive.zip", 1, []),
        ("clean.csv.gz", 1, []),
        ("libsvm.txt", 1, ["LIBSVM"]),
    ],
)
def test_every_variant_of_the_file_gives_the_reference_fit(name, scale, expected_notes):
    X, y, notes = load_fixture(name)
    model = LogisticRegression().fit(X, y)
    assert model.n_rows_ == 40
    assert model.log_likelihood_ == pytest.approx(CLEAN_LOG_LIKELIHOOD, abs=1e-6)
    np.testing.assert_allclose(model.summary()["coef"] * [1, 1, scale], CLEAN_COEFFICIENTS, atol=1e-6)
    assert bool(notes) == bool(expected_notes)
    assert all(fragment in notes for fragment in expected_notes)


def test_a_windows_file_keeps_its_umlauts():
    assert "Übungsstunden" in load_fixture("decimal-comma")[0]


@pytest.mark.parametrize(
    ("name", "marker"), [("missing-marks", "#DIV/0!"), ("missing-codes", "-9"), ("stata-missing", ".a")]
)
def test_missing_markers_drop_only_their_own_rows(name, marker):
    X, y, notes = load_fixture(name)
    assert len(X) == 36
    assert LogisticRegression().fit(X, y).log_likelihood_ == pytest.approx(-21.219363, abs=1e-6)
    assert marker in notes


@pytest.mark.parametrize(
    ("name", "target", "features"),
    [
        ("survey-export", "Q3", ["Q1", "Q2"]),
        ("wide-title", "passed", ["hours"]),
        ("not-identifiers", "passed", ["Savings account", "week", "hours", "score"]),
        ("class-first", "type", ["hours", "score", "place"]),
    ],
)
def test_the_target_and_the_features_are_found(name, target, features):
    X, y, _ = load_fixture(name)
    assert (y.name, list(X), len(X)) == (target, features, 40)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("multi-select", {"1", "2", "1,2", "1,3", "2,3"}),
        ("genotypes", {"AA", "Aa", "aa"}),
        ("regions", {"NA", "EU", "APAC", "LATAM"}),
    ],
)
def test_labels_that_resemble_numbers_typos_or_missing_markers_are_kept(name, labels):
    X, _, _ = load_fixture(name)
    assert (set(X.iloc[:, 0]), len(X)) == (labels, 40)


def test_the_baseline_ignores_case():
    terms = LogisticRegression().fit(*load_fixture("mixed-case-levels")[:2]).summary()["term"]
    assert {"arm=Drug A", "arm=placebo"} <= set(terms)


def test_a_huge_column_overflows_nothing_in_unscaled_descent():
    X, y, _ = load_fixture("huge-scale")
    model = LogisticRegression(optimizer="gd", standardize=False).fit(X, y)
    assert np.isfinite(model.predict_proba(X)).all()


@pytest.mark.parametrize("shuffle", [True, False])
def test_a_file_sorted_by_class_has_a_learning_curve(shuffle):
    X, y, _ = load_fixture("sorted-by-class")
    curve = learning_curve(LogisticRegression(), X, y, test=(X, y), increment=5, shuffle=shuffle)
    assert curve["size"].tolist() == list(range(5, 41, 5))
    assert curve["test_error"].between(0, 1).all()


def test_a_test_file_may_order_its_columns_differently():
    table = read_table(FIXTURE_DIRECTORY / "clean.csv")
    dataset = prepare(table, test=read_like(FIXTURE_DIRECTORY / "columns-reordered.csv", table))
    assert dataset.X_test.equals(dataset.X_train)
    assert dataset.y_test.equals(dataset.y_train)


def test_a_perfect_predictor_is_kept_and_flagged():
    X, y, notes = load_fixture("separated")
    model = LogisticRegression().fit(X, y)
    assert model.score(X, y) == 1
    assert model.summary()["se"].isna().all()
    assert "“hours”" in notes


def test_a_single_class_is_named_in_the_error():
    with pytest.raises(DataError, match="“yes”"):
        load_fixture("one-class")


def test_prepare_supplies_the_class_order_that_an_ordinal_fit_needs():
    X, y, _ = load_fixture("ordered-words")
    with pytest.raises(DataError):
        LogisticRegression(family="ordinal").fit(X, y.astype(str))
    model = LogisticRegression(family="ordinal").fit(X, y)
    np.testing.assert_allclose(model.coef_.ravel(), [0.487037, 0.058739], atol=1e-6)
    assert model.log_likelihood_ == pytest.approx(-33.703915, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "target", "positive", "features"),
    [
        ("negated-label", "group", "Defaulted", ["hours", "score"]),
        ("flag-target", "Attrition_Flag", "Attrited Customer", ["hours", "score", "Card_Category"]),
        ("merged-header.xlsx", "Passed", "yes", ["Term 1 hours", "Term 1 score", "Term 2 hours", "Term 2 score"]),
        ("micro-sign", "passed", "yes", ["dose (µg)", "score"]),
        ("windows-1250", "prošel", "yes", ["hours", "score", "město"]),
        ("declared-types.arff", "passed", "yes", ["hours", "score", "site"]),
    ],
)
def test_the_names_and_the_positive_class_are_found(name, target, positive, features):
    X, y, _ = load_fixture(name)
    assert (y.name, y.cat.categories[1], list(X)) == (target, positive, features)


def test_checkbox_columns_are_features():
    X, y, _ = load_fixture("checkbox-columns")
    assert LogisticRegression().fit(X, y).log_likelihood_ == pytest.approx(-21.291339, abs=1e-6)


def test_outlying_zeros_are_kept_with_an_alternative_that_makes_them_missing():
    table = read_table(FIXTURE_DIRECTORY / "zero-missing.csv")
    (undo,) = (decision.alternative for decision in table.decisions)
    assert (undo.option, undo.value, table.frame["score"].min()) == ("missing", (("score", "0"),), 0)


def test_a_table_with_a_blank_corner_gives_its_odds_ratio():
    X, y, _ = load_fixture("blank-corner")
    assert (len(y), np.exp(LogisticRegression().fit(X, y).coef_[0, 0])) == (80, pytest.approx(30 * 22 / (10 * 18)))
