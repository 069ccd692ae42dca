import pytest

from logreg.checker.calling import call_guard
from tests.checker.implementations import CLASS, FUNCTIONS, MINIBATCH, SGD, THETA, evaluate_source

UNPROVEN_CODES = {"exception", "unexplained_mismatch", "unrecognized_interface"}
# Each edit applies to both the class and the functions.
SHARED_MISTAKES = [
    ("update_sign", ("error = p - y", "error = y - p")),
    ("step_scale", ("/ n", "/ d")),
    ("step_scale", ("np.sum(error) / n", "np.sum(error)")),
    ("missing_intercept", ("np.sum(error) / n", "0.0")),
    ("extra_derivative", ("error = p - y", "error = (p - y) * p * (1 - p)")),
    ("sigmoid_formula", ("exp(-z)", "exp(z)")),
    ("sigmoid_formula", ("1 / (1 + np.exp(-z))", "1 / 1 + np.exp(-z)")),
    ("cost_formula", ("-np.mean", "np.mean")),
    ("cost_formula", (" + (1 - y) * np.log(1 - p)", "")),
    ("shape_broadcast", ("error = p - y", "error = (p.reshape(-1, 1) - y.ravel()).mean(axis=1)")),
    ("shape_broadcast", ("error = p - y", "error = p.ravel() - y.reshape(-1, 1)")),
    ("iteration_count", ("range(", "range(1, ")),
    ("iteration_count", ("range(", "range(1 + ")),
    ("predict_mismatch", ("> 0.5", "> 1 / (1 + np.exp(-0.5))")),
    ("predict_mismatch", ("> 0.5", "< 0.5")),
    ("exception", ("n, d = X.shape", "n, d = X.shape; X = X.astype(np.float)")),
    ("unexplained_mismatch", ("error = p - y", "error = p**3 - y")),
]
OTHER_MISTAKES = [
    ("loop_indentation", CLASS, ("            w, b = w -", "        w, b = w -")),
    ("loop_indentation", FUNCTIONS, ("    return w, b", "        return w, b")),
    (
        "penalized_intercept",
        CLASS,
        ("error / n, np.sum(error) / n", "error / n + 0.1 * w, np.sum(error) / n + 0.1 * b"),
    ),
    ("penalized_intercept", THETA, ("grad[1:] += lam / m * theta[1:]", "grad += lam / m * theta")),
    (
        "penalized_intercept",
        CLASS,
        ("n_iters=1000):", "n_iters=1000, l2=0):\n        self.l2 = l2"),
        ("error / n, np.sum(error) / n", "error / n + self.l2 * w, np.sum(error) / n + self.l2 * b"),
    ),
    ("unexplained_mismatch", CLASS, ("np.sum(error) / n", "np.mean(np.abs(error))")),
    ("penalty_formula", CLASS, ("error / n,", "error / n - 0.1 * w,")),
    ("penalty_formula", THETA, ("lam / m * theta", "lam * theta")),
    ("penalty_formula", THETA, ("lam / m * theta[1:]", "0")),
    ("penalty_formula", THETA, ("lam / m * theta[1:]", "lam / m * np.sum(theta[1:])")),
    ("unexplained_mismatch", CLASS, ("error = p - y", "error = (p - y) * y")),
    ("cost_formula", CLASS, ("np.log(1 - p))", "np.log(1 - p)) / len(y)")),
    ("update_sign", THETA, ("theta - alpha", "theta + alpha")),
    ("step_scale", THETA, ("error / m", "error / len(theta)")),
    ("cost_formula", THETA, ("np.log(1 - p)", "np.log(p)")),
    ("minibatch_indexing", MINIBATCH, ("X[order], y[order]", "X[order], y")),
    (
        "minibatch_indexing",
        MINIBATCH,
        ("np.random.permutation(n)", "np.arange(n)"),
        ("0, n, self.batch_size", "n // self.batch_size"),
    ),
    (
        "minibatch_indexing",
        MINIBATCH,
        ("np.random.permutation(n)", "np.arange(n)"),
        ("0, n,", "0, n - self.batch_size + 1,"),
    ),
    ("minibatch_indexing", SGD, ("range(len(data))", "range(1, len(data))")),
    ("update_sign", MINIBATCH, ("-=", "+=")),
    ("update_sign", SGD, ("p - float(labels[i])", "float(labels[i]) - p")),
    ("extra_derivative", SGD, ("p - float(labels[i])", "(p - float(labels[i])) * p * (1 - p)")),
    ("missing_intercept", SGD, ("b -= eta * error", "pass")),
    (
        "loop_indentation",
        SGD,
        ("random.shuffle(order)", "pass"),
        ("            w = [", "        w = ["),
        ("            b -=", "        b -="),
    ),
    ("unexplained_mismatch", MINIBATCH, ("error = p -", "error = p**3 -")),
    ("exception", CLASS, ("n, d = X.shape", "raise SystemExit")),
    ("exception", CLASS, ("n, d = X.shape", "print 'fit'")),
    ("unrecognized_interface", CLASS, ("def fit", "def go")),
    ("exception", CLASS, ("import numpy as np", "import absent_package as np")),
]


@pytest.mark.parametrize("source", [CLASS, FUNCTIONS], ids=["class", "functions"])
@pytest.mark.parametrize(("code", "edit"), SHARED_MISTAKES)
def test_mistake_is_the_only_error_in_both_forms(source, code, edit):
    report = evaluate_source(source, edit)
    assert [item.code for item in report.findings if item.severity == "error"] == [code], report
    assert report.verdict == ("not checked" if code in UNPROVEN_CODES else "failed"), report


@pytest.mark.parametrize("case", OTHER_MISTAKES, ids=lambda case: case[0])
def test_mistake_is_the_root_cause(case):
    code, source, *edits = case
    report = evaluate_source(source, *edits)
    assert (report.passed, report.findings[0].code) == (False, code), report
    assert report.verdict == "failed" or code in UNPROVEN_CODES, report


def test_independent_mistakes_are_all_named():
    report = evaluate_source(CLASS, ("error = p - y", "error = y - p"), ("/ n", "/ d"), ("-np.mean", "np.mean"))
    assert [item.code for item in report.findings] == ["update_sign", "step_scale", "cost_formula"]


def test_finding_gives_the_function_line_and_numbers():
    finding = evaluate_source(FUNCTIONS, ("/ n", "/ d")).findings[0]
    assert finding.location == "compute_gradient, line 11"
    assert "11.75 times" in finding.message  # 47 rows / 4 columns
    assert "the column count" in finding.message


def test_wrong_cost_is_found_in_the_recorded_history():
    edits = [
        ("def compute_cost", "def unused"),
        ("n, d = X.shape", "n, d = X.shape; self.losses = []"),
        ("error = p - y", "error = p - y; self.losses.append(-np.mean(y * np.log(p)))"),
    ]
    assert evaluate_source(CLASS, *edits).findings[0].code == "cost_formula"


def test_predict_that_omits_the_scaling_of_fit_is_a_mismatch():
    report = evaluate_source(CLASS, ("n, d = X.shape", "n, d = X.shape; X = (X - X.mean(axis=0)) / X.std(axis=0)"))
    assert report.findings[0].code == "predict_mismatch"


def test_endless_loop_is_a_timeout_at_its_line_even_inside_a_bare_except(monkeypatch):
    monkeypatch.setattr(call_guard, "CALL_TIMEOUT_SECONDS", 0.05)
    loop = "while True:\n            try: [0 for _ in range(9)]\n            except: pass"
    finding = evaluate_source(CLASS, ("n, d = X.shape", loop)).findings[0]
    assert (finding.code, finding.location.split(",")[0]) == ("timeout", "fit")


def test_unrecognized_interface_shows_both_accepted_forms():
    report = evaluate_source("x = 1")
    assert report.verdict == "not checked"
    assert "def fit(self, X, y)" in str(report)
    assert "def gradient_descent(" in str(report)
