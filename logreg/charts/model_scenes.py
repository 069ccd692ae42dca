"""Charts for the Model page: each feature's probability curve, and one row's prediction."""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from logreg.analysis.average_predictions import (
    AveragePredictions,
    compute_average_predictions,
    select_representative_rows,
)
from logreg.analysis.effects import (
    RowPrediction,
    build_curve_grid,
    build_typical_row,
    compute_observed_proportions,
    describe_class,
    list_groups,
)
from logreg.analysis.regression.profile import Likelihood
from logreg.analysis.regression.profile_band import can_profile_band
from logreg.charts import theme
from logreg.charts.compare_scenes import RUN_COLOURS, RUN_DASHES
from logreg.charts.effect_scenes import build_effects_pane
from logreg.charts.sampling import build_legend, rank_features
from logreg.charts.scene import Pane, Scene, TextBlock
from logreg.config.setting import Stage
from logreg.estimator import LogisticRegression
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.formatting import format_label, format_probability
from logreg.progress import track_progress
from logreg.reporting.effect_table import get_effect_table
from logreg.reporting.equation import count_required_digits
from logreg.reporting.model_report import (
    INTERVAL_SETTINGS,
    get_coefficient_table,
    get_term_tests,
    has_term_tests,
    uses_profile_intervals,
)
from logreg.reporting.summary_tables import (
    ESTIMATES,
    RATIOS,
    TESTS,
    format_coefficient_cells,
    format_term_test_cells,
    split_column_groups,
)
from logreg.reporting.table_notes import describe_profile

MAX_STATIC_EFFECTS = 12
PROBABILITY_AXIS = {"range": [-0.06, 1.06], "tickvals": [0, 0.25, 0.5, 0.75, 1], "fixedrange": True}
RARE_CLASS_PROBABILITY = 0.2  # if all probabilities are below this, the axis is rescaled
MAX_OBSERVED_SERIES = 3  # the observed shares of more classes would hide the curves
MAX_CURVES = 6
MAX_GROUPS = len(RUN_COLOURS)
LINE_LEGENDS = {
    "average": "Lines: the model's average, were every row to have this value",
    "typical": "Lines: the model, with the other features held typical",
}
MARKER_LEGEND = ("Hollow: observed in real rows", "Dots: the model, for those same rows")


@dataclass(frozen=True, eq=False)
class CurveSeries:
    """One curve of a pane: a class's probability, in all the rows or in one group of them."""

    name: str
    class_index: int
    base_rows: pd.DataFrame  # the curve is their mean prediction
    row_mask: np.ndarray  # the rows of its observed proportions
    colour: str
    shape: str
    dash: str = "solid"


def build_model_scene(run: Run) -> Scene:
    """Build the selected tab as one scene, for use without Streamlit. Interactive tabs fall back to coefficients."""
    run, tab = run.report_run, run.experiment.model_tab
    if tab == "curves":
        return build_s_curves_scene(run, select_curve_features(run))
    table = get_effect_table(run)
    table = table.select_outcome(table.outcomes[-1]).select_strongest(MAX_STATIC_EFFECTS)
    if tab == "tests" and has_term_tests(run):
        blocks = [_build_table_block("Likelihood-ratio tests", format_term_test_cells(get_term_tests(run)))]
    else:
        digits, blocks = count_required_digits(run.fit_result.model, run.dataset.X_train), []
        for title, cells in format_coefficient_cells(get_coefficient_table(run), digits):  # two tables fit a phone
            estimates, *ratios = split_column_groups(cells, [ESTIMATES + TESTS, RATIOS])
            blocks += [
                _build_table_block(title or "Coefficients", estimates),
                *(_build_table_block("", table) for table in ratios),
            ]
    picture = build_effects_pane(replace(table, rows=table.rows[table.rows["kind"] != "constant"]))
    panes = {
        "table": Pane("The model's table", blocks=blocks),
        "forest": replace(picture, title=f"What changes the odds of {table.outcomes[0]}"),
    }
    return Scene(panes, note=f"{run.fit_result.description}.")


def _build_table_block(caption: str, cells: pd.DataFrame) -> TextBlock:
    return TextBlock(caption, ["", *cells.columns], [list(row) for row in cells.itertuples(name=None)])


def build_prediction_figure(model: LogisticRegression, row: RowPrediction, target: str) -> theme.Figure:
    """Plot a binary prediction as a point on the sigmoid, and a multiclass one as a bar per class."""
    classes, probabilities = model.order_, row.probabilities.to_numpy()
    if len(classes) > 2:
        class_indices = list(range(len(classes)))
        bars = {"type": "bar", "orientation": "h", "x": probabilities, "y": class_indices, "hoverinfo": "skip"}
        bars |= {
            "marker": {"color": [theme.get_class_colour(k) for k in class_indices]},
            "text": [*map(format_probability, probabilities)],
        }
        y = theme.build_category_ticks(classes, 24) | {"autorange": "reversed", "showgrid": False}
        x = theme.build_axis("Probability", range=[0, 1.25], tickformat=".0%", tickvals=PROBABILITY_AXIS["tickvals"])
        return theme.build_figure([bars | {"textposition": "outside"}], x, y)

    scores, score = np.linspace(-8, 8, 81), float(np.clip(row.scores["score"], -8, 8))
    marker = theme.get_class_marker(list(classes).index(row.predicted)) | {"size": 17}
    hover = format_probability(probabilities[1])
    traces = [
        theme.build_line(scores, expit(scores), "Sigmoid", theme.SPLIT_COLOURS["Training"], hoverinfo="skip"),
        theme.build_reference_line((-8, 8), model.threshold, f"Threshold {model.threshold:g}"),
        theme.build_marker_trace([score], probabilities[1:], "Your row", marker, hovertemplate=hover, cliponaxis=False),
    ]
    if row.interval:
        low, high = np.clip(logit(row.interval), -8, 8)
        interval_scores = np.linspace(low, high, 41)
        band = theme.build_line(
            interval_scores, expit(interval_scores), "95% interval", theme.SPLIT_COLOURS["Training"], width=12
        )
        traces.insert(0, band | {"opacity": 0.25, "hoverinfo": "skip"})
    x = theme.build_axis("Score (held within ±8)", range=[-8, 8])
    return theme.build_figure(
        traces, x, theme.build_axis(f"Probability of {describe_class(classes[1], target)}", **PROBABILITY_AXIS)
    )


def list_model_features(run: Run) -> list[str]:
    """Return the model's numeric columns by decreasing class separation, then its categorical columns."""
    encoder = run.fit_result.model.encoder_
    return [name for name in rank_features(run) if name in encoder.numeric_columns] + list(encoder.levels)


def select_curve_features(run: Run) -> list[str]:
    """Return the `MAX_CURVES` of `list_model_features` whose terms have the largest standardised weights."""
    names = list_model_features(run)
    if len(names) <= MAX_CURVES:
        return names
    term_strengths = get_effect_table(run).rows.groupby("label")["strength"].max().dropna()
    strengths = dict.fromkeys(names, 0.0)
    for term in run.fit_result.model.encoder_.terms:
        for name in term.columns:
            strengths[name] = max(strengths[name], term_strengths.get(term.name, 0.0))
    return sorted(names, key=lambda name: -strengths[name])[:MAX_CURVES]


def get_split_column(run: Run) -> str | None:
    """Return the `split_by` setting if it is one of `list_split_columns`."""
    split_by = run.experiment.split_by
    return split_by if split_by in list_split_columns(run) else None


def list_split_columns(run: Run) -> list[str]:
    """Return the model's columns with few enough values to plot a curve for each."""
    X = run.dataset.X_train
    typical_row = build_typical_row(run.fit_result.model, X)
    if not run.dataset.is_binary or typical_row.shape[1] < 2:
        return []
    return [name for name in typical_row if 1 < len(list_groups(X[name])) <= MAX_GROUPS]


def build_s_curves_scene(run: Run, names: list[str]) -> Scene:
    """Build a pane for each feature in `names`, with the other features as the setting `other_features` says."""
    return _build_s_curves_scene(run, tuple(names))


def has_profile_bands(run: Run) -> bool:
    return run.dataset.is_binary and uses_profile_intervals(run) and can_profile_band(run.fit_result.model)


@cached(Stage.TRAINING, include=(*INTERVAL_SETTINGS, "split_by", "other_features", "extend"), max_entries=2)
def _build_s_curves_scene(run: Run, names: tuple[str, ...]) -> Scene:
    data, split_by, panes = run.dataset, get_split_column(run), {}
    title = f"Probability of {describe_class(data.classes[1], data.target)}" if run.dataset.is_binary else "Probability"
    typical_row = build_typical_row(run.fit_result.model, data.X_train)
    # A curve varies one feature alone, but in real rows the others vary with it. So each observed proportion has the
    # mean prediction of its own rows beside it.
    shows_observed = len(data.classes) <= MAX_OBSERVED_SERIES
    has_fixed_features = len(typical_row.columns) > (2 if split_by and names != (split_by,) else 1)
    fitted = run.fit_result.model.probabilities(data.X_train) if shows_observed and has_fixed_features else None
    likelihood = None
    if has_profile_bands(run):
        likelihood = Likelihood(run.fit_result.model, *run.dataset.training_rows, None, "A profile band")
    list_series = cache(partial(_list_series, run))
    for index, name in enumerate(track_progress(names)):
        column = data.X_train[name]
        values = build_curve_grid(run.fit_result.model, column, run.experiment.extend)
        all_series = list_series(None if name == split_by else split_by)
        traces, base_rows = [], None
        for series_index, series in enumerate(all_series):
            x_offset = (
                0.5 * (series_index - (len(all_series) - 1) / 2) / len(all_series) if column.dtype == "category" else 0
            )
            if series.base_rows is not base_rows:  # classes share their rows
                base_rows = series.base_rows
                predictions = compute_average_predictions(run.fit_result.model, base_rows, name, values, likelihood)
            traces += _build_prediction_traces(run, series, predictions, name, values, x_offset)
            if shows_observed:
                traces.append(_build_observed_trace(run, series, name, x_offset))
            if fitted is not None:
                traces.append(_build_expected_trace(fitted[:, series.class_index], series, column, x_offset))
        if column.dtype == "category":
            ticks = theme.build_category_ticks(values, 14)
            x, shading = theme.build_axis(name, range=[-0.5, len(values) - 0.5], **ticks), {}
        else:
            x, shading = theme.build_axis(name), _build_extrapolation_layout(values, column)
        figure = theme.build_figure(traces, x, _build_probability_axis(title, traces), showlegend=False, **shading)
        panes[f"curve{index}"] = Pane(f"The probability as {name} changes", figure)

    column_count = len(names) if len(names) <= 3 else (len(names) + 1) // 2
    cells = [*panes, "."]
    grid = tuple(" ".join(cells[start : start + column_count]) for start in range(0, len(names), column_count))
    legend = [] if run.dataset.is_binary else build_legend(data.classes)
    if split_by and names != (split_by,):
        legend = [
            {"name": series.name, "colour": series.colour, "shape": series.shape} for series in list_series(split_by)
        ]
    if fitted is not None:
        labels = LINE_LEGENDS[run.experiment.other_features], *MARKER_LEGEND
        legend += [{"name": label} for label in labels]
    return Scene(
        panes, grid, height=380 if len(grid) == 1 else 460, legend=legend, note=f"{run.fit_result.description}."
    )


def describe_s_curves(run: Run) -> str:
    """Return the caption of `build_s_curves_scene`."""
    if run.experiment.other_features == "typical":
        caption = "One feature changes while any others stay at their mean or commonest level."
    else:
        caption = "One feature changes in every row, any others keep their values, and the predictions are averaged."
    if has_profile_bands(run):
        caption += f" Bands and bars are 95% intervals, from {describe_profile(run)}."
    elif run.fit_result.model.firth:
        caption += " There are no bands: this model is too large to profile at every value, and standard errors "
        caption += "mislead for Firth's fit. What if gives one row's interval."
    elif run.dataset.is_binary and has_term_tests(run):
        caption += " Bands and bars are approximate 95% intervals, from the standard errors."
    if len(run.dataset.classes) <= MAX_OBSERVED_SERIES:
        caption += " Hollow marks are the shares observed in the rows, and are larger for more rows."
    return caption


def _select_base_rows(run: Run, group: dict[str, Any]) -> pd.DataFrame:
    """Return the rows whose mean prediction is the S-curve of `group`, which maps at most one column to its value."""
    model, X = run.fit_result.model, run.dataset.X_train
    if run.experiment.other_features == "typical":
        return pd.DataFrame([dict(build_typical_row(model, X).iloc[0]) | group])
    for name, value in group.items():
        X = X[X[name] == value]
    return select_representative_rows(model, X)


def _list_series(run: Run, split_by: str | None) -> list[CurveSeries]:
    X, classes = run.dataset.X_train, run.dataset.classes
    if split_by is None:
        class_indices, all_rows = [1] if run.dataset.is_binary else range(len(classes)), np.ones(len(X), bool)
        base_rows = _select_base_rows(run, {})
        return [
            CurveSeries(classes[k], k, base_rows, all_rows, theme.get_class_colour(k), theme.get_class_shape(k))
            for k in class_indices
        ]
    groups = []
    for index, value in enumerate(list_groups(X[split_by])):
        rows, row_mask = _select_base_rows(run, {split_by: value}), (X[split_by] == value).to_numpy()
        style = RUN_COLOURS[index], theme.get_class_shape(index), RUN_DASHES[index]
        groups.append(CurveSeries(f"{split_by} = {format_label(value)}", 1, rows, row_mask, *style))
    return groups


def _build_prediction_traces(
    run: Run, series: CurveSeries, predictions: AveragePredictions, name: str, values: Any, x_offset: float
) -> list[theme.Trace]:
    """Return a line and confidence band for a numeric feature, or markers and error bars for a categorical one."""
    p, low, high = predictions.probabilities[:, series.class_index], predictions.low, predictions.high
    marker, hover = {"color": series.colour, "symbol": series.shape}, {"hovertemplate": "%{y:.1%}"}

    if name in run.fit_result.model.encoder_.levels:
        markers = theme.build_marker_trace(np.arange(len(p)) + x_offset, p, series.name, marker | {"size": 11}, **hover)
        if np.isfinite(low).any():
            markers["error_y"] = {"array": high - p, "arrayminus": p - low, "color": series.colour}
        return [markers]
    line = theme.build_line(values, p, series.name, series.colour, series.dash, 2.5, **hover)
    if not run.dataset.is_binary or series.dash != "solid":
        line |= {"mode": "lines+markers", "marker": marker | {"size": 7, "maxdisplayed": 4}}
    if not np.isfinite(low).all():
        return [line]
    band = theme.build_line(
        np.append(values, values[::-1]), np.append(low, high[::-1]), "95% band", series.colour, width=0
    )
    return [band | {"fill": "toself", "fillcolor": series.colour, "opacity": 0.15, "hoverinfo": "skip"}, line]


def _build_observed_trace(run: Run, series: CurveSeries, name: str, x_offset: float) -> theme.Trace:
    """Return the observed proportions as hollow markers, sized by row count."""
    X, y = run.dataset.training_rows
    table = compute_observed_proportions(
        X[name][series.row_mask], y.cat.codes.to_numpy()[series.row_mask] == series.class_index
    )
    x, proportion, row_counts = table.to_numpy().T
    size = 6 + 10 * np.sqrt(row_counts / row_counts.max())
    marker = {"color": series.colour, "symbol": f"{series.shape}-open", "size": size, "line": {"width": 1.5}}
    hover = {"customdata": row_counts, "hovertemplate": "Observed: %{y:.1%} of %{customdata:,} rows"}
    return theme.build_marker_trace(x + x_offset, proportion, series.name, marker, **hover)


def _build_expected_trace(
    probabilities: np.ndarray, series: CurveSeries, column: pd.Series, x_offset: float
) -> theme.Trace:
    """Return the mean predicted probability of the rows behind each observed proportion."""
    x, proportion, _ = (
        compute_observed_proportions(column[series.row_mask], probabilities[series.row_mask]).to_numpy().T
    )
    dots = theme.build_line(x + x_offset, proportion, series.name, series.colour, "dot", 1, marker={"size": 5})
    mode = "markers" if column.dtype == "category" else "lines+markers"
    return dots | {"mode": mode, "hovertemplate": "The model, for these rows: %{y:.1%}"}


def _build_probability_axis(title: str, traces: list[theme.Trace]) -> dict[str, Any]:
    """Return an axis from 0 to 1, or a shorter one if that would flatten a rare class."""
    max_probability = max(np.nanmax(trace["y"] + trace.get("error_y", {}).get("array", 0)) for trace in traces)
    if max_probability > RARE_CLASS_PROBABILITY:
        return theme.build_axis(title, **PROBABILITY_AXIS)
    return theme.build_axis(title, range=[-0.06 * max_probability, 1.15 * max_probability], fixedrange=True)


def _build_extrapolation_layout(values: np.ndarray, column: pd.Series) -> dict[str, Any]:
    """Return the layout that shades and labels the ranges of `values` outside the data."""
    ranges = [(start, end) for start, end in [(values[0], column.min()), (column.max(), values[-1])] if start < end]
    shade = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "fillcolor": theme.GREY, "opacity": 0.14}
    label = {"text": "No data", "yref": "paper", "y": 0.5, "showarrow": False, "font": {"color": theme.GREY}}
    return {
        "shapes": [shade | {"x0": start, "x1": end, "line": {"width": 0}} for start, end in ranges],
        "annotations": [label | {"x": (start + end) / 2} for start, end in ranges],
    }
