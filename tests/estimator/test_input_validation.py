"""The input that `fit_model` and `predict` accept, exclude and reject."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from logreg import DataError, LogisticRegression


def fit_model(X, y, **settings):
    return LogisticRegression(**settings).fit(X, y)


@pytest.mark.parametrize(
    ("column", "expected_text"),
    [
        (lambda X: 60 * X.hours - X.score + 1e6, "collinear"),
        (lambda X: X.school == "east", "collinear"),
        (lambda X: 0.1, "constant"),
        (lambda X: np.where(X.hours > 5, 0.1 + 0.2, 0.3), "constant"),
        (lambda X: np.where(X.hours > 5, 7, np.nan), "constant"),
        (lambda X: np.nan, "empty"),
        (lambda X: "same", "constant"),
        (lambda X: [None, *(f"student {n}" for n in range(199))], "identifier"),
    ],
)
def test_a_useless_column_is_excluded_by_name_and_no_row_is(students, column, expected_text):
    X, y = students
    model = fit_model(X.assign(extra=column), y)
    [note] = model.notes_
    assert expected_text in note
    assert "“extra”" in note
    pd.testing.assert_frame_equal(model.summary(), fit_model(X, y).summary())
    assert model.predict(X).shape == (200,)


def test_a_penalised_fit_keeps_collinear_columns(students):
    X, y = students
    assert "minutes" in fit_model(X.assign(minutes=60 * X.hours), y, l2=0.1).feature_names_


def test_rows_with_missing_or_infinite_values_are_excluded_and_counted(students):
    X, y = students[0].copy(), students[1].copy()
    X.loc[0, "hours"], X.loc[1, "score"], X.loc[2, "school"], y[3] = np.nan, np.inf, None, None
    X.loc[3, "school"] = "west"  # a level that only a dropped row has
    model = fit_model(X, y)
    assert model.n_rows_ == 196
    assert "4 of 200 rows" in model.notes_[0]
    pd.testing.assert_frame_equal(model.summary(), fit_model(X[4:], y[4:]).summary())


@pytest.mark.parametrize(
    "convert_column",
    [
        lambda days: days.astype("Int64"),
        lambda days: days.astype(object),
        lambda days: days.astype("float32"),
        lambda days: pd.to_datetime(days, unit="D"),
        lambda days: pd.to_datetime(days, unit="D", utc=True),
        lambda days: pd.to_datetime(days, unit="D").dt.date,
        lambda days: pd.to_timedelta(days, unit="D"),
    ],
)
def test_nullable_object_and_date_columns_are_numbers(students, convert_column):
    days, y = (students[0].hours * 100).astype(int), students[1]
    np.testing.assert_allclose(
        fit_model(convert_column(days).to_frame(), y).summary().coef, fit_model(days.to_frame(), y).summary().coef
    )


@pytest.mark.parametrize("kind", [bool, "boolean", object])
def test_a_true_or_false_column_counts_as_one_or_zero(students, kind):
    X, y = students[0][["score"]].assign(keen=students[0].hours > 5), students[1]
    np.testing.assert_allclose(fit_model(X.astype({"keen": kind}), y).coef_, fit_model(X.astype(float), y).coef_)


def test_categories_that_are_numbers_sort_as_numbers(students):
    X = pd.DataFrame({"room": pd.Categorical(np.resize([10, 9, 100], 200))})
    assert fit_model(X, students[1]).feature_names_ == ["room=10", "room=100"]


@pytest.mark.parametrize(("levels", "term"), [(["Drug A", "control"], "arm=Drug A"), (["Yes", "no"], "arm=Yes")])
def test_the_baseline_is_the_first_level_ignoring_case(students, levels, term):
    assert fit_model(pd.DataFrame({"arm": np.resize(levels, 200)}), students[1]).feature_names_ == [term]


def test_another_baseline_changes_the_contrasts_and_not_the_probabilities(students):
    X, y = students
    default, rebased = fit_model(X, y), fit_model(X, y, baselines={"school": "south"})
    north, south = default.coef_[0, 1:3]
    assert rebased.feature_names_[1:3] == ["school=east", "school=north"]
    np.testing.assert_allclose(rebased.coef_[0, 1:3], [-south, north - south])
    np.testing.assert_allclose(rebased.predict_proba(X), default.predict_proba(X))


@pytest.mark.parametrize(
    ("baselines", "message"), [({"school": "west"}, "“west”"), ({"hours": 1}, "no category"), ({"town": "a"}, "“town”")]
)
def test_a_baseline_that_is_not_there_is_rejected(students, baselines, message):
    with pytest.raises(DataError, match=message):
        fit_model(*students, baselines=baselines)


def test_fitting_and_predicting_leave_the_input_as_it_was(make_data):
    X, y = make_data()
    before = X.copy()
    fit_model(X, y).predict(X)
    assert np.array_equal(X, before)


def test_predict_matches_columns_by_name(students):
    X, y = students
    model = fit_model(X, y)
    assert np.array_equal(model.predict_proba(X.iloc[:, ::-1].assign(other=1)), model.predict_proba(X))
    with pytest.raises(DataError, match="“score”"):
        model.predict(X.drop(columns="score"))


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("school", "west", "“west”"),
        ("hours", None, "missing"),
        ("hours", np.inf, "inf"),
        ("score", "ten", "“ten”"),
    ],
)
def test_a_row_that_cannot_be_scored_is_rejected_by_column_and_value(students, column, value, message):
    model, rows = fit_model(*students), students[0][:3].astype(object)
    rows.loc[1, column] = value
    assert model.encoder_.scorable(rows).tolist() == [True, False, True]
    with pytest.raises(DataError, match=f"Row 2 .*“{column}”.*{message}"):
        model.predict(rows)


@pytest.mark.parametrize(
    ("labels", "classes", "expected"),
    [
        ([2, 1], None, [1, 2]),
        ([10, 9], None, [9, 10]),
        ([-100, 100], None, [-100, 100]),
        ([True, False], None, [False, True]),
        (["yes", "None"], None, ["None", "yes"]),
        ([-1, 1], [1, -1], [1, -1]),
        (["-1", "1"], [1, -1], ["1", "-1"]),
        (["b", "a"], ["b", "unused", "a"], ["b", "a"]),
        (pd.Categorical(["low", "high"], ["low", "mid", "high"], ordered=True), None, ["low", "high"]),
    ],
)
def test_the_last_class_in_order_is_the_positive_one(labels, classes, expected):
    model = fit_model([[0], [1]], labels, classes=classes)
    assert model.order_.tolist() == expected
    assert (model.summary().coef[1] > 0) == (labels[1] == expected[-1])
    assert model.classes_.tolist() == sorted(expected)
    assert (model.coef_[0, 0] > 0) == (labels[1] == max(expected))
    assert model.predict([[0], [1]]).tolist() == list(labels)


COLUMN = np.arange(60.0)[:, None]
BINARY_LABELS, TEXT_LABELS = np.arange(60) % 2, np.resize(["low", "medium", "high"], 60)


@pytest.mark.parametrize(
    ("X", "y", "settings", "message"),
    [
        (COLUMN, ["yes"] * 60, {}, "one class, “yes”"),
        (COLUMN, np.arange(60), {}, "cut-off"),
        (COLUMN, TEXT_LABELS, {"family": "ordinal"}, "needs the order"),
        (COLUMN, TEXT_LABELS, {"family": "binary"}, "two classes"),
        (COLUMN, TEXT_LABELS, {"classes": ["low", "high"]}, "“medium” is not among"),
        (COLUMN, BINARY_LABELS, {"classes": [0, 0, 1]}, "once"),
        (COLUMN, BINARY_LABELS, {"classes": "01"}, "list"),
        (COLUMN, BINARY_LABELS[:5], {}, "60 rows and y has 5"),
        (COLUMN[:0], [], {}, "no rows"),
        (COLUMN * 0, BINARY_LABELS, {}, "No feature is usable"),
        (COLUMN * 1e200, BINARY_LABELS, {}, "too large"),
        (COLUMN * 1e30, BINARY_LABELS, {"degree": 5}, "too large"),
        (COLUMN, [None] * 60, {}, "Every row"),
        (COLUMN.ravel(), BINARY_LABELS, {}, "Reshape"),
        ([[1, 2], [3]], [0, 1], {}, "differ in length"),
        (pd.DataFrame(np.eye(2), columns=["a", "a"]), [0, 1], {}, "named “a”"),
        (pd.DataFrame({"a": [[1], [2]]}), [0, 1], {}, "lists"),
        (np.zeros((2, 2001)), [0, 1], {}, "limit is 2,000"),
    ],
)
def test_unusable_data_is_rejected_with_its_cause(X, y, settings, message):
    with pytest.raises(DataError, match=message):
        fit_model(X, y, **settings)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("family", "probit"),
        ("optimizer", "sgd"),
        ("batch_size", 0),
        ("learning_rate", 0),
        ("learning_rate", np.nan),
        ("decay", 1.5),
        ("epochs", 2.5),
        ("init", np.zeros((2, 2))),
        ("init", [0, np.nan]),
        ("momentum", 1),
        ("baselines", "east"),
        ("seed", -1),
        ("degree", 0),
        ("l1", -1),
        ("l2", "much"),
        ("class_weight", [2, 1]),
        ("threshold", 2),
    ],
)
def test_a_bad_setting_is_rejected_by_name(name, value):
    with pytest.raises(DataError, match=f"^{name} is"):
        fit_model(COLUMN, BINARY_LABELS, **{name: value})


def measure_peak_bytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_too_many_terms_are_rejected_before_they_are_built(make_data):
    X, y = make_data(row_count=2000, column_count=30)

    def assert_rejected():
        with pytest.raises(DataError, match="1,947,791 columns"):
            fit_model(X, y, degree=6)

    assert measure_peak_bytes(assert_rejected) < 2 * X.nbytes


@pytest.mark.parametrize("settings", [{}, {"optimizer": "gd", "batch_size": 1, "epochs": 1}])
def test_a_fit_needs_at_most_three_times_its_input(make_data, settings):
    X, y = make_data(row_count=200_000, column_count=10)
    X += 5
    fit_model(X, y, **settings)  # compiling takes memory of its own
    assert measure_peak_bytes(lambda: fit_model(X, y, **settings)) < 3 * X.nbytes


def test_an_index_in_another_order_is_paired_by_position_with_a_note(students):
    X, y = students
    model = LogisticRegression().fit(X, y.set_axis(y.index[::-1]))
    assert model.log_likelihood_ == LogisticRegression().fit(X, y).log_likelihood_
    assert "paired by position" in model.notes_[0]
    assert LogisticRegression().fit(X, y.set_axis(y.index + 1000)).notes_ == []


@pytest.mark.parametrize("labels", [("!", 5), (0, "a"), ((0, 1), (1, 1))])
def test_predictions_are_the_labels_as_they_were_given(labels):
    y = pd.Series([labels[k] for k in (0, 0, 1, 1)])
    assert LogisticRegression().fit([[0], [1], [2], [3]], y).predict([[0], [3]]).tolist() == list(labels)


def test_a_label_given_both_as_text_and_as_a_number_is_rejected():
    with pytest.raises(DataError, match="“1” both as text"):
        LogisticRegression().fit([[0], [1], [2], [3]], [0, 1, "1", 0])


def test_a_one_column_table_of_labels_keeps_their_order(students):
    X, y = students
    labels = pd.DataFrame({"passed": pd.Categorical(y, ["yes", "no"], ordered=True)})
    assert LogisticRegression().fit(X, labels).order_.tolist() == ["yes", "no"]


def test_numbers_that_a_stray_word_made_into_categories_get_a_note(students):
    X, y = students
    ages = pd.Series(["?", *(str(20 + row % 15) for row in range(199))])
    assert "“age” is text, so it has 16 categories" in LogisticRegression().fit(X.assign(age=ages), y).notes_[0]
    assert "is text" not in str(LogisticRegression().fit(X.assign(age=ages.astype("category")), y).notes_)


def test_scoring_needs_one_weight_a_row(students):
    with pytest.raises(DataError, match="one weight a row"):
        LogisticRegression().fit(*students).score(*students, sample_weight=[1, 2])


def test_a_mostly_empty_text_column_is_excluded_and_no_row_is():
    X = pd.DataFrame({"hours": np.arange(40) % 7, "remark": ["late", "ill", "late", *[None] * 37]})
    model = LogisticRegression().fit(X, np.arange(40) % 2)
    assert (model.n_rows_, model.feature_names_) == (40, ["hours"])
    assert "“remark”" in model.notes_[0]


@pytest.mark.parametrize("trained_on_dates", [True, False])
def test_dates_and_numbers_are_not_interchangeable(trained_on_dates):
    numbers = pd.DataFrame({"when": [1, 2, 3, 4]})
    dates = numbers.assign(when=pd.date_range("2020-01-01", periods=4))
    trained, queried = (dates, numbers) if trained_on_dates else (numbers, dates)
    with pytest.raises(DataError, match="“when” held"):
        LogisticRegression().fit(trained, [0, 1, 0, 1]).predict(queried)


def test_scoring_against_labels_of_another_spelling_is_rejected():
    X = [[1], [2], [3], [4]]
    with pytest.raises(DataError, match="None of the labels"):
        LogisticRegression().fit(X, ["no", "yes", "no", "yes"]).score(X, [0, 1, 0, 1])
