"""The regression diagnostics of a `report_run`, as sections with a verdict and a scene."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
import pandas as pd
from scipy.stats import beta

from logreg.analysis.effects import describe_class
from logreg.charts import theme
from logreg.charts.influence_scene import build_influence_scene
from logreg.charts.scene import Pane, Scene
from logreg.experiment import Run
from logreg.experiment.diagnostic_results import get_calibration, get_collinearity, get_linearity, get_partial_residuals
from logreg.formatting import format_p_value, truncate_text
from logreg.reporting.diagnostic_verdicts import (
    MAX_INFLATION,
    DiagnosticVerdict,
    describe_calibration,
    describe_collinearity,
    describe_influence,
    describe_linearity,
    explain_missing_checks,
    suggest_powers,
)

COLOUR, ALERT_COLOUR = theme.SPLIT_COLOURS["Training"], theme.PIN_COLOURS[0]
BAND_COLOUR = "rgba(138,143,156,0.18)"
PANE_HEIGHT = 250
LINEARITY_PANES_PER_ROW = 3
MAX_LINEARITY_PANES = 6
MAX_BARS = 12


@dataclass(frozen=True)
class DiagnosticSection:
    title: str
    verdict: DiagnosticVerdict
    scene: Scene | None = None
    caption: str = ""  # how to read the scene


def build_diagnostic_sections(run: Run) -> list[DiagnosticSection]:
    """Return every section that the fit allows, or none for more than two classes."""
    if not run.dataset.is_binary:
        return []
    if missing := build_missing_section(run):
        return [build_calibration_section(run), missing]
    return [
        build_calibration_section(run),
        build_linearity_section(run, get_linearity(run)["column"].tolist()[:MAX_LINEARITY_PANES]),
        build_influence_section(run),
        build_collinearity_section(run),
    ]


def build_missing_section(run: Run) -> DiagnosticSection | None:
    """Return the section that replaces the last three, if the fit has no standard errors."""
    verdict = explain_missing_checks(run)
    return DiagnosticSection("Linearity, influence and collinearity", verdict) if verdict else None


def build_calibration_section(run: Run) -> DiagnosticSection:
    check, data = get_calibration(run), run.dataset
    title = f"Predicted probability of {describe_class(data.classes[1], data.target)}"
    panes = {
        "residuals": Pane(
            "Binned residuals", _build_residual_figure(check.residual_bins, title), title="Binned residuals"
        ),
        "calibration": Pane(
            "Calibration", _build_calibration_figure(check.calibration_bins, title), title="Calibration"
        ),
    }
    caption = (
        "Each point is a bin of rows with similar predictions. If the model is right, about 19 in 20 residuals lie in "
        "the band with no pattern, and as many of the bars cross the diagonal."
    )
    scene = Scene(panes, height=PANE_HEIGHT + 20, subject=run.fit_result.description)
    return DiagnosticSection("Calibration", describe_calibration(run), scene, caption)


def _build_residual_figure(bins: pd.DataFrame, title: str) -> theme.Figure:
    trials = bins["trials"].to_numpy()
    predicted, residuals = bins["expected_successes"].to_numpy() / trials, bins["residuals"].to_numpy() / trials
    margin = 2 * np.sqrt(bins["variances"].to_numpy()) / trials
    band = theme.build_line(np.r_[predicted, predicted[::-1]], np.r_[margin, -margin[::-1]], "", BAND_COLOUR, width=0)
    is_outside = np.abs(residuals) > margin
    marker = {
        "color": np.where(is_outside, ALERT_COLOUR, COLOUR),
        "symbol": np.where(is_outside, "diamond", "circle"),
        "size": 8,
    }
    hover = "%{customdata:,} cases<br>Predicted %{x:.1%}<br>Residual %{y:+.1%}<extra></extra>"
    traces = [
        band | {"fill": "toself", "fillcolor": BAND_COLOUR, "hoverinfo": "skip"},
        theme.build_reference_line((predicted[0], predicted[-1]), 0, "") | {"hoverinfo": "skip"},
        theme.build_marker_trace(predicted, residuals, "Bins", marker, customdata=trials, hovertemplate=hover),
    ]
    y = theme.build_axis("Observed − predicted", tickformat="~%")
    return theme.build_figure(traces, theme.build_axis(title, tickformat="~%"), y, showlegend=False)


def _build_calibration_figure(bins: pd.DataFrame, title: str) -> theme.Figure:
    """Plot each bin's observed share, with its Clopper–Pearson interval, against its mean prediction."""
    trials, successes, failures = (bins[name].to_numpy() for name in ("trials", "successes", "failures"))
    predicted, observed = bins["expected_successes"].to_numpy() / trials, successes / trials
    low = np.nan_to_num(beta.ppf(0.025, successes, failures + 1), nan=0)
    high = np.nan_to_num(beta.ppf(0.975, successes + 1, failures), nan=1)
    hover = "%{customdata:,} cases<br>Predicted %{x:.1%}<br>Observed %{y:.1%}<extra></extra>"
    span = [min(predicted[0], observed.min()), max(predicted[-1], observed.max())]
    traces = [
        theme.build_line(span, span, "", theme.GREY, "dot", 1.5, hoverinfo="skip"),
        _build_interval_trace(predicted, observed, observed - low, high - observed)
        | {"customdata": trials, "hovertemplate": hover},
    ]
    y = theme.build_axis("Observed share", tickformat="~%")
    return theme.build_figure(traces, theme.build_axis(title, tickformat="~%"), y, showlegend=False)


def _build_interval_trace(x: np.ndarray, y: np.ndarray, below: np.ndarray, above: np.ndarray) -> theme.Trace:
    error = {"array": above, "arrayminus": below, "color": COLOUR, "thickness": 1, "width": 0}
    return theme.build_marker_trace(x, y, "Bins", {"color": COLOUR, "size": 8}, error_y=error)


def build_linearity_section(run: Run, names: Sequence[str]) -> DiagnosticSection:
    """Build a pane for each of `names`, which are among the columns of `get_linearity`."""
    verdict, tests = describe_linearity(run), get_linearity(run)
    if not names:
        return DiagnosticSection("Linearity", verdict)
    panes = {}
    for index, name in enumerate(names):
        suggestion = suggest_powers(run, name)
        title = f"{truncate_text(name, 22)}: {format_p_value(suggestion.p)} for {suggestion.name}"
        panes[f"linearity{index}"] = Pane(f"Log odds against {name}", _build_linearity_figure(run, name), title=title)
    width = min(max(len(names), 2), LINEARITY_PANES_PER_ROW)
    grid = tuple(" ".join(row + (".",) * (width - len(row))) for row in batched(panes, width, strict=False))
    caption = (
        "The line is the model's log odds, averaged over the other columns. Each point shows where a bin of rows would "
        "put it, with a 95% bar. Points that bend away from the line call for a square."
    )
    if len(names) < len(tests):
        caption += f" All {len(tests):,} numbers were tested."
    scene = Scene(panes, grid, height=PANE_HEIGHT * len(grid), subject=run.fit_result.description)
    return DiagnosticSection("Linearity", verdict, scene, caption)


def _build_linearity_figure(run: Run, name: str) -> theme.Figure:
    residuals = get_partial_residuals(run, name)
    bins, margin = residuals.bins, 1.96 * residuals.bins["se"].to_numpy()
    hover = "%{customdata:,} cases near %{x:.4~g}<br>Log odds %{y:.2f}<extra></extra>"
    traces = [
        theme.build_line(residuals.grid, residuals.curve, "The model", theme.GREY, hoverinfo="skip"),
        _build_interval_trace(bins["position"].to_numpy(), bins["log_odds"].to_numpy(), margin, margin)
        | {"customdata": bins["trials"].to_numpy(), "hovertemplate": hover},
    ]
    x = theme.build_axis(truncate_text(name, 30))
    return theme.build_figure(traces, x, theme.build_axis("Log odds"), showlegend=False)


def build_influence_section(run: Run, selected_row: int | None = None) -> DiagnosticSection:
    scene = build_influence_scene(run, selected_row)
    caption = (
        "Leverage is how unusual a row's values are, and Cook's distance how far the coefficients move without it: "
        "over 1 is large. Changes are in standard errors (SE). Row 1 is the first row of data."
    )
    return DiagnosticSection("Influence", describe_influence(run), scene, caption if scene else "")


def build_collinearity_section(run: Run) -> DiagnosticSection:
    verdict, table = describe_collinearity(run), get_collinearity(run)
    if len(table) < 2:
        return DiagnosticSection("Collinearity", verdict)
    caption = (
        "How many times the other columns multiply the variance of each column's coefficient: its generalised variance "
        f"inflation factor, as GVIF^(1/df). 1 is no overlap, and over {MAX_INFLATION:g} is high."
    )
    if any(len(term.columns) > 1 for term in run.fit_result.model.encoder_.terms):
        caption += " Squares and products are left out, since they always overlap with their own columns."
    if len(table) > MAX_BARS:
        caption += f" These are the {MAX_BARS} highest of {len(table):,}."
    bars = table.nlargest(MAX_BARS, "inflation")
    pane = Pane("Each column's variance inflation", _build_collinearity_figure(bars))
    scene = Scene({"inflation": pane}, height=70 + 26 * len(bars), subject=run.fit_result.description)
    return DiagnosticSection("Collinearity", verdict, scene, caption)


def _build_collinearity_figure(table: pd.DataFrame) -> theme.Figure:
    inflation, y_range = table["inflation"].to_numpy(), [len(table) - 0.5, -0.5]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": inflation,
        "y": list(range(len(table))),
        "marker": {"color": np.where(inflation > MAX_INFLATION, ALERT_COLOUR, COLOUR)},
        "texttemplate": "%{x:,.2f}",
        "textposition": "outside",
        "cliponaxis": False,
        "customdata": table[["gvif", "df"]].to_numpy(float).tolist(),
        "hovertemplate": "GVIF %{customdata[0]:,.2f} on %{customdata[1]} df<extra></extra>",
    }
    limit = theme.build_line([MAX_INFLATION] * 2, y_range, "", theme.GREY, "dot", 1.5, hoverinfo="skip")
    x = theme.build_log_axis("Variance inflation", 0.9, 0.9 * max(inflation.max(), 2 * MAX_INFLATION) ** 1.25)
    y = theme.build_category_ticks(table["term"], 24) | {"range": y_range, "showgrid": False, "fixedrange": True}
    return theme.build_figure([bars, limit], x, y, showlegend=False)
