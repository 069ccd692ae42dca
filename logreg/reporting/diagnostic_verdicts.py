"""The verdict of each regression diagnostic, as plain text. Each function takes a `report_run` of two classes."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from logreg.analysis.regression.inputs import FittedRows
from logreg.config.experiment import SETTINGS
from logreg.experiment import Run
from logreg.experiment.diagnostic_results import (
    get_calibration,
    get_collinearity,
    get_fitted_rows,
    get_influence,
    get_linearity,
    get_linearity_without,
)
from logreg.formatting import format_list, format_number, format_p_value, format_row_numbers, quote_text

ALARM_P = 0.01  # for each check: at 0.05, a correct model would fail one of them too often
BORDERLINE_P = 0.05
MAX_UNGROUPED_OUTLIER_P = 0.05  # the test is conservative for single cases, and raises about 1% of false alarms
LARGE_COOKS_DISTANCE = 1.0
MAX_INFLATION = 5.0
MIN_DESIGN_INFLATION = 2.5  # below this, a high inflation comes from the weights p(1 − p), and not from the columns
COLLINEAR_NOTE_PREFIX = "Left out as collinear"


@dataclass(frozen=True)
class DiagnosticVerdict:
    status: Literal["ok", "warning", "unavailable"]
    sentence: str


SATURATED_VERDICT = DiagnosticVerdict(
    "unavailable", "The model has as many coefficients as the table has groups, so nothing is left to check it against."
)


def explain_missing_checks(run: Run) -> DiagnosticVerdict | None:
    """Return why the fit allows only the calibration pictures, or None if it allows every check."""
    fit_result = run.fit_result
    model = fit_result.model
    if model.information_ is not None:
        return None
    if fit_result.kind == "penalised" or model.separation_:
        reason = "these classes are separable, so there is no such fit. Firth's fit, where it is offered, will do"
    elif model.settings_.penalised:
        reason = "this one has a penalty. Set the L1 and L2 penalties to 0 to see them"
    elif model.settings_.class_weight:
        reason = "this one has class weights. Turn them off to see them"
    elif fit_result.kind == "run" and not model.converged_:
        reason = "this run has not converged. Choose the exact fit to see them"
    else:
        reason = "this one has no standard errors"
    return DiagnosticVerdict("unavailable", f"These checks need a maximum-likelihood fit, and {reason}.")


def describe_calibration(run: Run) -> DiagnosticVerdict:
    check = get_calibration(run)
    if check.test is None:
        if check.kind == "saturated":
            return SATURATED_VERDICT
        if check.kind == "too_few_groups":
            return DiagnosticVerdict("unavailable", "The model makes too few different predictions to test them.")
        bins = check.residual_bins
        outside_count = int((bins["residuals"].abs() > 2 * np.sqrt(bins["variances"])).sum())
        sentence = f"{outside_count} of {len(bins)} bins fall outside the band, where chance would put about 1 in 20"
        return DiagnosticVerdict("unavailable", f"{sentence}; no test applies to this fit.")
    test = check.test
    name = "deviance" if check.kind == "deviance" else "Hosmer–Lemeshow χ²"
    result = f"{name} {test.statistic:,.2f} on {test.df:,} df, {format_p_value(test.p)}"
    if check.robust_p < ALARM_P:
        sentence = f"The predicted probabilities miss the observed shares by more than chance would ({result})"
        return DiagnosticVerdict("warning", f"{sentence}: try a square, a product or another column.")
    if check.robust_p < BORDERLINE_P:
        return DiagnosticVerdict("ok", f"There is only weak evidence that the probabilities are off ({result}).")
    if test.p < BORDERLINE_P:
        sentence = f"No clear sign of a poor fit: the test's low p-value ({result})"
        return DiagnosticVerdict("ok", f"{sentence} rests on groups that expect very few cases of one class.")
    return DiagnosticVerdict("ok", f"No sign of a poor fit: predicted and observed shares agree ({result}).")


def list_curved_columns(run: Run) -> list[str]:
    """Return the columns that need a higher power, and still do without the strongest outlier among single rows."""
    curved = _list_significant_columns(get_linearity(run))
    if not curved or get_fitted_rows(run).is_grouped or not len(outliers := find_outliers(run)):
        return curved
    table = get_linearity_without(run, int(outliers[0]))
    return curved if table is None else [name for name in curved if name in _list_significant_columns(table)]


def _list_significant_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns that fail their linearity test, after Bonferroni's correction for the number tested."""
    return table.loc[table["combined_p"] * len(table) < ALARM_P, "column"].tolist()


class SuggestedPowers(NamedTuple):
    powers: list[int]
    p: float

    @property
    def name(self) -> str:
        """Such as "its square and cube"."""
        return "its " + " and ".join({2: "square", 3: "cube"}.get(power, f"power {power}") for power in self.powers)


def suggest_powers(run: Run, column: str) -> SuggestedPowers:
    """Return the column's next power, or its next two if only they find a curve."""
    table = get_linearity(run).set_index("column")
    power, p, pair_p, combined_p = table.loc[column]
    if combined_p < min(p, BORDERLINE_P) and p * len(table) >= ALARM_P:
        return SuggestedPowers([int(power), int(power) + 1], pair_p)
    return SuggestedPowers([int(power)], p)


def describe_linearity(run: Run) -> DiagnosticVerdict:
    table = get_linearity(run)
    if table.empty:
        return DiagnosticVerdict("unavailable", "No number in the model has enough different values to show a curve.")
    curved = list_curved_columns(run)
    column = curved[0] if curved else table["column"][0]
    name, suggestion = quote_text(column), suggest_powers(run, column)
    addition, p, degree = suggestion.name, suggestion.p, suggestion.powers[-1]
    if curved:
        shape = "bend" if suggestion.powers[0] == 2 else "bend more than the model allows"
        sentence = f"The log odds {shape} along {name}: adding {addition} improves the fit ({format_p_value(p)})."
        if 2 < degree <= SETTINGS["degree"].high:
            sentence += f" To try that, set Degree to {degree}."
        if others := curved[1:]:
            sentence += f" The log odds also bend along {format_list(others, 3)}."
        return DiagnosticVerdict("warning", sentence)
    if _list_significant_columns(table):
        return DiagnosticVerdict("ok", f"The bend along {name} rests on one outlier: see Influence.")
    if p < BORDERLINE_P:
        context = f", which chance can give among {len(table)} numbers" if len(table) > 1 else ""
        sentence = f"There is only weak evidence of a missing curve, along {name}"
        return DiagnosticVerdict("ok", f"{sentence}: adding {addition} gives {format_p_value(p)}{context}.")
    if len(table) == 1:
        return DiagnosticVerdict(
            "ok", f"No sign of a missing curve: {name} does not need {addition} ({format_p_value(p)})."
        )
    need = "its square" if (table["power"] == 2).all() else "a higher power"
    subject = "neither number" if len(table) == 2 else f"none of the {len(table)} numbers"
    return DiagnosticVerdict("ok", f"No sign of a missing curve: {subject} needs {need}.")


def format_observation_names(fit: FittedRows, indices: np.ndarray) -> list[str]:
    """Return a name for each observation, such as "row 12" or "rows 3 and 4", counting the table's rows from 1."""
    is_selected = np.isin(fit.groups, indices)
    rows_by_group = fit.X.index[is_selected].to_series().groupby(fit.groups[is_selected]).unique()
    return [
        f"painted point {-rows[0]}" if rows[0] < 0 else format_row_numbers(rows + 1) for rows in rows_by_group[indices]
    ]


def find_outliers(run: Run) -> np.ndarray:
    """Return the observations that fail the outlier test, by decreasing Cook's distance."""
    if (check := get_influence(run)) is None:
        return np.zeros(0, int)
    is_outlier = check.table["outlier_p"] < (ALARM_P if get_fitted_rows(run).is_grouped else MAX_UNGROUPED_OUTLIER_P)
    return check.table["cooks_distance"][is_outlier].sort_values(ascending=False).index.to_numpy()


def describe_influence(run: Run) -> DiagnosticVerdict:
    fit, check, outliers = get_fitted_rows(run), get_influence(run), find_outliers(run)
    if check is None:
        return SATURATED_VERDICT
    index = outliers[0] if len(outliers) else check.most_influential
    (name,), distance = format_observation_names(fit, np.array([index])), check.table["cooks_distance"][index]
    measure = f"Cook's distance {format_number(distance, 2)}"
    if len(outliers):
        subject = f"The strongest of {len(outliers):,} outliers" if len(outliers) > 1 else "One outlier"
        sentence = f"{subject}, {name} ({measure}), is further from its prediction than chance explains"
        return DiagnosticVerdict("warning", f"{sentence}: look for a mistake in the data, or a missing term.")
    if distance > LARGE_COOKS_DISTANCE:
        if not fit.is_grouped:
            return DiagnosticVerdict("warning", f"The fit leans heavily on {name} ({measure}): check its values.")
        sentence = f"No group is an outlier, though the fit leans on {name} ({measure})"
        return DiagnosticVerdict("ok", f"{sentence}, as is usual when a group holds many of the cases.")
    unit = "group" if fit.is_grouped else "row"
    return DiagnosticVerdict("ok", f"No {unit} decides the fit alone: the largest pull is that of {name} ({measure}).")


def describe_collinearity(run: Run) -> DiagnosticVerdict:
    verdict = _describe_inflation(get_collinearity(run).sort_values("inflation", ascending=False))
    note = next((note for note in run.fit_result.model.notes_ if note.startswith(COLLINEAR_NOTE_PREFIX)), None)
    if note is None:
        return verdict
    sentence = f"The fit left out what earlier columns repeat exactly: {note.partition(': ')[2]}"
    return DiagnosticVerdict("warning", f"{sentence} {verdict.sentence}" if verdict.status == "warning" else sentence)


def _describe_inflation(table: pd.DataFrame) -> DiagnosticVerdict:
    if len(table) < 2:
        return DiagnosticVerdict("unavailable", "The model has no two columns that could repeat each other.")
    inflated = table[table["inflation"] > MAX_INFLATION]
    overlapping = inflated[inflated["design_inflation"] > MIN_DESIGN_INFLATION]
    if not overlapping.empty:
        name, factor = quote_text(overlapping["term"].iloc[0]), np.sqrt(overlapping["inflation"].iloc[0])
        subject = format_list(overlapping["term"].tolist(), 3)
        verb = "is" if len(overlapping) == 1 else "are each"
        sentence = f"{subject} {verb} largely explained by other columns, which makes the standard error of {name}"
        return DiagnosticVerdict(
            "warning", f"{sentence} {format_number(factor, 2)} times as large: try switching one column off."
        )
    largest = f"{table['inflation'].iloc[0]:,.2f}, for {quote_text(table['term'].iloc[0])}"
    if not inflated.empty:
        sentence = f"The columns do not repeat each other: the high inflation ({largest})"
        return DiagnosticVerdict("ok", f"{sentence} comes from the few rows in which the classes overlap.")
    return DiagnosticVerdict("ok", f"No column repeats the others: the largest variance inflation is {largest}.")


CHECKS = {
    "Calibration": describe_calibration,
    "Linearity": describe_linearity,
    "Influence": describe_influence,
    "Collinearity": describe_collinearity,
}
