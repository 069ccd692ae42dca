"""Formats coefficients, fit statistics and term tests in the layout of R's summaries."""

import math
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pandas as pd

from logreg.analysis.likelihood import compute_glm_statistics
from logreg.estimator import LogisticRegression
from logreg.formatting import count_ratio_digits, format_count, format_number, format_p_value, truncate_text

SIGNIFICANCE_STARS = {0.001: "***", 0.01: "**", 0.05: "*", 0.1: "."}
ESTIMATES = ("Estimate", "Exact optimum", "Lower", "Upper", "Std. Error")
TESTS = ("z value", "Pr(>|z|)", "")
RATIOS = ("Odds ratio", "2.5 %", "97.5 %", "Pr(>Chi)")


def summarize_coefficients(model: LogisticRegression, profiles: pd.DataFrame | None) -> pd.DataFrame:
    """Return `summary()`. `profiles`, from `compute_profile_contrasts`, replace its intervals.

    They also add the test `lr_p`, and the ends `coef_low` and `coef_high` in log odds.
    """
    if profiles is None:
        return model.summary()
    with np.errstate(over="ignore"):
        low, high = np.exp(profiles["low"]), np.exp(profiles["high"])
    return model.summary().assign(
        ci_low=low, ci_high=high, lr_p=profiles["p"], coef_low=profiles["low"], coef_high=profiles["high"]
    )


def build_coefficient_table(
    model: LogisticRegression,
    exact: LogisticRegression | None = None,
    profiles: pd.DataFrame | None = None,
    marginal_effects: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Return `summary()` with odds ratios only for terms outside products. Each other argument adds columns.

    Args:
        model: The fitted model.
        exact: Another fit of the same terms, whose coefficients become `exact`.
        profiles: As for `summarize_coefficients`.
        marginal_effects: The result of `compute_marginal_effects`, for `marginal_effect` and `marginal_effect_se`.
    """
    table, terms = summarize_coefficients(model, profiles), model.encoder_.terms
    if marginal_effects is not None:
        slopes = table[1:]
        effects = _index_by_term(marginal_effects).reindex(_index_by_term(slopes).index).set_axis(slopes.index)
        effects = effects[slopes["odds_ratio"].notna()]  # an unbounded weight has none
        table = table.assign(marginal_effect=effects["effect"], marginal_effect_se=effects["se"])
    product_columns = {name for term in terms if len(term.columns) > 1 for name in term.columns}
    main_effects = [term.name for term in terms if term.columns[0] not in product_columns]
    table.loc[~table["term"].isin(main_effects), ["odds_ratio", "ci_low", "ci_high"]] = math.nan
    if exact is not None:
        table["exact"] = _index_by_term(exact.summary())["coef"].reindex(_index_by_term(table).index).to_numpy()
    return table


def format_coefficient_cells(table: pd.DataFrame, digits: int) -> list[tuple[str, pd.DataFrame]]:
    """Format a `build_coefficient_table` as (title, cells), with one pair per non-baseline class if multiclass."""
    if "class" not in table:
        return [("", _format_class_cells(table, digits))]
    return [
        (_format_name(name), _format_class_cells(block, digits)) for name, block in table.groupby("class", sort=False)
    ]


def format_coefficients(table: pd.DataFrame, digits: int, narrow: bool = False) -> str:
    """Format a `build_coefficient_table` as text. If `narrow`, its column groups are stacked, as R wraps them."""
    format_table = _format_stacked_groups if narrow else format_aligned_table
    blocks = format_coefficient_cells(table, digits)
    return "\n\n".join(f"{title}:\n{format_table(cells)}" if title else format_table(cells) for title, cells in blocks)


def split_column_groups(cells: pd.DataFrame, groups: Iterable[Iterable[str]]) -> list[pd.DataFrame]:
    """Return a table for each group of headings, without its blank rows."""
    tables = (cells.filter(headings) for headings in groups)
    return [table[(table != "").any(axis=1)] for table in tables if not table.empty]


def _format_stacked_groups(cells: pd.DataFrame) -> str:
    return "\n\n".join(map(format_aligned_table, split_column_groups(cells, [ESTIMATES, TESTS, RATIOS])))


def _format_class_cells(table: pd.DataFrame, digits: int) -> pd.DataFrame:
    columns = {"Estimate": _format_column(table["coef"], lambda coef: f"{coef:z.{digits}g}")}
    if "exact" in table:
        columns["Exact optimum"] = _format_column(table["exact"], lambda coef: f"{coef:z.{digits}g}")
    if "coef_low" in table:
        columns["Lower"] = _format_column(table["coef_low"], "{:z.4g}".format)
        columns["Upper"] = _format_column(table["coef_high"], "{:z.4g}".format)
    columns |= {
        "Std. Error": _format_column(table["se"], "{:.4g}".format),
        "z value": _format_column(table["z"], "{:z.3f}".format),
        "Pr(>|z|)": _format_column(table["p"], _format_p_cell),
        "": _format_stars(table["p"]),
        "Odds ratio": _format_column(table["odds_ratio"], _format_ratio),
        "2.5 %": _format_column(table["ci_low"], _format_ratio),
        "97.5 %": _format_column(table["ci_high"], _format_ratio),
    }
    if "lr_p" in table:
        columns["Pr(>Chi)"] = _format_column(table["lr_p"], _format_p_cell)
    return _build_cell_table(table["term"], columns)


def has_standard_errors(model: LogisticRegression) -> bool:
    return bool(model.summary()["se"].notna().any())


def has_information_criteria(model: LogisticRegression) -> bool:
    """Return whether AIC and BIC apply. They count free weights at the optimum, and an L2 penalty leaves none."""
    is_converged = model.converged_ or has_standard_errors(model)  # the latter holds if only a rare level separates
    return is_converged and not (model.settings_.l2 or model.settings_.class_weight)


def format_statistics(model: LogisticRegression, y: pd.Series | None = None) -> str:
    """Format the deviances and fit statistics, or return "" under separation. The labels `y` identify groups."""
    statistics = compute_glm_statistics(model, y)
    fit, format_value = statistics.fit, partial(format_number, digits=6)
    if math.isnan(fit.deviance):
        return ""
    null, residual = format_value(fit.null_deviance), format_value(fit.deviance)
    if model.family_ == "binary":  # for more classes, R prints no degrees of freedom
        null_df = statistics.observation_count - 1
        null += f" on {null_df:,} degrees of freedom"
        residual += f" on {null_df - fit.lr_df:,} degrees of freedom"
    criteria = (
        f"AIC: {format_value(fit.aic)}   BIC: {format_value(fit.bic)}   " if has_information_criteria(model) else ""
    )
    lines = [
        f"    Null deviance: {null}",
        f"Residual deviance: {residual}",
        f"{criteria}Log-likelihood: {format_value(fit.log_likelihood)}   McFadden's R²: {fit.mcfadden_r2:z.3f}",
    ]
    if not math.isnan(fit.lr_p):
        test = f"{format_value(fit.lr_statistic)} on {format_count(fit.lr_df, 'degree')} of freedom"
        lines.append(f"Likelihood-ratio test against no terms: {test}, {format_p_value(fit.lr_p)}")
    return "\n".join(lines)


def list_fit_statistics(model: LogisticRegression, y: pd.Series | None = None) -> dict[str, str]:
    """Return the main figures of `format_statistics` by name, or none under separation."""
    fit = compute_glm_statistics(model, y).fit
    if math.isnan(fit.deviance):
        return {}
    values = {"Log-likelihood": fit.log_likelihood, "Deviance": fit.deviance, "Null deviance": fit.null_deviance}
    if has_information_criteria(model):
        values |= {"AIC": fit.aic, "BIC": fit.bic}
    texts = {name: f"{value:z,.1f}" if abs(value) < 1e9 else f"{value:.3g}" for name, value in values.items()}
    return {name: text.replace("-", "−") for name, text in texts.items()} | {
        "McFadden's R²": format_number(fit.mcfadden_r2)
    }


def format_term_test_cells(tests: pd.DataFrame) -> pd.DataFrame:
    """Format the result of `term_tests` as R's drop1 prints it."""
    columns = {
        "Df": _format_column(tests["df"], "{:.0f}".format),
        "LRT": _format_column(tests["lr_statistic"], "{:.4f}".format),
        "Pr(>Chi)": _format_column(tests["p"], _format_p_cell),
        "": _format_stars(tests["p"]),
    }
    return _build_cell_table(tests["term"], columns)


def format_aligned_table(cells: pd.DataFrame) -> str:
    """Format `cells` as text, with the index left-aligned and the columns right-aligned."""
    width = max(map(len, cells.index), default=0)
    lines = [name.ljust(width) for name in ["", *cells.index]]
    for heading, column in cells.items():
        width = max(map(len, [heading, *column])) + (2 if heading else 1)
        lines = [line + cell.rjust(width) for line, cell in zip(lines, [heading, *column], strict=True)]
    return "\n".join(line.rstrip() for line in lines)


def _index_by_term(summary: pd.DataFrame) -> pd.DataFrame:
    """Index `summary` by class, term and occurrence number, since term names may repeat."""
    keys = [key for key in ("class", "term") if key in summary]
    return summary.set_index([*keys, summary.groupby(keys, sort=False).cumcount()])


def _format_column(values: pd.Series, format_value: Callable[[float], str]) -> list[str]:
    return ["" if math.isnan(value) else format_value(value) for value in values]


def _format_ratio(ratio: float) -> str:
    """Format an odds ratio with trailing zeros, so that one near 1 does not read as 1. Extremes are clipped."""
    if not 1e-6 <= ratio <= 1e6:
        return "> 1e6" if ratio > 1 else "< 1e-6"
    return f"{ratio:#.{count_ratio_digits(math.log(ratio), 5)}g}".removesuffix(".")


def _format_p_cell(p: float) -> str:
    return "< 2e-16" if p < 2e-16 else f"{p:.3g}"


def _format_stars(values: pd.Series) -> list[str]:
    return [next((stars.ljust(3) for level, stars in SIGNIFICANCE_STARS.items() if p < level), "") for p in values]


def _format_name(name: object) -> str:
    return truncate_text(" ".join(str(name).split()), 60)


def _build_cell_table(terms: Iterable[str], columns: dict[str, list[str]]) -> pd.DataFrame:
    return pd.DataFrame(
        {heading: cells for heading, cells in columns.items() if any(cells)}, [*map(_format_name, terms)]
    )
