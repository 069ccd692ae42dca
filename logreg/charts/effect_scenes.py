"""The picture of the Model page's table: a forest plot of odds ratios, or bars of standardised weights."""

import math
from typing import Any

import numpy as np
import pandas as pd

from logreg.charts import theme
from logreg.charts.scene import Pane, Scene
from logreg.formatting import format_number
from logreg.reporting.effect_table import HEADER_ROW_COUNT, EffectTable
from logreg.reporting.odds import is_significant

MAX_LOG_ODDS = math.log(1e6)  # larger odds ratios are clipped to the edge of the plot
COLOUR = theme.SPLIT_COLOURS["Training"]
# The ticks above 1, by the most decades that the axis spans on either side.
UPPER_TICKS: dict[float, list[float]] = {0.3: [1.5], 0.65: [2, 4], 1: [2, 5], 2: [10], 3: [10, 100], 4: [100], 7: [1e4]}
LABELLED_ROW_HEIGHT = 36  # in pixels, where the picture is not beside the table


def build_effects_scene(table: EffectTable, scale_rows: pd.DataFrame | None = None) -> Scene:
    """Build the picture whose rows line up with `format_effect_table(table)` when the two have the same height.

    The axis covers `scale_rows`, which default to those of `table`.
    """
    pane, row_count = build_effects_pane(table, scale_rows), len(table.rows)
    assert pane.figure
    layout = pane.figure["layout"]
    layout["margin"] = {"l": 12, "r": 12, "t": 0, "b": 0}
    layout["xaxis"]["automargin"] = False
    layout["yaxis"]["domain"] = [0, row_count / (row_count + HEADER_ROW_COUNT)]
    return Scene({"effects": pane}, height=round(LABELLED_ROW_HEIGHT * (row_count + HEADER_ROW_COUNT)))


def build_effects_pane(table: EffectTable, scale_rows: pd.DataFrame | None = None) -> Pane:
    rows = table.rows
    build_traces = _build_weight_bars if table.plots_weights else _build_forest
    traces, x = build_traces(rows, rows if scale_rows is None else scale_rows)
    y = {"tickvals": list(range(len(rows))), "range": [len(rows) - 0.5, -0.5], "fixedrange": True}
    y |= {"showticklabels": False, "showline": False}
    # The axis is on top, because the bottom of a tall plot is off screen.
    x |= {"side": "top", "fixedrange": True, "tickangle": 0, "title": x["title"] | {"standoff": 2}}
    alt = "Each term's standardised weight" if table.plots_weights else "Each odds ratio, with its 95% interval"
    return Pane(
        alt,
        theme.build_figure(traces, x, y, showlegend=False, margin={"l": 12, "b": 6}, annotations=_build_labels(rows)),
    )


def _build_labels(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """Return a label above each row's line. It is inside the plot, so that hiding it leaves no margin."""
    texts = [theme.escape_text(label, 52) for label in rows["label"]]
    style = {"xref": "paper", "x": 0, "xanchor": "left", "showarrow": False}
    return [
        style | {"y": index} | ({"text": f"<b>{text}</b>"} if kind == "heading" else {"text": text, "yshift": 12})
        for index, (text, kind) in enumerate(zip(texts, rows["kind"], strict=True))
        if kind != "constant"
    ]


def _build_forest(rows: pd.DataFrame, scale_rows: pd.DataFrame) -> tuple[list[theme.Trace], dict[str, Any]]:
    """Return the traces and the logarithmic x axis. A marker is hollow if its interval includes 1."""

    def clip_log_odds(rows: pd.DataFrame) -> np.ndarray:
        return rows[["log_odds", "low", "high"]].clip(-MAX_LOG_ODDS, MAX_LOG_ODDS).to_numpy()

    positions = np.flatnonzero(rows["log_odds"].notna())
    effects = rows.iloc[positions]
    ratio, low, high = np.exp(clip_log_odds(effects)).T
    is_filled = is_significant(effects) | effects["low"].isna()
    symbols = ["square" if filled else "square-open" for filled in is_filled]
    marker = {"color": COLOUR, "symbol": symbols, "size": 9, "line": {"width": 1.5, "color": COLOUR}}
    points = theme.build_marker_trace(ratio, positions, "", marker, hovertemplate="× %{x:.3g}<extra></extra>")
    if np.isfinite(low).any():
        points["error_x"] = {"array": high - ratio, "arrayminus": ratio - low, "color": COLOUR, "width": 0}

    decades = 1.08 * np.nanmax(np.abs(clip_log_odds(scale_rows)), initial=math.log(1.5)) / math.log(10)
    upper_ticks = _select_upper_ticks(decades)
    ticks = sorted([1, *upper_ticks, *(1 / tick for tick in upper_ticks)])
    labels = [
        format_number(tick, 2) if 1e-3 <= tick <= 1e3 else f"10<sup>{math.log10(tick):.0f}</sup>" for tick in ticks
    ]
    x = theme.build_axis("Odds ratio", type="log", range=[-decades, decades], tickvals=ticks, ticktext=labels)
    return [_build_reference_line(1, len(rows)), points], x


def _select_upper_ticks(decades: float) -> list[float]:
    """Return the ticks above 1 of an axis that spans `decades` on either side, few enough for a narrow plot."""
    return next(ticks for max_decades, ticks in UPPER_TICKS.items() if decades < max_decades)


def _build_weight_bars(rows: pd.DataFrame, scale_rows: pd.DataFrame) -> tuple[list[theme.Trace], dict[str, Any]]:
    positions = np.flatnonzero(rows["weight"].notna())
    bars = {"type": "bar", "orientation": "h", "x": rows["weight"].to_numpy()[positions], "y": positions, "width": 0.4}
    bars |= {"marker": {"color": COLOUR}, "hovertemplate": "%{x:.3g} per standard deviation<extra></extra>"}
    limit = 1.08 * float(np.nanmax(scale_rows["weight"].abs().to_numpy(), initial=0)) or 1
    x = theme.build_axis("Standardised weight", range=[-limit, limit], nticks=6)
    return [_build_reference_line(0, len(rows)), bars], x


def _build_reference_line(x: float, row_count: int) -> theme.Trace:
    return theme.build_line([x, x], [-0.5, row_count - 0.5], "No effect", theme.GREY, "dot", 1.5, hoverinfo="skip")
