"""Formats a fitted model and its penalty as equations, in plain text or typeset in HTML."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from logreg.analysis.effects import describe_class, format_terms
from logreg.estimator import LogisticRegression
from logreg.estimator.rounding import subtract_first_class
from logreg.experiment.run import Run
from logreg.formatting import format_number
from logreg.reporting.markup import Html, format_html, join_html


@dataclass(frozen=True)
class Formula:
    """The equation `left` = `right`, as plain text."""

    left: str
    right: str


@dataclass(frozen=True)
class LinearScore:
    """One score of a model, as a sum of weighted terms."""

    class_name: str  # empty unless each class has a score
    summands: list[tuple[str, str]]  # each nonzero weight with its operator, and its term; "" for the intercept

    @property
    def name(self) -> str:
        return f"score({self.class_name})" if self.class_name else "score"


def count_required_digits(model: LogisticRegression, X: pd.DataFrame) -> int:
    """Return the significant digits that keep every score's rounding error below 0.005, despite cancellation."""
    column_maxima = X[list(model.encoder_.numeric_columns)].abs().max().to_dict()
    term_maxima = [math.prod(column_maxima.get(name, 1.0) for name in term.columns) for term in model.encoder_.terms]
    max_score = (np.abs(model.to_score_matrix(model.weights_, original_units=True)) @ [1, *term_maxima]).max()
    if model.family_ == "softmax":  # each score is a difference of two
        max_score *= 2
    return int(np.clip(np.ceil(np.log10(max(max_score, 1))) + 3, 5, 17))


def format_equations(model: LogisticRegression, X: pd.DataFrame, target: str = "y") -> list[Formula]:
    """Return the model's equations in the data's original units, with the coefficients of `summary()`."""
    digits = count_required_digits(model, X)
    formulas = [
        Formula(score.name, " ".join(f"{weight} × {term}" if term else weight for weight, term in score.summands))
        for score in _list_scores(model, format_terms(model), digits)
    ]
    if model.family_ == "softmax":
        return [*formulas, Formula("P(class)", "exp(score(class)) / the sum of exp(score) over all classes")]
    return formulas + [
        Formula(f"P({event})", f"1 / (1 + exp({exponent}))") for event, exponent in _list_links(model, target, digits)
    ]


def format_equations_html(model: LogisticRegression, X: pd.DataFrame, target: str = "y") -> Html:
    """Return the equations of `format_equations` as HTML, in which a long sum wraps between its terms."""
    digits = count_required_digits(model, X)
    equations: list[object] = []
    if model.family_ == "softmax":
        denominator = t"∑<sub><var>k</var></sub> <var>e</var><sup>score(<var>k</var>)</sup>"
        equations.append(_format_link_html("class", t"<var>e</var><sup>score(class)</sup>", denominator))
    else:
        equations += [
            _format_link_html(event, "1", t"1 + <var>e</var><sup>{exponent}</sup>")
            for event, exponent in _list_links(model, target, digits)
        ]
    for score in _list_scores(model, format_terms(model, typeset=True), digits):
        summands = (
            t"<span>{weight} <var>{term}</var></span>" if term else t"<span>{weight}</span>"
            for weight, term in score.summands
        )
        equations.append(t'<p class="lab-sum"><span>{score.name} =</span> <span>{join_html(summands, " ")}</span></p>')
    return format_html(t'<div class="lab-equations">{join_html(equations)}</div>')


def _format_link_html(event: str, numerator: object, denominator: object) -> Html:
    fraction = t'<span class="lab-fraction"><span>{numerator}</span><b> / </b><span>{denominator}</span></span>'
    return format_html(t"<p><span><var>P</var>({event}) =</span> {fraction}</p>")


def _list_scores(model: LogisticRegression, terms: list[str], digits: int) -> list[LinearScore]:
    matrix = model.to_score_matrix(model.weights_, original_units=True)

    def list_summands(intercept: float, slopes: np.ndarray) -> list[tuple[str, str]]:
        weights = [(weight, term) for weight, term in zip([intercept, *slopes], ["", *terms], strict=True) if weight]
        summands = [(_format_signed(weight, digits), term) for weight, term in weights] or [("0", "")]
        first_weight, first_term = summands[0]
        return [(first_weight.removeprefix("+ ").replace("− ", "−"), first_term), *summands[1:]]

    if model.family_ == "softmax":
        rows = zip(model.order_, subtract_first_class(matrix), strict=True)
        return [LinearScore(str(name), list_summands(row[0], row[1:])) for name, row in rows]
    intercept = matrix[0, 0] if model.family_ == "binary" else 0  # an ordinal score excludes the cut points
    return [LinearScore("", list_summands(intercept, matrix[0, 1:]))]


def _list_links(model: LogisticRegression, target: str, digits: int) -> list[tuple[str, str]]:
    """Return each event whose probability is 1 / (1 + exp(exponent)), with its exponent. Softmax has none."""
    if model.family_ == "binary":
        return [(describe_class(model.order_[1], target), "−score")]
    intercepts = model.to_score_matrix(model.weights_, original_units=True)[:, 0]
    return [
        (f"{name} or lower", f"score {_format_signed(intercept, digits)}")
        for name, intercept in zip(model.order_[:-1], intercepts, strict=True)
    ]


def _format_signed(number: float, digits: int) -> str:
    return f"{'−' if number < 0 else '+'} {format_number(abs(number), digits)}"


def describe_penalty(run: Run) -> str:
    """Describe the penalty and its equivalents in scikit-learn and Ng's course, which scale with the row count."""
    l1, l2, row_count = run.experiment.l1, run.experiment.l2, len(run.dataset.y_train)
    if not (l1 or l2):
        return ""
    formula, equivalent = "Training minimises mean log loss", f"alpha = {format_number(row_count * (l1 + l2))}"
    if l1:
        formula += f" + {l1:g} × Σ|w|"
        equivalent += f" with l1_ratio = {format_number(l1 / (l1 + l2))}"
    if l2:
        formula += f" + {l2:g}/2 × Σw²"
    equivalent += " in scikit-learn"
    if not l1:
        equivalent = f"λ = {format_number(l2 * row_count)} in Ng's course, and {equivalent}"
    features = "standardised features" if run.experiment.standardize else "the features as they are"
    return f"{formula}. On {run.dataset.rows_description}, that is {equivalent}, for {features}."
