import pytest

from tests.checker.implementations import CLASS, FUNCTIONS, MINIBATCH, SGD, THETA, evaluate_source

START = "w, b = np.zeros(d), 0.0"
UPDATE = "w, b = w - self.lr * dw, b - self.lr * db"
SHAPE = "n, d = X.shape"
PREDICT = "(self.sigmoid(X @ self.w + self.b) > 0.5).astype(int)"
STORE = "self.w, self.b = w, b"
INDENT = "\n            "

SUMMED = [("error / n", "error"), ("np.sum(error) / n", "np.sum(error)")]
ASCENT = [("error = p - y", "error = y - p"), ("w - ", "w + "), ("b - ", "b + ")]
RANDOM_START = [(START, "w, b = np.random.default_rng().normal(size=d), np.random.randn()")]
CLIPPED = [
    ("return -np.mean", "p = np.clip(p, 1e-7, 1 - 1e-7); return -np.mean"),
    ("exp(-z)", "exp(-np.clip(z, -30, 30))"),
]
LIST = [(PREDICT, "[1 if p >= 0.5 else 0 for p in self.sigmoid(X @ self.w + self.b)]")]
COLUMN = [("np.zeros(d)", "np.zeros((d, 1))")]
PENALTY = [("n_iters=1000):", "n_iters=1000, lambda_=0.1):\n        self.lambda_ = lambda_")]
MOMENTUM = [
    (SHAPE, f"{SHAPE}; v = u = 0"),
    (UPDATE, f"v, u = 0.9 * v + dw, 0.9 * u + db; dw, db = v, u{INDENT}{UPDATE}"),
]


def make_scaling_edits(center, scale):
    return [
        (SHAPE, f"{SHAPE}; self.center, self.spread = {center}, {scale}; X = (X - self.center) / self.spread"),
        ("def predict(self, X):", "def predict(self, X):\n        X = (X - self.center) / self.spread"),
    ]


def make_ones_edits(index):
    return [
        (SHAPE, f"X = np.insert(X, {index}, 1, axis=1); {SHAPE}"),
        ("X @ w + b", "X @ w"),
        (STORE, "self.theta = w"),
        ("X @ self.w + self.b", f"np.insert(X, {index}, 1, axis=1) @ self.theta"),
    ]


STANDARDIZED = make_scaling_edits("X.mean(axis=0)", "X.std(axis=0) + 1e-8")
CLASS_VARIATIONS = {
    "plain": [],
    "summed": SUMMED,
    "ascent": ASCENT,
    "random start": RANDOM_START,
    "ones first": make_ones_edits(0),
    "ones last": make_ones_edits("X.shape[1]"),
    "ones in the middle": make_ones_edits(2),
    "y as a column": COLUMN,
    "X transposed": [(SHAPE, "d, n = X.shape"), ("X @ w", "w @ X"), ("X.T @", "X @"), ("X @ self.w", "self.w @ X")],
    "standardised": STANDARDIZED,
    "standardised with n - 1": make_scaling_edits("X.mean(axis=0)", "X.std(axis=0, ddof=1)"),
    "min-max scaled": make_scaling_edits("X.min(axis=0)", "np.ptp(X, axis=0)"),
    "clipped": CLIPPED,
    "list predictions": LIST,
    "boolean predictions": [(PREDICT, "X @ self.w + self.b >= 0")],
    "combined": SUMMED + ASCENT + RANDOM_START + CLIPPED + LIST + STANDARDIZED,
    "combined with ones": SUMMED + ASCENT + COLUMN + CLIPPED + make_ones_edits("X.shape[1]"),
    "L2 over n": [*PENALTY, ("error / n,", "error / n + self.lambda_ / n * w,")],
    "L2 times two": [*PENALTY, ("error / n,", "error / n + 2 * self.lambda_ * w,")],
    "L2 hard-coded": [("error / n,", "error / n + 0.01 * w,")],
    "L1": [*PENALTY, ("error / n,", "error / n + self.lambda_ * np.sign(w) / n,")],
    "early stopping": [(UPDATE, f"{UPDATE}{INDENT}if np.abs(dw).max() < 1e-2: break")],
    "until converged": [
        ("self.lr * d", "20 * self.lr * d"),
        (", n_iters=1000", ""),
        ("self.lr, self.n_iters = lr, n_iters", "self.lr = lr"),
        ("for epoch in range(self.n_iters):", "dw = 1\n        while np.max(np.abs(dw)) > 1e-3:"),
    ],
    "momentum": MOMENTUM,
    "momentum as a moving average": [*MOMENTUM, ("+ dw, 0.9 * u + db", "+ 0.1 * dw, 0.9 * u + 0.1 * db")],
    "nesterov": [*MOMENTUM, ("dw, db = v, u", "dw, db = dw + 0.9 * v, db + 0.9 * u")],
    "rate decay": [("self.lr * d", "self.lr / (1 + 0.001 * epoch) * d")],
    "adagrad": [
        (SHAPE, f"{SHAPE}; s = t = 1e-9"),
        (UPDATE, f"s, t = s + dw**2, t + db**2; dw, db = dw / s**0.5, db / t**0.5{INDENT}{UPDATE}"),
    ],
    "newton": [
        *make_ones_edits(0),
        (UPDATE, "w = w - np.linalg.solve(X.T @ np.diag(p * (1 - p)) @ X / n, dw)"),
    ],
    "intercept updated after the slopes": [
        (UPDATE, "w = w - self.lr * dw; b = b - self.lr * np.mean(self.sigmoid(X @ w + b) - y)")
    ],
    "signed labels": [
        ("error = p - y", "error = -y * self.sigmoid(-y * (X @ w + b))"),
        ("(self, y, p)", "(self, y, z)"),
        ("-np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))", "np.mean(np.logaddexp(0, -y * z))"),
        (PREDICT, "np.sign(X @ self.w + self.b)"),
    ],
    "float32": [(START, "X, y, w, b = np.float32(X), np.float32(y), np.float32(np.random.randn(d)), np.float32(0)")],
    "pandas": [(SHAPE, f"X, y = X.values, y.values; {SHAPE}"), ("X @ self.w", "X.values @ self.w")],
    "in place": [(UPDATE, "w -= self.lr * dw; b -= self.lr * db")],
    "fit returns itself": [(STORE, f"{STORE}; return self")],
    "fit returns its gradient": [(STORE, f"{STORE}; return dw, db")],
    "weights in a dict": [
        (STORE, "self.params = {'W': w, 'b': b}"),
        ("self.w + self.b", "self.params['W'] + self.params['b']"),
    ],
    "progress every tenth": [(UPDATE, f"{UPDATE}{INDENT}if epoch % (self.n_iters // 10) == 0: print(epoch)")],
    "hard-coded settings": [("lr=0.1, n_iters=1000):", "):\n        lr, n_iters = 0.1, 1000")],
    "cost of stored predictions": [
        ("error = p - y", "error = p - y; self.p = p"),
        ("(self, y, p):", "(self, y):\n        p = self.p"),
    ],
    "feature count as a default": [
        ("n_iters=1000):", "n_iters=1000, n_features=30):\n        self.d = n_features"),
        ("np.zeros(d)", "np.zeros(self.d)"),
    ],
    "class weights": [("error = p - y", "error = (p - y) * (1 + 2 * y)"), ("-np.mean(y *", "-np.mean(3 * y *")],
    "list that contains itself": [(STORE, f"{STORE}; self.log = []; self.log += [self.log] * 9")],
    "two features only": [("np.zeros(d)", "np.zeros(2)")],
    "mirrored sigmoid of a negated score": [
        ("exp(-z)", "exp(z)"),
        ("sigmoid(X @ w + b)", "sigmoid(-X @ w - b)"),
        (PREDICT, "X @ self.w + self.b > 0"),
    ],
}
OTHER_VARIATIONS = {
    "functions": (FUNCTIONS, []),
    "functions, summed ascent": (FUNCTIONS, SUMMED + ASCENT + CLIPPED),
    "functions, intercept first": (FUNCTIONS, [("return dw, db", "return db, dw"), ("dw, db = comp", "db, dw = comp")]),
    "functions, arguments reordered": (FUNCTIONS, [("(X, y, w, b", "(b, w, y, X")]),
    "functions, unknown names": (FUNCTIONS, [("lr", "pas"), ("n_iters", "tours"), ("X", "donnees")]),
    "functions, division in the loop": (FUNCTIONS, [*SUMMED, ("lr * d", "lr / len(y) * d")]),
    "functions, no loop": (FUNCTIONS, [("def gradient_descent(X, y, w, b, lr, n_iters)", "def main(X, y, w, b)")]),
    "functions, global settings": (
        FUNCTIONS,
        [(", lr, n_iters)", ")"), ("def sigmoid", "lr = 0.1\nn_iters = 500\ndef sigmoid")],
    ),
    "functions, local settings": (
        FUNCTIONS,
        [(", lr, n_iters):", "):\n    lr = 0.1"), ("range(n_iters)", "range(500)")],
    ),
    "functions, row count of the script": (FUNCTIONS + "y = np.zeros(100)\nm = len(y)", [("/ n", "/ m")]),
    "functions, name reused by the script": (FUNCTIONS + "sigmoid = sigmoid(0)", []),
    "functions, log-likelihood": (FUNCTIONS, [("compute_cost", "log_likelihood"), ("-np.mean", "np.sum")]),
    "theta": (THETA, []),
    "theta, ones last": (THETA, [("[1:]", "[:-1]")]),
    "theta, modified in place": (THETA, [("theta = theta -", "theta -="), ("return theta, history", "")]),
    "mini-batches": (MINIBATCH, []),
    "mini-batches, last one dropped after each shuffle": (
        MINIBATCH,
        [("range(0, n,", "range(0, n - self.batch_size + 1,")],
    ),
    "mini-batches with replacement": (MINIBATCH, [("permutation(n)", "choice(n, n)")]),
    "one random row an iteration": (SGD, [("for i in order", "for i in order[:1]")]),
    "SGD that counts rows": (SGD, [("range(epochs)", "range(0, epochs, len(data))")]),
    "pure-Python SGD": (SGD, []),
    "unshuffled SGD": (SGD, [("random.shuffle(order)", "pass")]),
}


@pytest.mark.parametrize("name", CLASS_VARIATIONS)
def test_correct_class_passes(name):
    report = evaluate_source(CLASS, *CLASS_VARIATIONS[name])
    assert report.passed, report
    assert {check.name: check.status for check in report.checks}["predict"] == "ok"


@pytest.mark.parametrize("name", OTHER_VARIATIONS)
def test_correct_functions_and_stochastic_trainers_pass(name):
    source, edits = OTHER_VARIATIONS[name]
    report = evaluate_source(source, *edits)
    assert report.passed, report


def test_summed_gradient_gets_a_note_about_the_rate():
    notes = [item for item in evaluate_source(CLASS, *SUMMED).findings if item.severity == "note"]
    assert [(item.code, "multiplies the learning rate by the row count" in item.message) for item in notes] == [
        ("summed_gradient", True)
    ]


def test_unclipped_cost_is_only_a_warning():
    assert [(item.code, item.severity) for item in evaluate_source(FUNCTIONS).findings] == [("log_zero", "warning")]
    assert evaluate_source(FUNCTIONS, *CLIPPED).findings == ()


def test_class_that_needs_a_column_of_labels_is_warned_about_flat_labels():
    assert ("shape_broadcast", "warning") in [
        (item.code, item.severity) for item in evaluate_source(CLASS, *COLUMN).findings
    ]


def test_class_without_an_intercept_passes_if_its_script_adds_the_ones():
    edits = [("X @ w + b", "X @ w"), (STORE, "self.w = w"), ("self.w + self.b", "self.w")]
    assert evaluate_source(CLASS + "X = np.c_[np.ones(len(X)), X]", *edits).passed
    assert evaluate_source(CLASS, *edits).findings[0].code == "missing_intercept"


def test_gradient_named_gradient_descent_is_not_taken_for_the_training_loop():
    source = "import numpy as np\ndef gradient_descent(X, h, y): return X.T @ (h - y) / len(y)"
    report = evaluate_source(source)
    assert (report.passed, [item.code for item in report.findings]) == (True, ["unchecked_training"])


def test_newton_that_diverges_from_a_distant_start_gets_no_verdict():
    edits = [*CLASS_VARIATIONS["newton"], ("np.zeros(d)", "np.full(d, -9.0)"), ("p * (1 - p)", "p * (1 - p) + 1e-9")]
    assert evaluate_source(CLASS, *edits).verdict == "not checked"
