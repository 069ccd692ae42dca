import csv
import json
import sys
from types import ModuleType

import psutil
import pytest

from logreg import cli
from logreg.checker import worker
from logreg.checker.api import check_implementation
from logreg.checker.calling.loading import load_cells
from logreg.checker.sources import prepare_source, read_starter_file
from logreg.checker.worker import handle_request
from logreg.errors import DataError
from tests.checker.implementations import CLASS, FUNCTIONS, edit_source, evaluate_source

SHAPE = "n, d = X.shape"


def run_command(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["logreg", "check", *map(str, arguments)])
    with pytest.raises(SystemExit) as exit_info:
        cli.main()
    return exit_info.value.code


def test_directory_gets_a_row_for_each_file_whatever_the_others_do(tmp_path, monkeypatch, capsys):
    directory, pid_path = tmp_path / "submissions", tmp_path / "pid"
    directory.mkdir()
    child = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)'])"
    plotting = "open('out.txt', 'w'); print('x' * 10**5); plt.figure().gca().plot([1]); plt.show()"
    sources = {
        "=good.py": "import matplotlib.pyplot as plt" + edit_source(CLASS, (SHAPE, f"{SHAPE}; {plotting}")),
        "crash.py": "import os, pathlib, subprocess, sys"
        + edit_source(CLASS, (SHAPE, f"pathlib.Path({str(pid_path)!r}).write_text(str({child}.pid)); os._exit(3)")),
        "keyboard.py": edit_source(CLASS, (SHAPE, "input()")),
    }
    for name, source in sources.items():
        (directory / name).write_text(source)
    assert run_command(monkeypatch, directory, "--csv", tmp_path / "results.csv") == 1

    rows = list(csv.DictReader((tmp_path / "results.csv").read_text("utf-8-sig").splitlines(keepends=True)))
    assert [(row["file"], row["verdict"]) for row in rows] == [
        ("'=good.py", "passed"),
        ("crash.py", "not checked"),
        ("keyboard.py", "not checked"),
    ]
    assert "status 3" in rows[1]["message"]
    assert "keyboard input" in rows[2]["message"]
    assert "1 of 3 passed" in capsys.readouterr().out
    assert sorted(path.name for path in directory.iterdir()) == sorted(sources)
    child_id = int(pid_path.read_text())
    assert not psutil.pid_exists(child_id) or psutil.Process(child_id).status() == psutil.STATUS_ZOMBIE


def test_subprocess_is_ended_at_its_timeout_and_at_its_memory_limit(tmp_path):
    path = tmp_path / "homework.py"
    path.write_text("import time" + edit_source(CLASS, (SHAPE, "time.sleep(60)")))
    assert check_implementation(path, timeout_seconds=0.1).findings[0].code == "timeout"
    assert "memory limit of 15 MB" in check_implementation(path, memory_limit_mb=15).findings[0].message


def test_class_defined_in_a_notebook_is_checked_with_the_functions_that_it_calls():
    namespace = {"__name__": "__main__"}
    edits = [("self.sigmoid", "sigmoid"), ("def sigmoid(self", "def unused(self")]
    exec(edit_source(CLASS, *edits) + "sigmoid = lambda z: 1 / (1 + np.exp(z))", namespace)
    assert check_implementation(namespace["Model"]).findings[0].code == "sigmoid_formula"


def test_fault_in_the_checker_gives_no_verdict(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "evaluate_submission", lambda submission: 1 / 0)
    (tmp_path / "homework.py").write_text(CLASS)
    assert handle_request(tmp_path / "homework.py", None)[0].verdict == "not checked"


def test_module_is_checked_without_its_file():
    module = ModuleType("homework")
    exec(edit_source(FUNCTIONS, ("p - y", "y - p")), vars(module))
    assert handle_request(prepare_source(module), None)[0].findings[0].code == "update_sign"


def test_notebook_skips_magics_and_broken_cells_and_locates_by_cell(tmp_path):
    sources = ["%matplotlib inline\n!pip install x", "this is not Python", edit_source(CLASS, ("/ n", "/ d")).lstrip()]
    path = tmp_path / "homework.ipynb"
    path.write_text(json.dumps({"cells": [{"cell_type": "code", "source": source} for source in sources]}))
    finding = handle_request(path, None)[0].findings[0]
    assert (finding.code, finding.location) == ("step_scale", "fit, cell 3, line 13")


def test_loading_keeps_needed_constants_and_skips_the_script():
    source = (
        "import absent\nEPS = 2\nLIMIT = EPS * 2\ndef get_limit(): return LIMIT\nraise SystemExit\nwhile True: pass"
    )
    submission = load_cells([source + "\ndata = open('absent.csv')"], "homework.py")
    assert submission.definitions["get_limit"]() == 4
    assert submission.load_errors == []


def test_starter_is_written_once_and_names_its_first_gap(tmp_path, monkeypatch):
    path = tmp_path / "starter.py"
    assert run_command(monkeypatch, path, "--starter") == 0
    path.write_text("my work")
    assert run_command(monkeypatch, path, "--starter") == 2
    assert path.read_text() == "my work"
    assert "not written yet" in evaluate_source(read_starter_file()).findings[0].message


@pytest.mark.parametrize("source", ["absent.py", __file__ + "\0", 3, evaluate_source])
def test_unusable_source_is_a_data_error(source):
    with pytest.raises(DataError):
        check_implementation(source)
