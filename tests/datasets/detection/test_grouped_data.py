"""Grouped data. The expected fits are statsmodels' binomial models of the grouped rows."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from logreg import DataError, LogisticRegression, Recipe, prepare, read_table

DOSE, TRIALS, KILLED = np.array([[1, 2, 3, 4, 5], [20, 25, 19, 30, 22], [2, 7, 9, 21, 22]])
GROUPS = pd.DataFrame({"dose": DOSE / 2})
FREQUENCY_TABLE = pd.concat(
    [GROUPS.assign(status="dead", Freq=KILLED), GROUPS.assign(status="alive", Freq=TRIALS - KILLED)]
)
FORMS = {
    "counts": (FREQUENCY_TABLE, {"counts": "Freq"}),
    "counts and shares": (
        FREQUENCY_TABLE.assign(percent=(FREQUENCY_TABLE["Freq"] / 1.16).round(1)),
        {"counts": "Freq"},
    ),
    "trials": (GROUPS.assign(n=TRIALS, killed=KILLED), {"target": "killed", "trials": "n"}),
    "trials and rate": (
        GROUPS.assign(hatched=KILLED, total=TRIALS, rate=(KILLED / TRIALS).round(2)),
        {"target": "hatched", "trials": "total"},
    ),
    "failures": (GROUPS.assign(no=TRIALS - KILLED, yes=KILLED, total=TRIALS), {"target": "yes", "failures": "no"}),
}


@pytest.mark.parametrize("is_detected", [True, False])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_binomial_fit(form, is_detected):
    frame, fields = FORMS[form]
    dataset = prepare(frame, Recipe(test_share=0, **{} if is_detected else fields))
    expected = sm.GLM(np.c_[KILLED, TRIALS - KILLED], sm.add_constant(GROUPS), sm.families.Binomial()).fit()
    summary = LogisticRegression().fit(dataset.X_train, dataset.y_train).summary()
    np.testing.assert_allclose(summary[["coef", "se"]], np.c_[expected.params, expected.bse], rtol=1e-5)
    assert fields.items() <= vars(dataset.recipe).items()
    assert prepare(frame, dataset.recipe).X_train.equals(dataset.X_train)


def test_cases_are_split_and_keep_their_row_index():
    dataset = prepare(FORMS["trials"][0])
    assert (len(dataset.y_train), len(dataset.y_test), dataset.rows_read) == (92, 24, 116)
    assert np.bincount([*dataset.X_train.index, *dataset.X_test.index]).tolist() == TRIALS.tolist()


def test_labels_in_a_single_row_are_groups_and_not_identifiers():
    frame = pd.DataFrame({"ward": list("ABCDE"), "yes": KILLED, "no": TRIALS - KILLED})
    assert prepare(frame).X_train["ward"].nunique() == 5


RNG = np.random.default_rng(0)
INDIVIDUALS = {"age": RNG.integers(20, 60, 40), "sex": RNG.choice(["f", "m"], 40)}
COUNT, PASSED = RNG.integers(0, 9, 40), RNG.integers(0, 2, 40)


@pytest.mark.parametrize(
    "columns",
    [
        INDIVIDUALS | {"count": COUNT},
        {"hours": RNG.random(40), "count": COUNT},
        {"sex": INDIVIDUALS["sex"], "count": COUNT},
        {"patient": np.repeat(list("abcdefghij"), 4), "week": [1, 2, 3, 4] * 10, "count": COUNT},
        {"hours": RNG.random(40), "made": COUNT, "attempts": COUNT + INDIVIDUALS["age"]},
        {"hours": RNG.random(40), "wins": COUNT, "losses": INDIVIDUALS["age"]},
    ],
)
def test_individual_level_data_is_not_expanded_whatever_its_column_names(columns):
    dataset = prepare(pd.DataFrame(columns | {"promoted": PASSED}), Recipe(test_share=0))
    assert (dataset.target, len(dataset.y_train), list(dataset.X_train)) == ("promoted", 40, list(columns))


def test_empty_counts_disables_detection():
    assert list(prepare(FREQUENCY_TABLE, Recipe(counts="")).X_train) == ["dose", "Freq"]


def test_a_test_table_is_expanded_if_it_has_the_count_column():
    frame = FORMS["trials"][0]
    assert prepare(frame, test=frame[:2]).y_test.value_counts().to_dict() == {"not killed": 36, "killed": 9}
    assert len(prepare(FREQUENCY_TABLE, test=FREQUENCY_TABLE[["dose", "status"]]).y_test) == 10


def test_a_row_with_no_count_is_dropped_and_counted():
    dataset = prepare(GROUPS.assign(n=TRIALS, killed=[2, 7, None, 21, 22]), Recipe(test_share=0))
    assert (len(dataset.y_train), dataset.left_out, dataset.rows_read) == (97, 1, 98)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"counts": "dose"}, "whole numbers from 0, but “dose” has “0.5”"),
        ({"counts": "name"}, "“name” has “a”"),
        ({"target": "killed", "trials": "name"}, "“name” has “a”"),
        ({"target": "n", "trials": "killed"}, "“n” is 20, more than the 2 trials"),
        ({"trials": "n"}, "counts the successes as the target"),
        ({"target": "n", "counts": "n"}, "cannot be the target"),
        ({"counts": "n", "trials": "n"}, "only one"),
        ({"counts": "absent"}, "no column “absent”"),
        ({"counts": "huge"}, "limit is 1,000,000"),
    ],
)
def test_invalid_counts_raise_a_specific_error(fields, message):
    with pytest.raises(DataError, match=message):
        prepare(GROUPS.assign(name=list("abcde"), huge=TRIALS * 10**15, n=TRIALS, killed=KILLED), Recipe(**fields))


@pytest.mark.parametrize(
    ("text", "successes"),
    [
        (",False,True\na,10,30\nb,22,18\n", "True"),
        ('"","Improved","Not improved"\n"a",30,10\n"b",18,22\n', "Improved"),
        (",Alive,Relapsed\na,10,30\nb,22,18\n", "Relapsed"),
        (",yes,no,All\na,30,10,40\nb,18,22,40\nAll,48,32,80\n", "yes"),
        (",0,1\na,10,30\nb,22,18\n", "1"),
    ],
)
def test_a_cross_tabulation_with_a_blank_corner_is_grouped_data(text, successes):
    dataset = prepare(read_table(io.StringIO(text)), Recipe(test_share=0))
    assert (len(dataset.y_train), (dataset.y_train == successes).sum()) == (80, 48)
    assert list(dataset.X_train) == ["column 1"]


def test_a_count_column_with_an_unknown_name_is_pointed_out():
    text = "sex,passed,pupils\nf,yes,30\nf,no,10\nm,yes,18\nm,no,22\n"
    decisions = prepare(read_table(io.StringIO(text))).decisions
    (undo,) = (decision.alternative for decision in decisions if "Each row is" in decision.note)
    assert prepare(read_table(io.StringIO(text)), Recipe(**{undo.option: undo.value})).rows_read == 80
