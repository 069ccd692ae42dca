"""The exported script reads and prepares the data as the app did, for every reader option."""

from pathlib import Path

import pytest

import logreg
from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.export import saved
from logreg.export.script_sections import build_dataset_section, build_table_section

AWKWARD = Path(__file__).parents[1] / "datasets" / "awkward"
DOSES = DataFile("doses.csv", b"dose,n,killed\n0.5,20,2\n1.5,25,7\n2.5,19,9\n3.5,30,21\n4.5,22,22\n")


def read_fixture(name):
    return DataFile(name, (AWKWARD / name).read_bytes())


def assert_script_reproduces_dataset(run, directory):
    names = {name: getattr(logreg, name) for name in logreg.__all__} | {"base": directory}
    exec(f"{build_table_section(run, 'base').code}\n{build_dataset_section(run).code}", names)
    for attribute in ("X_train", "y_train", "X_test", "y_test"):
        assert getattr(names["data"], attribute).equals(getattr(run.dataset, attribute))


@pytest.mark.parametrize(
    ("train", "test", "settings"),
    [
        (
            read_fixture("missing-codes.csv"),
            None,
            {"not_missing": [("hours", "-9")], "missing": [("score", "58.7"), ("gone", "1")]},
        ),
        (read_fixture("title-and-total.csv"), None, {"keep_rows": [44], "skip_rows": [5, 6], "fill_missing": True}),
        (read_fixture("decimal-comma.csv"), None, {"encoding": "cp1251", "separator": ";"}),
        (read_fixture("label-spelling.csv"), None, {"as_written": ["passed"]}),
        (read_fixture("percent.xlsx"), read_fixture("percent.csv"), {"as_shares": ["score"], "test_skip_rows": [2]}),
        (read_fixture("clean.csv"), read_fixture("train-and-test.xlsx"), {"test_sheet": "test", "test_header_row": 1}),
        (DOSES, None, {}),
        (DOSES, DataFile("new.csv", b"dose,n\n1,20\n2,30\n"), {"counts": "", "target": "killed", "test_share": 0.4}),
        (DOSES, None, {"counts": "", "target": "killed"}),
        (DOSES, None, {"target": "killed", "failures": "n"}),
    ],
)
def test_every_option_reaches_the_script_and_the_saved_file(tmp_path, train, test, settings):
    run = Run(Experiment(data=UPLOAD, file=train, test_file=test).with_settings(settings))
    for file in filter(None, (train, test)):
        (tmp_path / file.name).write_bytes(file.content)
    assert_script_reproduces_dataset(run, tmp_path)
    assert saved.load(saved.save(run)).experiment == run.experiment


def test_a_table_that_another_release_read_comes_from_the_saved_experiment(tmp_path):
    content = (Path(__file__).with_name("version-2") / "read-otherwise.json").read_bytes()
    (tmp_path / "experiment.json").write_bytes(content)
    assert_script_reproduces_dataset(saved.load(content), tmp_path)
