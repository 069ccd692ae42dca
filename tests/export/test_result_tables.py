import csv
from dataclasses import replace
from io import BytesIO, StringIO

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit, softmax
from sklearn.metrics import log_loss

from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.export.file_predictions import predict_file
from logreg.export.result_tables import (
    build_coefficients_table,
    build_curves_table,
    build_prediction_coefficients,
    build_predictions_table,
    to_csv_bytes,
)


def fit_reference_model(run):
    frame = run.tables[0].frame
    return smf.logit("y ~ hours + group", frame.assign(y=(frame.passed == "yes") * 1)).fit(disp=False)


def test_the_curves_start_at_log_2_and_end_at_the_cost_of_the_predictions(upload):
    run = Run(upload(epochs=7, fit="run"))
    curves, rows = build_curves_table(run), build_predictions_table(run)
    assert curves.epoch.tolist() == list(range(8))
    for split, split_rows in rows.groupby("part"):
        expected_costs = [np.log(2), log_loss(split_rows.passed, split_rows["P(yes)"])]
        assert curves[f"{split}_cost"].iloc[[0, -1]].tolist() == pytest.approx(expected_costs)
        assert curves[f"{split}_accuracy"].iloc[-1] == (split_rows.passed == split_rows.predicted).mean()
        errors = ((split_rows.passed == "yes") - split_rows["P(yes)"]).abs()
        assert curves[f"{split}_absolute_error"].iloc[[0, -1]].tolist() == pytest.approx([0.5, errors.mean()])
    assert set(curves.model) == set(rows.model) == {"This run (unfinished after 7 epochs) on the 48 training rows"}


def test_by_default_every_table_has_the_exact_fit_however_short_the_run(upload):
    run = Run(upload(test_share=0, epochs=1))
    rows, table, expected = build_predictions_table(run), build_coefficients_table(run), fit_reference_model(run)
    assert rows["P(yes)"].tolist() == pytest.approx(expected.predict().tolist())
    assert sorted(table.coef) == pytest.approx(sorted(expected.params))
    assert set(rows.model) == set(table.model) == {"Exact optimum on all 60 rows"}


def test_statistics_and_new_rows_use_the_fit_on_all_rows_but_predictions_use_the_training_fit(upload):
    run, new = Run(upload()), b"hours,group\n7,a\n"
    expected = fit_reference_model(run)
    assert sorted(build_coefficients_table(run).coef) == pytest.approx(sorted(expected.params))
    all_rows_probability = expected.predict(pd.DataFrame({"hours": [7], "group": ["a"]}))[0]
    assert predict_file(run, new).table["P(yes)"][0] == pytest.approx(all_rows_probability)
    assert set(build_predictions_table(run).model) == {"Exact optimum on the 48 training rows"}
    on_training = predict_file(Run(upload(fitted_on="training")), new).table
    assert on_training.model[0] == "Exact optimum on the 48 training rows"
    assert on_training["P(yes)"][0] != pytest.approx(all_rows_probability)


def test_a_separate_test_file_stays_out_of_the_statistics(upload):
    assert set(build_coefficients_table(Run(upload(test_name="test.csv"))).model) == {
        "Exact optimum on the 60 training rows"
    }


def test_the_coefficients_include_the_run_and_the_exact_fit(upload):
    run = Run(upload(test_share=0, epochs=2, fit="run"))
    table, expected = build_coefficients_table(run).set_index(["fit", "term"]), fit_reference_model(run)
    assert table.loc[("exact", "hours"), ["coef", "se"]].tolist() == pytest.approx(
        [expected.params["hours"], expected.bse["hours"]]
    )
    assert 0 < table.coef["this run", "hours"] < table.coef["exact", "hours"]


def test_predictions_keep_the_users_columns_from_both_files(upload):
    rows = build_predictions_table(Run(upload(test_name="test.csv")))
    assert rows.id.tolist() == [f"s{row}" for row in range(80)]
    assert rows.part.tolist() == ["training"] * 60 + ["test"] * 20
    assert rows.actual.tolist() == rows.passed.tolist()


def test_test_rows_come_from_the_first_file_if_the_second_has_no_target(upload):
    unlabeled = DataFile("new.csv", b"id,hours,group\nn1,4,a\nn2,6,b\n")
    rows = build_predictions_table(Run(replace(upload(), test_file=unlabeled)))
    assert sorted(rows.id) == sorted(f"s{row}" for row in range(60))
    assert rows.actual.tolist() == rows.passed.tolist()


def test_painted_points_are_among_the_predictions():
    rows = build_predictions_table(Run(Experiment(rows=20, test_share=0, added=(7, 8, 1), removed=(0, 1))))
    assert len(rows) == 19
    assert rows.query("part == 'painted'")[["x1", "x2", "actual"]].to_numpy().tolist() == [[7, 8, "1"]]


def test_predictions_keep_the_leading_zeros_of_identifiers():
    identifiers = [f"{row:03}" for row in range(30)]
    rows = "".join(f"{identifier},{row % 7},{row % 2}\n" for row, identifier in enumerate(identifiers))
    run = Run(Experiment(data=UPLOAD, file=DataFile("a.csv", f"id,x,y\n{rows}".encode())))
    assert sorted(build_predictions_table(run).id) == identifiers


@pytest.mark.parametrize("build_table", [build_coefficients_table, build_predictions_table])
def test_user_text_is_escaped_in_every_table(build_table, upload):
    text = to_csv_bytes(build_table(Run(upload(hours="=A1", labels=("=A2", "=A3"))))).decode()
    assert ",'=A1" in text
    assert ",=" not in text


def compute_spreadsheet_scores(coefficients, rows):
    """Sum coef × term as a spreadsheet would, for terms such as `hours^2` and `hours*group=b`."""
    scores = np.zeros(len(rows))
    for term, coef in zip(coefficients.term, coefficients.coef, strict=True):
        values = np.ones(len(rows))
        for factor in term.split("*") if term != "(Intercept)" else ():
            column, _, level = factor.partition("=")
            column, _, power = column.partition("^")
            values = values * (rows[column] == level if level else rows[column] ** int(power or 1))
        scores += coef * np.asarray(values, float)
    return scores


def download_predictions(run):
    tables = build_prediction_coefficients(run), build_predictions_table(run)
    coefficients, rows = (pd.read_csv(BytesIO(to_csv_bytes(table))) for table in tables)
    assert set(coefficients.model) == set(rows.model)
    return coefficients, rows


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"fit": "run", "epochs": 3},
        {"degree": 2, "interactions": [["hours", "group"]], "baselines": [["group", "b"]]},
        {"l2": 0.1, "class_weight": "balanced"},
        {"estimation": "firth"},
    ],
)
def test_predictions_can_be_recomputed_from_their_coefficients(upload, settings):
    coefficients, rows = download_predictions(Run(upload(**settings)))
    assert set(rows.part) == {"training", "test"}
    np.testing.assert_allclose(expit(compute_spreadsheet_scores(coefficients, rows)), rows["P(yes)"], 1e-9)


def test_softmax_predictions_can_be_recomputed_from_their_coefficients():
    coefficients, rows = download_predictions(Run(Experiment(data="iris", l2=0.01)))
    scores = [compute_spreadsheet_scores(block, rows) for _, block in coefficients.groupby("class", sort=False)]
    np.testing.assert_allclose(softmax([np.zeros(len(rows)), *scores], axis=0).T, rows.filter(like="P("), 1e-9)


def test_predictions_for_blank_cells_can_be_recomputed_from_the_fill_values(upload):
    experiment = upload(fill_missing=True)
    frame = pd.read_csv(BytesIO(experiment.file.content))
    frame.loc[::7, "hours"], frame.loc[1::9, "group"] = np.nan, None
    file = DataFile("gaps.csv", frame.to_csv(index=False).encode())
    coefficients, rows = download_predictions(Run(replace(experiment, file=file)))
    fill_values = coefficients.set_index("term").fill_value
    assert rows[["hours", "group"]].isna().any().all()
    rows = rows.fillna({"hours": float(fill_values["hours"]), "group": fill_values["group=b"]})
    np.testing.assert_allclose(expit(compute_spreadsheet_scores(coefficients, rows)), rows["P(yes)"], 1e-9)


def read_csv_cells(frame, delimiter=","):
    text = StringIO(to_csv_bytes(frame).decode("utf-8-sig"), newline="")
    return list(csv.reader(text, delimiter=delimiter))


@pytest.mark.parametrize("dtype", ["str", "category", object])
@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-1+A1", "@SUM(A1)", "  =1+1", "＝1+1"])
def test_a_cell_or_header_that_looks_like_a_formula_is_marked_as_text(formula, dtype):
    assert read_csv_cells(pd.DataFrame({formula: [formula]}, dtype=dtype)) == [["'" + formula], ["'" + formula]]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_formula_appears_whichever_separator_the_spreadsheet_expects(delimiter):
    frame = pd.DataFrame({"n": 1, "text": ["a;=1+1", "a\t=1+1", "\t=1+1", "a\n=1+1", "a\r=1+1", 'a;"=1+1']})
    matches = [cell for row in read_csv_cells(frame, delimiter) for cell in row if "=1+1" in cell]
    assert matches
    assert not any(cell.lstrip().startswith("=") for cell in matches)


def test_numbers_and_labels_that_are_numbers_stay_as_they_are():
    frame = pd.DataFrame({"-1": [-0.1, None, 1e-30], "label": ["-1", "+1", "-"], "text": ["-2,5", "a-b", None]})
    assert read_csv_cells(frame) == [
        ["-1", "label", "text"],
        ["-0.1", "-1", "-2,5"],
        ["", "+1", "a-b"],
        ["1e-30", "-", ""],
    ]


def test_csv_starts_with_a_utf_8_byte_order_mark():
    assert to_csv_bytes(pd.DataFrame({"größe": [1]})) == b"\xef\xbb\xbfgr\xc3\xb6\xc3\x9fe\r\n1\r\n"


def test_csv_export_does_not_mutate_the_frame():
    frame = pd.DataFrame({"=a": ["=b"]})
    to_csv_bytes(frame)
    assert frame.to_dict("list") == {"=a": ["=b"]}
