"""Shared chart styles and builders of Plotly JSON, as plain dicts. The player adds the page's text colour."""

import html
import math
from collections.abc import Iterable
from typing import Any

from logreg.formatting import truncate_text

type Figure = dict[str, Any]
type Trace = dict[str, Any]

# Okabe and Ito's colour-blind-safe palette. Shapes cycle at another rate, so that 56 classes all differ.
CLASS_COLOURS = ("#1f83c9", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a800", "#8c8c8c")
CLASS_SHAPES = ("circle", "triangle-up", "square", "diamond", "triangle-down", "pentagon", "hexagon")

SPLIT_COLOURS = {"Training": "#7566e0", "Validation": "#c9703a", "Test": "#12a394"}
SPLIT_DASHES = {"Training": "solid", "Validation": "dashdot", "Test": "dash"}
PIN_COLOURS = ("#d55e00", "#cc79a7", "#8f8200", "#3d9bd6", "#8d6e63")  # by pin index; distinct from SPLIT_COLOURS
PIN_DASHES = ("5px,2px", "12px,4px", "2px,2px", "9px,3px,2px,3px", "10px,3px,2px,3px,2px,3px")
PIN_MARKERS = ("triangle-up", "square", "diamond", "triangle-down", "pentagon")
GREY = "#8a8f9c"  # legible on light and dark
MAX_LEGEND_ENTRIES = 12


def escape_text(text: object, max_length: int = 40) -> str:
    """Truncate and escape user text for a title, legend, tick or hover, where Plotly parses tags and %{fields}."""
    return html.escape(truncate_text(str(text), max_length), quote=False).replace("%{", "&#37;{")


def get_class_colour(class_index: int) -> str:
    return CLASS_COLOURS[class_index % len(CLASS_COLOURS)]


def get_class_shape(class_index: int) -> str:
    return CLASS_SHAPES[class_index % len(CLASS_SHAPES)]


def get_class_marker(class_index: int) -> dict[str, Any]:
    return {"color": get_class_colour(class_index), "symbol": get_class_shape(class_index), "size": 8}


def build_axis(title: str, **properties: Any) -> dict[str, Any]:
    return {"title": {"text": escape_text(title, 60), "standoff": 8}, **properties}


def build_category_ticks(labels: Iterable[object], max_length: int = 40) -> dict[str, Any]:
    """Return the axis properties that put the escaped `labels` at 0, 1, 2, …"""
    texts = [escape_text(label, max_length) for label in labels]
    return {"tickvals": list(range(len(texts))), "ticktext": texts}


def build_log_axis(title: str, low: float, high: float) -> dict[str, Any]:
    """Return a logarithmic axis from `low` to `high`, with a few round ticks in one notation."""
    log_low, log_high = math.log10(low), math.log10(high)
    digits = (1, 2, 5) if log_high - log_low < 2.5 else (1,)
    stride = max(math.ceil((log_high - log_low) / 6), 1)
    powers = [power for power in range(math.floor(log_low), math.floor(log_high) + 1) if power % stride == 0]
    ticks = [tick for power in powers for digit in digits if low <= (tick := float(f"{digit}e{power}")) <= high]
    if low >= 1e-6 and high < 1e7:
        labels = [f"{tick:,.6f}".rstrip("0").rstrip(".") for tick in ticks]
    else:
        labels = [f"{tick:.0e}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-") for tick in ticks]
    return build_axis(title, type="log", range=[log_low, log_high], tickvals=ticks, ticktext=labels)


def round_range_to_tenths(low: float, high: float) -> list[float]:
    """Return a padded range for proportions, rounded outwards so that small changes do not move it."""
    return [math.floor(low * 10) / 10 - 0.03, math.ceil(high * 10) / 10 + 0.03]


def build_figure(traces: list[Trace], x: dict[str, Any], y: dict[str, Any], **layout: Any) -> Figure:
    return {"data": traces, "layout": {"xaxis": x, "yaxis": y, **layout}}


def build_line(
    x: Any, y: Any, name: str, colour: str, dash: str = "solid", width: float = 2, **properties: Any
) -> Trace:
    style = {"color": colour, "dash": dash, "width": width}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": escape_text(name), "line": style, **properties}


def build_split_line(x: Any, y: Any, split: str, **properties: Any) -> Trace:
    """Build a line in the style of the "Training", "Validation" or "Test" split."""
    return build_line(x, y, split, SPLIT_COLOURS[split], SPLIT_DASHES[split], **properties)


def get_split_style(split: str) -> dict[str, Any]:
    """Return the style of `split` for a line that the player draws."""
    return {"colour": SPLIT_COLOURS[split], "dash": SPLIT_DASHES[split]}


def build_split_legend(splits: Iterable[str]) -> list[Trace]:
    """Return empty traces that add a legend entry for each of `splits`."""
    return [build_split_line([None], [None], split) for split in splits]


def build_marker_trace(x: Any, y: Any, name: str, marker: dict[str, Any], **properties: Any) -> Trace:
    trace = {"type": "scatter", "mode": "markers", "x": x, "y": y}
    return trace | {"name": escape_text(name), "marker": marker, **properties}


def build_reference_line(span: tuple[float, float], height: float, name: str, dash: str = "dot") -> Trace:
    """Build a grey horizontal line at `height` across `span`."""
    return build_line(list(span), [height, height], name, GREY, dash, 1.5, hoverinfo="name+y")
