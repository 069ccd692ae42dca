"""The elements of a scene outside its panes: threshold control, readout, verdict and equation."""

from collections.abc import Iterable, Mapping

import numpy as np

from logreg.analysis.effects import describe_class, format_terms
from logreg.charts import theme
from logreg.charts.scene import Equation, Series, SeriesValue, Threshold, Verdict
from logreg.config.experiment import SETTINGS
from logreg.estimator import LogisticRegression, Metrics
from logreg.experiment import Run
from logreg.experiment.control_specs import explain_inactive_setting
from logreg.experiment.history_results import get_thresholds

MAX_EQUATION_NUMBERS = 9  # the most that fit on one line


def build_threshold_control(run: Run) -> Threshold:
    setting = SETTINGS["threshold"]
    is_inactive = bool(explain_inactive_setting("threshold", run))
    return Threshold(
        setting.label,
        setting.help,
        run.experiment.threshold,
        get_thresholds(run),
        setting.low,
        setting.high,
        is_inactive,
    )


def build_training_series(split_metrics: Mapping[str, Metrics], measure: str = "cost") -> dict[str, Series]:
    """Build each split's cost and accuracy and, if `measure` is not "cost", its absolute error."""
    series = {f"{split} cost": Series(metrics.cost[:, None]) for split, metrics in split_metrics.items()}
    for split, metrics in split_metrics.items():
        series[f"{split} accuracy"] = Series(metrics.correct_count, metrics.row_count, is_percent=True)
        if measure != "cost":
            series[f"{split} {measure}"] = Series(metrics.absolute_error[:, None] / metrics.row_count)
    return series


def build_split_readout(series_names: Iterable[str]) -> list[SeriesValue]:
    """Build a readout of series whose names start with a split, such as "Training cost", in that split's colour."""
    return [SeriesValue(name, name, theme.SPLIT_COLOURS[name.split()[0]]) for name in series_names]


def build_verdict(run: Run) -> Verdict:
    diagnosis = run.diagnosis
    labels = [f"{SETTINGS[name].label}: {SETTINGS[name].format_value(value)}" for name, value in diagnosis.fix.items()]
    status = "problem"
    if diagnosis.is_healthy:
        status = "converged" if diagnosis.kind == "converged" else "converging"
    return Verdict(status, diagnosis.sentence, diagnosis.advice, diagnosis.fix, ", ".join(labels))


def build_equation(model: LogisticRegression, weights: np.ndarray, target: str) -> Equation:
    """Build the equation in original units for each row of `weights`. A long one is truncated with "…"."""
    matrix, names = model.to_score_matrix(weights, original_units=True), format_terms(model, typeset=True)
    literals: list[str] = [""]
    has_operator: list[bool] = []
    values: list[np.ndarray] = []

    def append_number(value: np.ndarray, suffix: str = "", with_operator: bool = False) -> None:
        values.append(value)
        has_operator.append(with_operator)
        literals.append(suffix)

    def append_slopes(score: int, max_terms: int, with_operator: bool = True) -> None:
        for j, name in enumerate(names[:max_terms]):
            append_number(matrix[:, score, 1 + j], f" {name}", with_operator or j > 0)
        if len(names) > max_terms:
            literals[-1] += " + …"

    if model.family_ == "binary":
        literals[-1] += f"P({describe_class(model.order_[1], target)}) = σ("
        append_number(matrix[:, 0, 0])
        append_slopes(0, MAX_EQUATION_NUMBERS if sum(map(len, names)) < 40 else 3)
        literals[-1] += ")"
    elif model.family_ == "ordinal":
        literals[-1] += "score = "
        append_slopes(0, 3, with_operator=False)
        for k, intercept in enumerate(matrix[:, : MAX_EQUATION_NUMBERS - 3, 0].T):
            literals[-1] += ", " if k else ";  cut points "
            append_number(-intercept)
        if matrix.shape[1] > MAX_EQUATION_NUMBERS - 3:
            literals[-1] += ", …"
    else:
        # Every score is written if all fit. Otherwise, the first is the example.
        is_short = matrix[0].size <= MAX_EQUATION_NUMBERS and sum(map(len, [*names, str(model.order_[0])])) < 14
        class_count = len(model.order_) if is_short else 1
        for k, label in enumerate(model.order_[:class_count]):
            literals[-1] += f";  score({label}) = " if k else f"score({label}) = "
            append_number(matrix[:, k, 0])
            append_slopes(k, 4 if sum(map(len, names[:4])) < 70 else 2)
        if len(model.order_) > class_count:
            literals[-1] += f"  (1 of {len(model.order_)} scores)"
    return Equation(literals, has_operator, np.column_stack(values))
