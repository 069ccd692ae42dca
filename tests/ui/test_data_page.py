from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from logreg.config.data_settings import DataFile
from logreg.config.experiment import SETTINGS, Experiment
from logreg.datasets import GENERATORS, SAMPLES
from logreg.experiment import Run
from logreg.paths import APP_DIRECTORY
from logreg.ui.data.feature_editor import build_prepared_table, convert_column_edits
from logreg.ui.data.target_form import compute_cutoff_step
from logreg.ui.widgets.markdown import escape_markdown
from tests.component_queries import get_app_run, get_fields, get_sliders, set_field, set_slider

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "datasets" / "awkward"


def upload_file(app, name, content=None, is_test=False):
    content = (FIXTURE_DIRECTORY / name).read_bytes() if content is None else content
    app.file_uploader[int(is_test)].upload(name, content).run()
    assert not app.exception


def get_checked_run(app):
    assert not app.exception
    return get_app_run(app)


def set_widget(app, key, value):
    set_field(app, key, value)
    assert not app.error
    return get_checked_run(app).dataset


def click_button(app, label):
    next(button for button in app.button if button.label == label).click().run()


@pytest.mark.parametrize(
    ("name", "expected_labels"),
    [
        ("gaussian", {"Classes", "Separation", "Correlation", "Class balance"}),
        ("ordered", {"Classes", "Separation"}),
        *((name, set()) for name in GENERATORS if name not in ("gaussian", "ordered")),
    ],
)
def test_a_generator_shows_only_its_own_settings(visit, name, expected_labels):
    app = visit("data", data=name)
    labels = {slider["label"] for slider in get_sliders(app.main).values()}
    assert labels == expected_labels | {"Rows", "Spread", "Label noise", "Test share"}


def test_reducing_the_class_count_resets_an_invalid_positive_class(visit):
    app = visit("data", n_classes=4, positive=3)
    set_slider(app, "n_classes", 2)
    assert get_checked_run(app).dataset.classes == ("0", "1")


def test_selecting_a_sample_shows_its_credit_and_resets_the_degree(visit):
    app = visit("data", degree=5)
    assert set_widget(app, "source", "Breast cancer").classes == ("benign", "malignant")
    assert any(escape_markdown(SAMPLES["breast_cancer"].credit) in caption.value for caption in app.caption)
    assert get_checked_run(app).model.coef_.shape == (1, 30)


def test_a_wide_upload_trains_whatever_the_degree_was(visit):
    app = visit("data", degree=5)
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 30))).add_prefix("x")
    upload_file(app, "wide.csv", wide.assign(passed=["no", "yes"] * 30).to_csv(index=False).encode())
    app.switch_page(str(APP_DIRECTORY / "pages" / "playground.py")).run()
    assert not app.error
    assert get_checked_run(app).model.coef_.shape == (1, 30)


def test_an_upload_and_its_settings_persist_across_source_changes(visit):
    app = visit("data")
    upload_file(app, "clean.csv")
    set_widget(app, "positive", "no")
    assert set_widget(app, "source", "Iris").target == "species"
    assert set_widget(app, "source", "Your file: clean.csv").classes == ("yes", "no")


def test_a_test_file_replaces_the_split_until_it_is_removed(visit):
    app = visit("data")
    upload_file(app, "clean.csv")
    upload_file(app, "columns-reordered.csv", is_test=True)
    assert [len(y) for _, y in get_checked_run(app).dataset.splits.values()] == [40, 40]
    click_button(app, "Remove the test file")
    assert [len(y) for _, y in get_checked_run(app).dataset.splits.values()] == [32, 8]


def test_a_new_file_resets_the_settings_and_removes_an_incompatible_test_file(visit):
    app = visit("data")
    upload_file(app, "clean.csv")
    upload_file(app, "columns-reordered.csv", is_test=True)
    set_widget(app, "features", ["hours"])
    set_widget(app, "positive", "no")
    upload_file(app, "labels-one-two.csv")
    dataset = get_checked_run(app).dataset
    assert (list(dataset.X_train), dataset.classes, len(dataset.y_test)) == (["hours", "score"], ("1", "2"), 8)


@pytest.mark.parametrize("name", ["clean.csv", "corrected.csv"])
def test_uploading_the_training_file_again_keeps_the_test_file(visit, name):
    app = visit("data")
    upload_file(app, "clean.csv")
    upload_file(app, "columns-reordered.csv", is_test=True)
    set_widget(app, "positive", "no")
    upload_file(app, name, (FIXTURE_DIRECTORY / "clean.csv").read_bytes() + b"5.0,50.0,yes\n")
    assert [len(y) for _, y in get_checked_run(app).dataset.splits.values()] == [41, 40]
    assert get_checked_run(app).dataset.classes[1] == ("no" if name == "clean.csv" else "yes")


@pytest.mark.parametrize("file_names", [["clean.csv"], ["one-class.csv", "clean.csv"]])
def test_the_settings_of_a_link_to_an_upload_apply_once_the_file_is_uploaded(visit, file_names):
    app = visit("data", data="upload", degree=6, data_seed=3)
    for name in file_names:
        upload_file(app, name)
    experiment = get_checked_run(app).experiment
    assert (experiment.data, experiment.degree, experiment.data_seed) == ("upload", 6, 3)


def test_another_decimal_mark_keeps_the_cut_off(visit):
    app = visit("data")
    upload_file(
        app, "pay.csv", ("pay;score\n" + "".join(f"1,{100 + row * 7 % 30};{row}\n" for row in range(30))).encode()
    )
    set_widget(app, "cutoff", "20")
    assert set_widget(app, "reading_decimal", "Point: 1,234.5").classes == ("≤ 20", "> 20")


@pytest.mark.parametrize(
    ("numbers", "step"), [([0.991, 0.995, 0.997, 1.003], 1e-4), ([3, 5, 6, 8], 1), ([2e4, 3e4, 5e4, 9e4], 1000)]
)
def test_the_cutoff_step_scales_with_the_column(numbers, step):
    assert compute_cutoff_step(np.array(numbers)) == pytest.approx(step)


def test_the_tab_is_in_the_link(visit):
    app = visit("data", data_tab="preview")
    assert [field.label for field in get_fields(app).values() if field.kind == "segments"] == ["Show"]


def test_a_decision_can_be_undone_and_the_reader_settings_reset(visit):
    app = visit("data", data_tab="file")
    upload_file(app, "missing-codes.csv")
    assert any(caption.value == "40 rows read = 28 training + 8 test + 4 left out" for caption in app.caption)
    click_button(app, "Keep as values")
    assert (get_checked_run(app).tables[0].frame["hours"].min(), get_checked_run(app).dataset.left_out) == (-9, 2)
    click_button(app, "Back to the best guesses")
    assert get_checked_run(app).dataset.left_out == 4


def test_a_column_that_is_off_can_be_used_from_its_note(visit):
    app = visit("data")
    upload_file(app, "student-id.csv")
    click_button(app, "Use it")
    assert list(get_checked_run(app).dataset.X_train) == ["studentid", "hours", "score"]


def test_a_note_is_hidden_once_its_labels_are_read_as_numbers(visit):
    app = visit("data")
    upload_file(app, "multi-select.csv")
    click_button(app, "Read as numbers")
    assert get_checked_run(app).dataset.X_train["devices"].dtype == float
    assert not any("lists of choices" in text.value for text in app.markdown)


def test_rows_of_the_file_can_be_kept_and_skipped(visit):
    app = visit("data", data_tab="file")
    upload_file(app, "title-and-total.csv")
    assert not get_fields(app)["line 44"].value
    assert set_widget(app, "line 44", True).rows_read == 41
    assert set_widget(app, "line 4", False).rows_read == 40
    assert get_checked_run(app).tables[0].frame["student"].iloc[[0, -1]].tolist() == ["S001", "Total"]


@pytest.mark.parametrize("is_test", [False, True])
def test_a_broken_line_can_be_skipped_without_editing_the_file(visit, is_test):
    app = visit("data")
    upload_file(app, "clean.csv")
    upload_file(app, "broken.csv", (FIXTURE_DIRECTORY / "clean.csv").read_bytes().replace(b"8.6,", b"8,6,", 1), is_test)
    assert "Line 3 has 4 cells" in app.error[0].value
    click_button(app, "Skip row 3")
    assert len(get_checked_run(app).tables[is_test].frame) == 39


def test_another_encoding_can_be_chosen(visit):
    app = visit("data")
    upload_file(app, "decimal-comma.csv")
    set_widget(app, "features", ["Prüfung"])
    assert "Prьfung" in set_widget(app, "reading_encoding", SETTINGS["encoding"].choices["cp1251"]).X_train


def test_the_test_sheet_can_be_chosen_after_a_warning(visit):
    app = visit("data")
    upload_file(app, "train-and-test.xlsx")
    upload_file(app, "train-and-test.xlsx", is_test=True)
    assert "are the training rows" in app.warning[0].value
    assert len(set_widget(app, "reading_test_sheet", "test").y_test) == 10
    assert not app.warning


def test_the_format_of_grouped_data_can_be_changed(visit):
    app = visit("data")
    upload_file(app, "doses.csv", b"dose,n,killed\n0.5,20,2\n1.5,25,7\n2.5,19,9\n3.5,30,21\n4.5,22,22\n")
    assert get_checked_run(app).dataset.rows_read == 116
    assert set_widget(app, "each_row", "Successes, and failures in “n”").rows_read == 116 + 61
    assert set_widget(app, "each_row", "One case").rows_read == 5
    assert set_widget(app, "each_row", "Successes out of “n”").classes == ("not killed", "killed")


def test_a_column_can_be_read_as_written_and_given_other_missing_codes():
    run = Run(
        Experiment(data="upload", file=DataFile("table.csv", (FIXTURE_DIRECTORY / "missing-codes.csv").read_bytes()))
    )
    edits = {"hours": {"Missing codes": ["6.1"]}, "score": {"Read as": "As written"}}
    frame = Run(run.experiment.with_settings(convert_column_edits(run, edits))).tables[0].frame
    assert (frame["hours"].min(), np.isnan(frame["hours"][0]), frame["score"][25]) == (-9, True, "9999.0")


def test_a_rejected_file_shows_its_error_and_is_accepted_with_another_target(visit):
    app = visit("data", data="iris")
    upload_file(app, "one-class.csv")
    assert "only one class" in app.error[0].value
    assert get_checked_run(app).experiment.title == "Iris"
    assert set_widget(app, "refused_target", "score").target == "score"
    assert get_checked_run(app).experiment.title == "one-class.csv"


def test_a_rejected_header_row_can_be_corrected(visit):
    app = visit("data")
    upload_file(app, "clean.csv")
    set_field(app, "reading_header_row", 500)
    assert app.error
    assert get_fields(app)["reading_header_row"].value == "1"
    assert len(set_widget(app, "refused_header_row", 11).y_train) == 24  # of the 30 rows below it


def test_the_decimal_mark_can_be_switched(visit):
    app = visit("data")
    upload_file(app, "marks.csv", b"pay;passed\n1,250;no\n2,500;yes\n3,125;no\n4,750;yes\n")
    for mark, minimum in ((",", 1.25), (".", 1250), (",", 1.25)):
        set_widget(app, "reading_decimal", SETTINGS["decimal"].choices[mark])
        assert get_checked_run(app).tables[0].frame["pay"].min() == minimum


def test_another_sheet_can_be_chosen_even_after_an_empty_one(visit):
    book = BytesIO()
    with pd.ExcelWriter(book) as writer:
        for name in ("clean", "labels-one-two"):
            pd.read_csv(FIXTURE_DIRECTORY / f"{name}.csv").to_excel(writer, sheet_name=name, index=False)
        pd.DataFrame().to_excel(writer, sheet_name="empty")
    app = visit("data")
    upload_file(app, "book.xlsx", book.getvalue())
    set_field(app, "reading_sheet", "empty")
    assert app.error
    assert set_widget(app, "refused_sheet", "labels-one-two").classes == ("1", "2")


def test_changing_the_target_resets_the_dependent_settings(visit):
    app = visit("data", data="penguins", positive="Gentoo", leave_out='["Adelie"]', features='["sex"]')
    dataset = set_widget(app, "target", "sex")
    assert (len(dataset.classes), dataset.recipe.leave_out) == (2, ())
    assert "species" in dataset.X_train


def test_every_class_mapping_can_be_selected(visit):
    app = visit("data", data="ordered", n_classes=4)
    assert set_widget(app, "grouping", "One against the rest").classes == ("not 4", "4")
    assert set_widget(app, "leave_out", ["4"]).classes == ("1", "2", "3")
    assert set_widget(app, "grouping", "Two, by a cut-off").classes == ("≤ 2", "> 2")
    assert set_widget(app, "cutoff", "1").classes == ("≤ 1", "> 1")
    assert set_widget(app, "grouping", "Each value its own").classes == ("1", "2", "3")
    assert set_widget(app, "leave_out", []).classes == ("1", "2", "3", "4")


def test_a_target_of_too_many_classes_starts_as_its_mode_against_the_rest(visit):
    app = visit("data")
    text = "town,age,passed\n" + "".join(f"t{min(i % 70, 60)},{i % 17},{i % 3 // 2}\n" for i in range(280))
    upload_file(app, "towns.csv", text.encode())
    assert set_widget(app, "target", "town").classes == ("not t60", "t60")


def test_a_class_order_is_applied_once_it_is_complete(visit):
    app = visit("data", data="iris")
    assert not set_widget(app, "order", ["virginica"]).ordered
    order = ("virginica", "versicolor", "setosa")
    assert set_widget(app, "order", list(order)).classes == order
    assert get_checked_run(app).model.family_ == "ordinal"


def test_missing_values_are_counted_in_the_notes_and_can_be_filled(visit):
    app = visit("data")
    upload_file(app, "missing-marks.csv")
    assert any("Left out 4 rows" in text.value for text in app.markdown)
    dataset = set_widget(app, "fill_missing", True)
    assert len(dataset.y_train) + len(dataset.y_test) == 40


def test_choosing_the_feature_of_the_other_axis_swaps_the_two(visit):
    app = visit("data", data="iris")
    app.session_state["view_menu"] = True
    across, up = get_fields(app.run())["across"].value, get_fields(app)["up"].value
    app.session_state["view_menu"] = True
    set_widget(app, "across", up)
    assert (get_fields(app)["across"].value, get_fields(app)["up"].value) == (up, across)


def test_column_edits_change_the_features_and_their_types():
    text = "deck,age,fare,passed\n" + "".join(f"{i % 3},{i * 7 % 11},{i * i},{i % 2}\n" for i in range(30))
    run = Run(Experiment(data="upload", file=DataFile("table.csv", text.encode())))
    changes = convert_column_edits(run, {"deck": {"Read as": "Categories"}, "age": {"Use": False}})
    kinds = Run(run.experiment.with_settings(changes)).dataset.X_train.dtypes
    assert kinds.astype(str).to_dict() == {"deck": "category", "fare": "float64"}


def test_the_download_holds_the_rows_of_the_file():
    run = Run(Experiment(data="upload", file=DataFile("clean.csv", (FIXTURE_DIRECTORY / "clean.csv").read_bytes())))
    rows = build_prepared_table(run, "Training", "Test").sort_index()
    assert rows.to_dict() == pd.read_csv(FIXTURE_DIRECTORY / "clean.csv").to_dict()


def build_competition_zip(test_columns):
    rows = pd.read_csv(FIXTURE_DIRECTORY / "clean.csv")
    with ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr("sample_submission.csv", "id,passed\n1,no\n")
        archive.writestr("test.csv", rows[30:][test_columns].to_csv(index=False))
        archive.writestr("train.csv", rows[:30].to_csv(index=False))
    return file.getvalue()


def test_the_labelled_test_set_of_a_zip_becomes_the_test_rows(visit):
    app = visit("data")
    upload_file(app, "marks.zip", build_competition_zip(["hours", "score", "passed"]))
    assert [len(y) for _, y in get_checked_run(app).dataset.splits.values()] == [30, 10]


def test_the_unlabelled_test_set_of_a_zip_becomes_rows_to_predict_until_it_is_removed(visit):
    app = visit("data")
    upload_file(app, "marks.zip", build_competition_zip(["hours", "score"]))
    run = get_checked_run(app)
    assert ([len(y) for _, y in run.dataset.splits.values()], len(run.dataset.rows_to_predict.frame)) == ([24, 6], 10)
    click_button(app, "Remove the file")
    assert get_checked_run(app).dataset.rows_to_predict is None


def test_undoing_a_decision_keeps_the_guessed_target(visit):
    app = visit("data")
    lines = (f"{row * 1.5},{'ab'[row % 2]},{'x' if row % 3 else 'X'}\n" for row in range(20))
    upload_file(app, "groups.csv", ("dose,group,mark\n" + "".join(lines)).encode())
    click_button(app, "Keep as written")
    dataset = get_checked_run(app).dataset
    assert (dataset.target, list(dataset.X_train)) == ("group", ["dose", "mark"])


def test_only_the_controls_of_the_files_format_are_shown(visit):
    app = visit("data")
    upload_file(app, "float32.dta")
    keys = [key for key in get_fields(app) if key.startswith("reading_")]
    assert keys == ["reading_encoding"]
    upload_file(app, "photo.png", b"\x89PNG\r\n")
    assert "a picture" in app.error[0].value
    assert not any("misread" in text.value for text in app.markdown)


def test_a_labelled_column_that_is_read_as_numbers_has_its_codes():
    run = Run(Experiment(data="upload", file=DataFile("a.sav", (FIXTURE_DIRECTORY / "value-labels.sav").read_bytes())))
    changes = convert_column_edits(run, {"dose": {"Read as": "Numbers"}})
    assert set(Run(run.experiment.with_settings(changes)).dataset.X_train["dose"]) == {1, 2, 3}
