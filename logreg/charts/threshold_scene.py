"""The Threshold page's scene, whose panes all follow the decision threshold."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from logreg.analysis.effects import describe_class
from logreg.charts import theme
from logreg.charts.readout import build_threshold_control
from logreg.charts.scene import Pane, Scene, Series, SeriesValue, TextBlock, Trajectory, compute_run_id
from logreg.config.setting import Stage
from logreg.experiment import Run
from logreg.experiment.history_results import get_thresholds
from logreg.experiment.threshold_results import (
    PROBABILITY_BIN_EDGES,
    ThresholdResults,
    get_evaluation_split,
    get_positive_class,
    get_threshold_results,
    suggest_threshold,
)
from logreg.formatting import format_number, truncate_text

RATES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "specificity": "Specificity", "f1": "F1"}
READOUT_LABELS = {"Recall": "Recall (sensitivity)"}
UNIT_AXIS = {"range": [-0.03, 1.03], "fixedrange": True}
CORRECT_COLOUR, ERROR_COLOUR = "rgba(18,163,148,0.14)", "rgba(213,94,0,0.14)"

# Pane layouts.
PROJECTOR_GRID = ("histogram histogram histogram matrix matrix",)
MAIN_GRID = ("histogram histogram matrix matrix", "histogram histogram accuracy roc")
FULL_GRID = (*MAIN_GRID, "sigmoid sigmoid precision calibration")


def build_threshold_scene(run: Run, positive: str) -> Scene:
    results_by_split = get_threshold_results(run, positive)
    split = get_evaluation_split(run)
    results, colour = results_by_split[split], theme.SPLIT_COLOURS[split]
    negative = run.dataset.classes[0] if run.dataset.is_binary else "the rest"
    series = {name: Series(results.by_threshold[name].to_numpy()[None]) for name in ("tp", "fp", "fn", "tn")}
    series |= {
        label: Series(results.by_threshold[name].to_numpy()[None], is_percent=True) for name, label in RATES.items()
    }
    panes = {
        "histogram": _build_histogram_pane(run, results, negative, positive),
        "accuracy": _build_accuracy_pane(results_by_split),
        "matrix": _build_confusion_pane(split, negative, positive),
        "sigmoid": _build_sigmoid_pane(get_thresholds(run)),
        "roc": _build_roc_pane(results, colour),
        "precision": _build_precision_recall_pane(results, colour),
        "calibration": _build_calibration_pane(results, colour),
    }
    return Scene(
        panes,
        grid=("histogram histogram accuracy matrix", "sigmoid roc precision calibration"),
        columns="1fr 1fr 1fr 1.2fr",
        run_id=compute_run_id(run.experiment.truncate_to_stage(Stage.TRAINING), run.experiment.fit, positive, split),
        threshold=replace(build_threshold_control(run), is_inactive=False),
        trajectories=[Trajectory(series=series)],
        readout=[SeriesValue(label, READOUT_LABELS.get(label, label), colour) for label in RATES.values()],
        subject=f"{run.fit_result.description} of {run.experiment.title}, judged on the {split.lower()} rows",
    )


def describe_threshold_suggestion(run: Run, emphasis: str = "") -> str:
    """Describe the minimum-cost threshold, with `emphasis` (such as "**") around the threshold and its cost."""
    suggestion, threshold = suggest_threshold(run, get_positive_class(run)), run.experiment.threshold
    comparison = ""
    if suggestion.threshold != threshold:
        comparison = (
            ", the same as"
            if suggestion.cost == suggestion.current_cost
            else f", against {format_number(suggestion.current_cost, 6)}"
        )
        comparison += f" at {threshold:g}"
    return (
        f"The cheapest cut on the training rows is {emphasis}{suggestion.threshold:g}{emphasis}. "
        "There, the mistakes on the "
        f"{suggestion.split} rows cost {emphasis}{format_number(suggestion.cost, 6)}{emphasis}{comparison}."
    )


def build_confusion_figure(counts: pd.DataFrame) -> theme.Figure:
    ticks = theme.build_category_ticks(counts.index, 20)
    cells = {
        "type": "heatmap", "z": counts.to_numpy(), "texttemplate": "%{z:,}", "showscale": False, "xgap": 2, "ygap": 2,
        "colorscale": [[0, "#f0eefb"], [1, "#5b4bd0"]], "hoverinfo": "skip",
    }  # fmt: skip
    x = theme.build_axis("Predicted class", showgrid=False, **ticks)
    return theme.build_figure(
        [cells], x, theme.build_axis("Actual class", showgrid=False, autorange="reversed", **ticks)
    )


def _build_marker_pane(title: str, figure: theme.Figure, *markers: dict[str, Any], **options: Any) -> Pane:
    return Pane(title, figure, "marker", {"markers": markers, **options}, title=title)


def _build_marker(x: ArrayLike, y: ArrayLike, colour: str, **options: Any) -> dict[str, Any]:
    """Return a marker for the player, with a position (`x`, `y`) for each threshold."""
    return {"x": np.asarray(x, float), "y": np.asarray(y, float), "colour": colour, **options}


def _build_histogram_pane(run: Run, results: ThresholdResults, negative: str, positive: str) -> Pane:
    """Plot positives upwards and negatives downwards, so that the threshold divides them into the four outcomes."""
    colours = (
        theme.get_class_colour(0) if run.dataset.is_binary else theme.GREY,
        theme.get_class_colour(run.dataset.classes.index(positive)),
    )
    bars, ticks = [], {0.0: "0"}
    for name, counts, sign, colour in zip(
        (negative, positive), (results.negatives, results.positives), (-1, 1), colours, strict=True
    ):
        proportions = counts / (counts.sum() or 1)
        max_proportion = proportions.max() or 1  # scaled per class, so that neither flattens the other
        step = float(f"{max_proportion:.1g}")
        ticks[sign * step / max_proportion] = f"{step:.0%}"
        bars.append({
            "type": "bar", "x": (PROBABILITY_BIN_EDGES[1:] + PROBABILITY_BIN_EDGES[:-1]) / 2,
            "y": sign * proportions / max_proportion,
            "name": theme.escape_text(name), "marker": {"color": colour}, "customdata": counts,
            "hovertemplate": "%{customdata:,} rows<extra></extra>",
        })  # fmt: skip
    outcomes = [("Misses", "Caught"), ("Rightly cleared", "False alarms")]
    y = theme.build_axis("Share of the class", range=[-1.5, 1.5], tickvals=list(ticks), ticktext=list(ticks.values()))
    x = theme.build_axis(f"Probability of {describe_class(positive, run.dataset.target)}", range=[0, 1])
    figure = theme.build_figure(bars, x, y, barmode="overlay", bargap=0.08)
    return _build_marker_pane(
        "Drag the line: rows to its right are called positive", figure, draggable=True, outcomes=outcomes
    )


def _build_accuracy_pane(results_by_split: Mapping[str, ThresholdResults]) -> Pane:
    markers, low, high = [], 1.0, 0.0
    for split, results in results_by_split.items():
        x, y = results.by_threshold["threshold"].to_numpy(), results.by_threshold["accuracy"].to_numpy()
        markers.append(
            _build_marker(
                x, y, **theme.get_split_style(split), curve=np.array([x, y, x]), names=["", f"{split} accuracy"]
            )
        )
        low, high = min(low, y.min()), max(high, y.max())
    y_axis = theme.build_axis("Accuracy", tickformat=".0%", range=theme.round_range_to_tenths(low, high))
    figure = theme.build_figure(
        theme.build_split_legend(results_by_split), theme.build_axis("Threshold", range=[0, 1]), y_axis, showlegend=True
    )
    return _build_marker_pane("Accuracy against threshold", figure, *markers)


def _build_confusion_pane(split: str, negative: str, positive: str) -> Pane:
    negative, positive = truncate_text(negative, 24), truncate_text(positive, 24)
    rows: list[list[str | SeriesValue]] = [
        [
            f"Is\N{NO-BREAK SPACE}{positive}",
            SeriesValue("fn", "misses (false negatives)", ERROR_COLOUR),
            SeriesValue("tp", "caught (true positives)", CORRECT_COLOUR),
        ],
        [
            f"Is\N{NO-BREAK SPACE}{negative}",
            SeriesValue("tn", "rightly cleared (true negatives)", CORRECT_COLOUR),
            SeriesValue("fp", "false alarms (false positives)", ERROR_COLOUR),
        ],
    ]
    block = TextBlock(
        f"Confusion matrix of the {split.lower()} rows", ["", f"Called {negative}", f"Called {positive}"], rows
    )
    return Pane("The confusion matrix", blocks=[block])


def _build_sigmoid_pane(thresholds: np.ndarray) -> Pane:
    scores = np.linspace(-6, 6, 61)
    curve = theme.build_line(scores, expit(scores), "", theme.GREY, hoverinfo="skip")
    figure = theme.build_figure(
        [curve], theme.build_axis("Score (log odds)"), theme.build_axis("Probability", **UNIT_AXIS)
    )
    return _build_marker_pane(
        "The cut on the S-curve", figure, _build_marker(logit(thresholds), thresholds, theme.GREY), guides=True
    )


def _build_roc_pane(results: ThresholdResults, colour: str) -> Pane:
    title, names = f"ROC curve{_format_area('area', results.ranking.auc)}", ["false_alarm_rate", "recall"]
    return _build_rate_curve_pane(title, names, results.ranking.roc, results.by_threshold, colour, [_build_diagonal()])


def _build_precision_recall_pane(results: ThresholdResults, colour: str) -> Pane:
    title = f"Precision and recall{_format_area('average', results.ranking.average_precision)}"
    names = ["recall", "precision"]
    return _build_rate_curve_pane(title, names, results.ranking.precision_recall, results.by_threshold, colour, [])


def _build_rate_curve_pane(
    title: str,
    rates: list[str],
    curve: pd.DataFrame,
    by_threshold: pd.DataFrame,
    colour: str,
    traces: list[theme.Trace],
) -> Pane:
    """Plot one rate against another. The curve is drawn on the canvas, so a new run leaves the figure unchanged."""
    names = [name.replace("_", " ").capitalize() for name in rates]
    figure = theme.build_figure(
        traces, theme.build_axis(names[0], **UNIT_AXIS), theme.build_axis(names[1], **UNIT_AXIS), showlegend=False
    )
    vertices = curve[[*rates, "threshold"]].to_numpy().T
    return _build_marker_pane(
        title,
        figure,
        _build_marker(by_threshold[rates[0]], by_threshold[rates[1]], colour, curve=vertices, names=names),
    )


def _build_calibration_pane(results: ThresholdResults, colour: str) -> Pane:
    bins = results.calibration
    marker = {"color": colour, "size": 5 + 11 * np.sqrt(bins["rows"] / bins["rows"].max())}
    hover = {"customdata": bins["rows"], "hovertemplate": "%{y:.0%} of %{customdata:,} rows<extra></extra>"}
    dots = theme.build_marker_trace(bins["predicted"], bins["observed"], "", marker, **hover)
    x, y = theme.build_axis("Predicted probability", **UNIT_AXIS), theme.build_axis("Share positive", **UNIT_AXIS)
    title = "Calibration (ideal: the diagonal)"
    return Pane(title, theme.build_figure([_build_diagonal(), dots], x, y, showlegend=False), title=title)


def _build_diagonal() -> theme.Trace:
    return theme.build_line([0, 1], [0, 1], "", theme.GREY, "dot", 1, hoverinfo="skip")


def _format_area(name: str, value: float) -> str:
    return "" if np.isnan(value) else f": {name} {value:.3f}"
