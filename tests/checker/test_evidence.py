"""Right code that the checker misunderstands is not failed, and an error that no call can have caused is."""

import pytest

from logreg.checker.batch import build_results_table
from logreg.checker.calling import call_guard
from logreg.checker.calling.loading import load_file
from tests.checker.implementations import CLASS, FUNCTIONS, THETA, evaluate_source

SHAPE = "n, d = X.shape"
LOOP = "for epoch in range(self.n_iters):"
LINEAR_REGRESSION = """
def gradient_descent(X, y, w, b, lr, n_iters):
    for epoch in range(n_iters):
        error = X @ w + b - y
        w, b = w - lr * X.T @ error / len(y), b - lr * error.mean()
    return w, b
"""
MISUNDERSTOOD = {
    "784 features": (CLASS, ("np.zeros(d)", "np.zeros(784)")),
    "text labels, looked up": (CLASS, (SHAPE, f"{SHAPE}; y = np.array([{{'M': 1, 'B': 0}}[v] for v in y])")),
    "text labels, compared": (CLASS, (SHAPE, f"{SHAPE}; y = y == 'M'")),
    "labels 1 and 2": (CLASS, (SHAPE, f"{SHAPE}; y = y - 1")),
    "class 0 against the rest": (CLASS, (SHAPE, f"{SHAPE}; y = y == 0")),
    "validation of the input": (CLASS, (SHAPE, f"{SHAPE}\n        if n < 99: raise RuntimeError")),
    "unnamed holdout": (CLASS, (SHAPE, f"k = len(X) * 4 // 5; X, y = X[:k], y[:k]; {SHAPE}")),
    "row count of its own data": (CLASS, ("/ n", "/ 569")),
    "elastic net": (CLASS, ("error / n,", "error / n + 0.1 * np.sign(w) + 0.1 * w,")),
    "rows of length 1": (
        CLASS,
        (SHAPE, f"{SHAPE}; X = X / np.linalg.norm(X, axis=1)[:, None]"),
        ("X @ self.w", "X @ self.w / np.linalg.norm(X, axis=1)"),
    ),
    "global from a skipped call": (CLASS + "def setup():\n global E; E = 0\nsetup()", ("p - y", "p - y + E")),
    "size from the script": (FUNCTIONS + "size = X.T.shape[1]\nm_train = T.shape[1]", ("/ n", "/ m_train")),
    "metric beside the cost": (FUNCTIONS + "def brier_loss(y, p): return np.mean((p - y) ** 2)",),
    "removed NumPy name": (CLASS, (SHAPE, f"{SHAPE}; X = X.astype(np.float)")),
    "one step of its caller's loop": (CLASS, (LOOP, "if self.n_iters is not None:")),
}
RIGHT = {
    "abstract base class": (
        "class LogisticBase:\n def fit(self, X, y): raise NotImplementedError\n" + CLASS,
        ("class Model", "class Model(LogisticBase)"),
    ),
    "linear regression in the same file": (FUNCTIONS.replace("gradient_descent", "run_epochs") + LINEAR_REGRESSION,),
    "intercept off by default": (
        CLASS,
        ("n_iters=1000):", "n_iters=1000, fit_intercept=False):\n        self.k = fit_intercept"),
        ("self.lr * db", "self.k * self.lr * db"),
    ),
    "ascent on a cost that is the log-likelihood": (
        FUNCTIONS,
        ("-np.mean(y", "np.mean(y"),
        ("p - y", "y - p"),
        ("w - lr * dw, b - lr * db", "w + lr * dw, b + lr * db"),
    ),
    "script exported from a notebook": ("%matplotlib inline\n!ls" + THETA,),
}
WRONG = {
    "undefined name": ("exception", CLASS, ("p - y", "q - y")),
    "misspelt attribute": ("exception", CLASS, ("self.lr * dw", "self.rl * dw")),
    "missing argument": ("exception", FUNCTIONS, ("= compute_gradient(X, y, w, b)", "= compute_gradient(X, y, w)")),
    "missing transpose": ("exception", CLASS, ("X.T @", "X @")),
    "syntax": ("exception", CLASS, (LOOP, LOOP[:-1])),
    "sigmoid of twice the score": ("sigmoid_formula", FUNCTIONS, ("exp(-z)", "exp(-2 * z)"), ("p - y", "y - p")),
    "last row only": ("loop_indentation", CLASS, ("error = p - y", "error = (p - y) * (np.arange(n) == n - 1)")),
    "cost that propagate returns": (
        "cost_formula",
        FUNCTIONS,
        ("def compute_cost", "def unused"),
        ("compute_gradient", "propagate"),
        ("return dw, db", "return {'dw': dw, 'db': db}, -np.mean(y * np.log(p))"),
        ("dw, db = propagate(X, y, w, b)", "dw, db = propagate(X, y, w, b)[0].values()"),
    ),
}


@pytest.mark.parametrize("name", MISUNDERSTOOD)
def test_right_code_that_the_checker_cannot_interpret_is_not_failed(name):
    report = evaluate_source(*MISUNDERSTOOD[name])
    assert report.verdict != "failed", report


@pytest.mark.parametrize("name", RIGHT)
def test_right_code_among_distractions_passes(name):
    report = evaluate_source(*RIGHT[name])
    assert report.passed, report


@pytest.mark.parametrize("name", WRONG)
def test_mistake_that_no_call_can_have_caused_fails(name):
    code, *case = WRONG[name]
    report = evaluate_source(*case)
    assert (report.verdict, report.findings[0].code) == ("failed", code), report


@pytest.mark.parametrize(
    ("loop", "verdict"), [("while d < self.n_iters + 9:", "failed"), ("for epoch in range(9**9):", "not checked")]
)
def test_timeout_fails_only_a_loop_that_cannot_end(monkeypatch, loop, verdict):
    monkeypatch.setattr(call_guard, "CALL_TIMEOUT_SECONDS", 0.05)
    report = evaluate_source(CLASS, (LOOP, loop))
    assert (report.verdict, report.findings[0].code) == (verdict, "timeout")


@pytest.mark.parametrize("error", ["(p - y) ** 3", "np.tanh(p - y)"])
def test_unknown_gradient_that_vanishes_near_the_optimum_does_not_pass(error):
    report = evaluate_source(CLASS, ("p - y", error))
    assert (report.passed, report.findings[0].code) == (False, "unexplained_mismatch")


def test_right_helper_does_not_hide_an_error_in_fit():
    wrapper = "class Model:\n def fit(self, X, y): self.w = gradient_descent(X, y, X.shape(), 0, 0.1, 9)"
    assert evaluate_source(FUNCTIONS + wrapper).findings[0].code == "exception"


def test_results_table_takes_a_file_name_that_is_not_utf8():
    table = build_results_table({"caf\udce9.py": evaluate_source("x = 1")})
    assert table[["file", "verdict"]].to_numpy().tolist() == [["caf?.py", "not checked"]]


def test_unconfirmed_error_is_printed_with_its_doubt():
    text = str(evaluate_source(*MISUNDERSTOOD["row count of its own data"]))
    assert "Unconfirmed: step_scale" in text
    assert "may be deliberate" in text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_file_loads_in_the_encodings_of_windows(tmp_path, encoding):
    (path := tmp_path / "homework.py").write_text(f"# é{CLASS}", encoding)
    assert list(load_file(path).definitions) == ["Model"]
