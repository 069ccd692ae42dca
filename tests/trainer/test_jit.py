"""Numba's disk cache never runs stale code or breaks a call, and the kernels also run with NUMBA_DISABLE_JIT=1."""

import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from importlib import import_module

import numba
import numpy as np
import pytest
from numba.core import event

from logreg.paths import APP_DIRECTORY
from logreg.trainer.kernels.jit import __file__

LOSS = "from tiny.kernels.jit import inlined\n@inlined\ndef loss(x):\n    return {} * x\n"
LOOP = (
    "from tiny.loss import loss\nfrom tiny.kernels.jit import compiled\n@compiled\ndef loop(x):\n    return loss(x)\n"
)
FULL_DISK_SCRIPT = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
from tiny.loop import loop
print(loop(1))
"""
WITHOUT_JIT_SCRIPT = """
import numpy as np
from logreg import LogisticRegression
from logreg.estimator.metrics import compute_metrics
X, y = np.repeat([[-1.0], [1.0], [1.0]], [200, 30, 300], axis=0), np.repeat([0, 0, 1], [200, 30, 300])
problem = LogisticRegression(optimizer="gd", epochs=1).fit(X, y).build_problem(X, y)
print(compute_metrics(problem, np.array([[[0.0, 1.0]]]), 0.5).correct_count.item())
print(*LogisticRegression(optimizer="gd", batch_size=1, learning_rate=1, epochs=1).fit([[-1], [1]], [0, 1]).weights_)
"""
FINAL_COSTS_SCRIPT = """
from logreg import LogisticRegression, gaussian_data, training_curves
X, y = gaussian_data(rows=30, n_classes=3)
models = LogisticRegression(l1=0.01), LogisticRegression(optimizer="adam", batch_size=4, l1=0.01, epochs=9)
print(*(training_curves(model.fit(X, y), X, y).cost.iloc[-1].round(9) for model in models))
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A loop that calls a loss in another file, compiled as the trainer's are."""
    (tmp_path / "tiny" / "kernels").mkdir(parents=True)
    shutil.copy(__file__, tmp_path / "tiny" / "kernels")
    (tmp_path / "tiny" / "loss.py").write_text(LOSS.format(2))
    (tmp_path / "tiny" / "loop.py").write_text(LOOP)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # it would hide an edit within the same second
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(numba.config, "DISABLE_JIT", False)
    return tmp_path


def import_loop():
    """Import the package again. As in a new process, only the disk cache has its compiled code."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "tiny"]:
        del sys.modules[name]
    return import_module("tiny.loop").loop


def run_loop():
    loop = import_loop()
    with event.install_recorder("numba:compile") as compiles:
        return f"{loop(1)} {'compiled' if compiles.buffer else 'cached'}"


def test_an_edited_loss_is_compiled_again(package):
    assert [run_loop(), run_loop()] == ["2 compiled", "2 cached"]
    (package / "tiny" / "loss.py").write_text(LOSS.format(3))
    assert run_loop() == "3 compiled"


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_an_emptied_cache_file_is_replaced(package, files):
    run_loop()
    [path] = package.rglob(files)
    path.write_bytes(b"")
    assert [run_loop() for _ in range(3)] == ["2 compiled", "2 compiled", "2 cached"]


def test_the_compilation_context_is_entered_once_for_each_argument_type(package):
    loop, events = import_loop(), []
    import_module("tiny.kernels.jit").compilation_context = lambda: events.append("entered") or nullcontext()
    for argument in (1, 2, 1.5, 2.5):
        events.append(loop(argument))
    assert events == ["entered", 2, 4, "entered", 3.0, 5.0]


def run_python(script, working_directory, **environment):
    command = [sys.executable, "-B", "-W", "error::RuntimeWarning", "-c", script]
    return subprocess.check_output(command, cwd=working_directory, env=os.environ | environment, text=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_does_not_break_a_call(package):
    assert run_python(FULL_DISK_SCRIPT, package, NUMBA_CACHE_DIR=str(package / "cache"), NUMBA_DISABLE_JIT="0") == "2\n"
    assert not list(package.rglob("*.nbc"))


@pytest.fixture(scope="module")
def output_without_jit():
    """The lines that one process prints with NUMBA_DISABLE_JIT=1, by name."""
    output = run_python(WITHOUT_JIT_SCRIPT + FINAL_COSTS_SCRIPT, APP_DIRECTORY, NUMBA_DISABLE_JIT="1")
    return dict(zip(("correct_count", "sgd_weights", "final_costs"), output.splitlines(), strict=True))


def test_the_correct_count_exceeds_the_range_of_the_label_type(output_without_jit):
    assert int(output_without_jit["correct_count"]) == 200 + 300


def test_per_row_sgd_matches_a_hand_calculation(output_without_jit):
    # The rows mirror each other, so in either order the first update gives w = 0.5 and the second row scores 0.
    assert np.array(output_without_jit["sgd_weights"].split(), float) == pytest.approx([0, 1])


def test_the_same_code_runs_as_plain_python(output_without_jit, capsys):
    exec(FINAL_COSTS_SCRIPT, {})
    assert capsys.readouterr().out.strip() == output_without_jit["final_costs"]
