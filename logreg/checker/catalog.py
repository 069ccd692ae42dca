"""The catalogue of mistakes: an explanation for each code, and the numbers that each wrong formula predicts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from logreg.checker.reference import sigmoid
from logreg.checker.report import Finding, Severity
lazy from logreg.checker.reference import Sample

ACCEPTED_FORMS = """\
The checker can call a class:
    class Model:
        def __init__(self, learning_rate, epochs): ...
        def fit(self, X, y): ...      # sets self.weights and self.bias
        def predict(self, X): ...
or functions, with their arguments in any order:
    def sigmoid(z): ...
    def compute_cost(X, y, w, b): ...
    def compute_gradient(X, y, w, b): ...      # returns dw, db
    def gradient_descent(X, y, w, b, learning_rate, epochs): ...      # returns w, b"""

# Causes come before their effects: findings are sorted in this order.
EXPLANATIONS = {
    "sigmoid_formula": "The sigmoid must map every score into 0 to 1, rise with the score, and give 0.5 at 0.",
    "shape_broadcast": "NumPy broadcasts (n,) − (n, 1) to an n × n array, which pairs every row with every label.",
    "exception": "",
    "timeout": "",
    "update_sign": "The updates climb the cost. The gradient points uphill, so descent moves against it.",
    "extra_derivative": "That is the gradient of squared error. In the log loss, the sigmoid's derivative cancels.",
    "loop_indentation": "Check the indentation of the update, and of any return or break in the loop.",
    "minibatch_indexing": "An epoch must use every row, together with its own label.",
    "missing_intercept": "That forces the boundary through the origin. If X brings its own column of ones, say so in "
    "a docstring.",
    "step_scale": "The mean gradient divides the sum over rows by the row count, and by nothing else.",
    "iteration_count": "Check the bounds of the loop.",
    "penalized_intercept": "The intercept only sets the base rate of the classes, so a penalty must leave it out.",
    "penalty_formula": "The penalty's term in the gradient must be the derivative of its term in the cost.",
    "cost_formula": "A row's log loss is minus the log of the probability that the model gives to its true class.",
    "predict_mismatch": "A row is in class 1 when its probability is over 0.5, which is when its score is over 0.",
    "log_zero": "In floating point a confident probability rounds to exactly 0 or 1, and log(0) is infinite.",
    "unexplained_mismatch": "No known mistake gives these numbers.",
    "unrecognized_interface": f"\n{ACCEPTED_FORMS}",
}

UNNAMED_CODES = {"unexplained_mismatch", "unrecognized_interface"}
# These codes match no predicted numbers, and right code gives them too when a call does not suit it.
DEFAULT_DOUBTS = {
    "exception": "If the code runs for you, it needs data or a setup that the checker does not supply.",
    "timeout": "The code may only be slow, or wait for a convergence that the checker's settings do not give.",
    "unexplained_mismatch": "That may be a mistake, or a variation that the checker does not know.",
    "unrecognized_interface": "This says nothing about whether the code is right.",
}
UNREADABLE_DOUBT = "None of its code was run."
OPPOSITE_LABELS_DOUBT = "The weights suit the opposite labels, so the code may model the probability of class 0."
GUESSED_ARGUMENTS_DOUBT = "The checker had to guess what some of the arguments mean."
GUESSED_SIZE_DOUBT = "The checker had to guess a row count or a column count that the script defines."


def make_finding(
    code: str,
    cause: str,
    evidence: str = "",
    location: str = "",
    severity: Severity = Severity.ERROR,
    *,
    doubt: str | None = None,
) -> Finding:
    """Return a finding whose message is `cause`, then the explanation of `code`.

    `doubt` defaults to the entry in `DEFAULT_DOUBTS`. Pass "" if no choice of the checker's can have caused the error.
    """
    finding = Finding(code, severity, f"{cause} {EXPLANATIONS[code]}".strip(), evidence, location)
    return finding.add_doubt(DEFAULT_DOUBTS.get(code, "") if doubt is None else doubt)


def sort_findings(findings: list[Finding]) -> tuple[Finding, ...]:
    """Return the first finding of each code, with the root cause first."""
    ranks = {code: rank for rank, code in enumerate(EXPLANATIONS)}
    ordered = sorted(
        findings,
        key=lambda item: (list(Severity).index(item.severity), bool(item.doubt), ranks.get(item.code, len(ranks))),
    )
    unique: dict[str, Finding] = {}
    for finding in ordered:
        unique.setdefault(finding.code, finding)
    return tuple(unique.values())


@dataclass(frozen=True)
class Formula:
    """A formula that an implementation may have used. It is correct if `code` is empty."""

    code: str
    description: str
    compute: Callable[..., np.ndarray]


# Functions of the scores. Other code refers to the first and to the last two by their index.
SIGMOID_MISTAKES = [
    Formula("sigmoid_formula", f"The sigmoid {description}.", compute)
    for description, compute in {
        "is mirrored: the sign of its exponent is wrong": lambda z: sigmoid(-z),
        "lacks the parentheses around its denominator": lambda z: 1 + np.exp(-z),
        "subtracts in its denominator": lambda z: 1 / (1 - np.exp(-z)),
        "is not applied: the raw score is used as the probability": lambda z: z,
        "is rounded to a class before the error is computed": lambda z: (z > 0) * 1.0,
    }.items()
]


def _make_gradient_function(compute_residuals: Callable[..., np.ndarray]) -> Callable[[Sample, np.ndarray], np.ndarray]:
    """Convert a function of the scores and labels to the gradient X.T @ residuals / rows."""
    return lambda sample, w: sample.design.T @ compute_residuals(sample.design @ w, sample.y) / len(sample.y)


def _make_gradient_formula(mistake: Formula) -> Formula:
    return Formula(mistake.code, mistake.description, _make_gradient_function(lambda z, y: mistake.compute(z) - y))


def make_weighted_gradient(compute_row_weights: Callable[[np.ndarray], np.ndarray]) -> Formula:
    """Return the gradient of the log loss with a weight for each row, which is a function of the labels."""
    compute = _make_gradient_function(lambda z, y: (sigmoid(z) - y) * compute_row_weights(y))
    return Formula("", "The two classes have different weights.", compute)


# Functions of a sample and the weights. A match may differ from them by a constant factor.
LOG_LOSS_GRADIENT = Formula("", "", lambda sample, weights: sample.compute_gradient(weights))
CORRECT_GRADIENTS = [LOG_LOSS_GRADIENT, make_weighted_gradient(lambda y: 1 / (2 * np.where(y, y.mean(), 1 - y.mean())))]
SQUARED_ERROR_GRADIENT = Formula(
    "extra_derivative",
    "Each row's error is multiplied by p(1 − p).",
    _make_gradient_function(lambda z, y: (sigmoid(z) - y) * sigmoid(z) * sigmoid(-z)),
)
GRADIENTS = [
    *CORRECT_GRADIENTS,
    SQUARED_ERROR_GRADIENT,
    Formula(
        "shape_broadcast",
        "Each row's probability is compared with all the labels.",
        _make_gradient_function(lambda z, y: sigmoid(z) - y.mean()),
    ),
    Formula(
        "shape_broadcast",
        "Each row's label is compared with all the probabilities.",
        _make_gradient_function(lambda z, y: sigmoid(z).mean() - y),
    ),
    *map(_make_gradient_formula, SIGMOID_MISTAKES),
]

# The gradients of least squares on the sigmoid, of linear regression and of the perceptron.
OTHER_MODEL_GRADIENTS = [SQUARED_ERROR_GRADIENT, *GRADIENTS[-2:]]

# Functions of the weights: the penalty's term in the gradient.
PENALTY_GRADIENTS = [
    Formula("", "L2", lambda w: w),
    Formula("", "L1", np.sign),
    Formula("penalty_formula", "The penalty adds the sum of the slopes to each one.", lambda w: 0 * w + w[1:].sum()),
    Formula("penalty_formula", "The penalty adds the sum of the weights to each one.", lambda w: 0 * w + w.sum()),
    Formula("penalty_formula", "The gradient adds the squared weights.", np.square),
    Formula("penalty_formula", "The gradient adds the penalty itself.", lambda w: 0 * w + w[1:] @ w[1:]),
    Formula("penalty_formula", "The gradient adds the absolute weights.", np.abs),
    Formula("penalty_formula", "The penalty adds a constant to the gradient.", np.ones_like),
]


def _compute_row_losses(p: np.ndarray, y: np.ndarray) -> np.ndarray:
    return -y * np.log(p) - (1 - y) * np.log(1 - p)


# Functions of the probabilities and labels: each row's cost.
COST_MISTAKES = [
    Formula(
        "shape_broadcast",
        "The cost compares each row with all the labels.",
        lambda p, y: _compute_row_losses(p, y.mean()),
    ),
    *(
        Formula("cost_formula", f"The cost {description}.", compute)
        for description, compute in {
            "has the wrong sign": lambda p, y: -_compute_row_losses(p, y),
            "is half the log loss": lambda p, y: _compute_row_losses(p, y) / 2,
            "uses logarithms to base 10": lambda p, y: _compute_row_losses(p, y) / np.log(10),
            "swaps the two classes": lambda p, y: _compute_row_losses(p, 1 - y),
            "leaves out the rows of class 0": lambda p, y: -y * np.log(p),
            "leaves out the rows of class 1": lambda p, y: -(1 - y) * np.log(1 - p),
            "has the wrong sign for class 0": lambda p, y: -y * np.log(p) + (1 - y) * np.log(1 - p),
            "has the wrong sign for class 1": lambda p, y: y * np.log(p) - (1 - y) * np.log(1 - p),
            "uses log(p) for both classes": lambda p, y: -np.log(p),
            "has 1 − log(p) for log(1 − p)": lambda p, y: -y * np.log(p) - (1 - y) * (1 - np.log(p)),
            "is the squared error": lambda p, y: (p - y) ** 2,
            "is half the squared error": lambda p, y: (p - y) ** 2 / 2,
        }.items()
    ),
]

# Functions of the scores and the intercept: the predicted classes.
PREDICTION_MISTAKES = [
    Formula("predict_mismatch", description, compute)
    for description, compute in {
        "It compares the score with 0.5, not the probability.": lambda z, b: z > 0.5,
        "It swaps the two classes.": lambda z, b: z < 0,
        "It leaves out the intercept.": lambda z, b: z > b,
        "It predicts class 1 for every row.": lambda z, b: np.full(len(z), True),
        "It predicts class 0 for every row.": lambda z, b: np.full(len(z), False),
    }.items()
]
