import ast
import runpy
from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import nbformat
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import logreg
from logreg import compute_glm_statistics
from logreg.config.course_files import load_course_file
from logreg.config.data_settings import UPLOAD, DataFile, SavedTable
from logreg.config.experiment import DEFAULT_EXPERIMENT, Experiment
from logreg.config.presets import PRESETS
from logreg.datasets import GENERATORS
from logreg.experiment import Run
from logreg.experiment.fitting import get_learning_path
from logreg.experiment.loading import get_reader_options
from logreg.experiment.pins import Pin
from logreg.export.file_predictions import predict_file
from logreg.export.result_tables import build_coefficients_table
from logreg.export.scripts import build_archive, build_notebook, build_script

CASES = {
    name: DEFAULT_EXPERIMENT.with_data(name).with_settings({"rows": 80, "data_seed": 3}) for name in GENERATORS
} | {
    "sample": PRESETS["breast_cancer"].experiment.with_settings({"epochs": 30}),
    "text and gaps": Experiment(data="penguins", fill_missing=True, l2=0.01, optimizer="adam", batch_size=32),
    "ordinal sample": Experiment(data="anes96", family="ordinal", optimizer="newton"),
    "cut-off": Experiment(data="iris", target=logreg.load_sample("iris").frame.columns[0], cutoff=5.5),
    "run": Experiment(rows=60, epochs=3, fit="run"),
    "separable": Experiment(data="iris"),
    "Firth's fit": Experiment(rows=30, separation=12.0),
    "terms": Experiment(
        data="penguins",
        target="sex",
        interactions=(("body_mass_g", "species"), ("bill_depth_mm", "bill_depth_mm")),
        baselines=(("species", "Gentoo"),),
        dropped=("island",),
        split_by="species",
    ),
    "painted": Experiment(rows=60, added=(9.0, -9.0, 1, 0.5, 0.25, 0), removed=(0, 1, 2), threshold=0.3),
    "no test rows": Experiment(rows=60, test_share=0, degree=2, init="uniform", seed=4, class_weight="balanced"),
}


def run_script(text, directory):
    (directory / "run.py").write_text(text, "utf-8")
    return runpy.run_path(str(directory / "run.py"))


def run_notebook(text, directory):
    notebook, names = nbformat.reads(text, as_version=4), {}
    nbformat.validate(notebook)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        for cell in notebook.cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
    return names


def list_logreg_imports(source):
    statements = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom)]
    names = {f"{statement.module}.{alias.name}" for statement in statements for alias in statement.names}
    return {name for name in names if name.startswith("logreg.")}


FORMATS = {"script": (build_script, run_script), "notebook": (build_notebook, run_notebook)}
parametrize_formats = pytest.mark.parametrize("export_format", FORMATS)


@pytest.fixture
def export_format():
    """The default. A notebook has the script's sections as cells, so only tests of their assembly need both."""
    return "script"


@pytest.fixture
def reproduce(export_format, tmp_path, capsys):
    """Return a function that exports a run, executes the export, and asserts that its numbers equal the app's."""
    export, execute = FORMATS[export_format]

    def check_export(experiment, with_curve=False):
        run = Run(experiment)
        source = export(run, with_curve)
        if experiment.data == UPLOAD:
            ZipFile(BytesIO(build_archive(run, "source", source))).extractall(tmp_path)
            source = (tmp_path / "source").read_text("utf-8")
        names, printed = execute(source, tmp_path), capsys.readouterr().out
        public_names = {"logreg.export.saved.load", *(f"logreg.{name}" for name in logreg.__all__)}
        assert list_logreg_imports(build_script(run, with_curve)) <= public_names
        np.testing.assert_array_equal(names["model"].history_.weights, run.model.history_.weights)
        fit = run.report_run.fit_result
        assert fit.description in printed
        assert str(compute_glm_statistics(fit.model, run.report_run.dataset.y_train).fit) in printed
        if fit.kind == "firth":
            expected = build_coefficients_table(run)[["ci_low", "ci_high", "lr_p"]][1:]
            pd.testing.assert_frame_equal(names["coefficients"][expected.columns][1:], expected)
        for split, curve in run.curves.items():
            assert (
                f"{split} cost {curve.cost[-1]:.6f}, accuracy {curve.correct_count[-1, 0] / curve.row_count:.2%}"
                in printed
            )
        correct_count = sum(
            count for (actual, predicted), count in names["confusion"].stack().items() if actual == predicted
        )
        X, y = list(run.dataset.splits.values())[-1]
        assert correct_count == (run.fit_result.model.predict(X) == y).sum()
        return names

    return check_export


@pytest.mark.parametrize(
    ("case", "export_format"),
    [
        *((case, "script") for case in CASES),
        *((case, "notebook") for case in ("terms", "ordinal sample", "Firth's fit")),
    ],
)
def test_the_export_gives_the_apps_numbers(case, reproduce):
    reproduce(CASES[case])


@pytest.mark.parametrize(("test_name", "test_row_count"), [(None, 12), ("new.csv", 20), ("MARKS.csv", 20)])
def test_the_archive_of_an_upload_runs_as_unpacked(test_name, test_row_count, upload, reproduce):
    assert len(reproduce(upload(test_name=test_name, decimal="."))["data"].y_test) == test_row_count


def test_the_archive_of_a_course_file_runs_as_unpacked(upload, reproduce, tmp_path_factory, monkeypatch):
    course_directory = tmp_path_factory.mktemp("course")
    (course_directory / "marks.csv").write_bytes(upload().file.content)
    monkeypatch.setenv("LOGREG_DATA", str(course_directory))
    assert len(reproduce(Experiment(data=UPLOAD, file=load_course_file("marks.csv")))["table"].frame) == 60


def test_the_archive_of_a_saved_table_runs_as_unpacked(upload, reproduce):
    experiment = upload(header_row=1, decimal=".")
    table = Run(experiment).tables[0]
    saved_table = SavedTable(replace(table, frame=table.frame[:50]), get_reader_options(experiment))
    assert len(reproduce(replace(experiment, file=replace(experiment.file, saved=saved_table)))["table"].frame) == 50


@parametrize_formats
def test_the_export_predicts_a_second_file_with_no_target_as_the_app_does(upload, reproduce):
    second_file = DataFile("test.csv", b"id,hours,group\nn1,0,a\nn2,,b\nn3,12,z\nn4,1e200,a\n")
    experiment = replace(upload(), test_file=second_file)
    predictions = reproduce(experiment)["predictions"].to_dict()
    assert (predictions[0], predictions[2]) == ("no", "yes")
    assert predictions == predict_file(Run(experiment)).outputs.predicted.dropna().to_dict()


@pytest.mark.parametrize(
    ("name", "expected"),
    [("../a.csv", "a.csv"), ("..", "...data"), ("pandas.py", "pandas.py.data"), ("why?.csv", "why_.csv")],
)
def test_archive_members_are_portable_data_files(name, expected, upload):
    assert ZipFile(BytesIO(build_archive(Run(upload(name)), "run.py", ""))).namelist() == ["run.py", expected]


def test_a_file_that_holds_both_tables_is_archived_once(upload):
    experiment = upload()
    archive = build_archive(Run(replace(experiment, test_file=experiment.file)), "run.py", "")
    assert ZipFile(BytesIO(archive)).namelist() == ["run.py", "marks.csv"]


@parametrize_formats
def test_the_learning_curve_is_reproduced_when_requested(reproduce):
    experiment = PRESETS["growing_clouds"].experiment.with_settings({"increment": 100})
    pd.testing.assert_frame_equal(
        reproduce(experiment, with_curve=True)["curve"], get_learning_path(Run(experiment)).table
    )


def test_the_script_prints_the_model_pages_tables_and_the_r_formula(tmp_path, capsys):
    run = Run(CASES["terms"])
    names, printed = run_script(build_script(run), tmp_path), capsys.readouterr().out
    model = run.report_run.fit_result.model
    assert model.summary().to_string() in printed
    assert model.term_tests(*run.report_run.dataset.training_rows).to_string() in printed
    assert names["s_curve"].groupby("species")["low"].count().tolist() == [7, 7, 7]
    assert "glm(sex ~ " in printed
    assert 'species <- factor(species, c("Gentoo", "Adelie", "Chinstrap"))' in printed
    assert all(term in printed for term in ("I(bill_depth_mm^2)", "body_mass_g:species"))
    assert "island" not in printed


def test_the_script_tests_a_pinned_model_as_statsmodels_would(tmp_path):
    X, y = logreg.gaussian_data()
    pin = Pin.from_index(0, Run(Experiment(dropped=("x2",))))
    small, large = (sm.Logit(y, sm.add_constant(rows)).fit(disp=0) for rows in (X[["x1"]], X))
    statistic = run_script(build_script(Run(DEFAULT_EXPERIMENT), pins=[pin]), tmp_path)["statistic"]
    assert statistic == pytest.approx(2 * (large.llf - small.llf))


@pytest.mark.parametrize("text", ["a'); 1/0 #", 'a"""\n1/0\n"""', "a\r1/0", "{1/0} é " * 20, "a'\u2028%time 1/0"])
@parametrize_formats
def test_user_text_never_becomes_code(text, upload, reproduce):
    name = text.replace("/", "%")[:100]
    experiment = upload(name, hours=text, labels=("no", f"yes {text}"), target="passed")
    reproduce(experiment.with_settings({"features": Run(experiment).tables[0].frame.columns[1:3].tolist()}))


def test_the_script_is_the_same_program_for_any_file_name(upload):
    def list_node_types(name):
        return [type(node) for node in ast.walk(ast.parse(build_script(Run(upload(name)))))]

    assert list_node_types("a\nimport this\n'\".csv") == list_node_types("a.csv")


@pytest.mark.parametrize("name", ["../marks.csv", "/elsewhere/marks.csv", "C:\\elsewhere\\marks.csv"])
def test_a_file_name_cannot_escape_the_directory(name, upload):
    experiment = upload()
    assert build_script(Run(replace(experiment, file=replace(experiment.file, name=name)))) == build_script(
        Run(experiment)
    )


def test_the_script_of_a_table_of_counts_prints_the_grouped_deviance(tmp_path, capsys):
    content = b"dose,n,killed\n1,10,2\n2,10,8\n"  # two groups and two weights: the fit is saturated
    (tmp_path / "doses.csv").write_bytes(content)
    run_script(
        build_script(Run(Experiment(data=UPLOAD, file=DataFile("doses.csv", content), target="killed", trials="n"))),
        tmp_path,
    )
    assert " deviance=0.0," in capsys.readouterr().out
