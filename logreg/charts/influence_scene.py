"""The influence plot, beside the coefficients without one observation."""

import numpy as np
import pandas as pd
from scipy.special import expit

from logreg.analysis.effects import describe_class
from logreg.analysis.regression.inputs import FittedRows
from logreg.charts import theme
from logreg.charts.scene import Pane, Scene, SeriesValue, TextBlock
from logreg.experiment import Run
from logreg.experiment.diagnostic_results import get_deletion, get_fitted_rows, get_influence
from logreg.formatting import format_list, format_number, format_probability, truncate_text
from logreg.reporting.diagnostic_verdicts import LARGE_COOKS_DISTANCE, format_observation_names

MAX_POINTS = 1000  # beyond it: the largest Cook's distances and leverages, and a sample of the rest
MAX_HOVER_COLUMNS = 8
MAX_TABLE_ROWS = 8
HEIGHT = 310


def build_influence_scene(run: Run, selected_row: int | None = None) -> Scene | None:
    """Plot Cook's distance against leverage. `selected_row` is an index of the table; by default, the most influential.

    A click on a point sends a "select" event with its `selected_row`.
    """
    fit, check = get_fitted_rows(run), get_influence(run)
    if check is None:
        return None
    table = check.table.dropna(subset="cooks_distance")
    selected, notes = find_observation(run, selected_row), []
    indices = _select_points(table, selected)
    if len(indices) < len(table):
        notes.append(f"The most extreme rows and a sample of the rest are drawn: {len(indices):,} of {len(table):,}.")
    if len(exact := check.table.index.difference(table.index).to_numpy()):
        names = format_list(format_observation_names(fit, exact), 3, quote=False)
        notes.append(f"Not drawn, since each alone decides a coefficient (leverage 1): {names}.")
    panes = {
        "influence": Pane("Cook's distance against leverage", _build_figure(run, table.loc[indices], selected)),
        "without": Pane("The coefficients without the selected row", blocks=_build_deletion_blocks(run, selected)),
    }
    return Scene(panes, height=HEIGHT, note=" ".join(notes), subject=run.fit_result.description)


def find_observation(run: Run, row: int | None) -> int:
    """Return the observation that holds the table's row `row`, or the most influential if no plotted one does."""
    fit, check = get_fitted_rows(run), get_influence(run)
    assert check is not None
    matches = check.table["cooks_distance"].iloc[fit.groups[fit.X.index == row]].dropna()
    return check.most_influential if matches.empty else int(matches.index[0])


def _select_points(table: pd.DataFrame, selected: int) -> np.ndarray:
    if len(table) <= MAX_POINTS:
        return table.index.to_numpy()
    extremes = [table[name].nlargest(MAX_POINTS // 4).index for name in ("cooks_distance", "leverage")]
    sample = np.random.default_rng(0).choice(table.index, MAX_POINTS // 2, replace=False)
    return np.unique(np.concatenate([*extremes, sample, [selected]]))


def _build_figure(run: Run, table: pd.DataFrame, selected: int) -> theme.Figure:
    fit, data, indices = get_fitted_rows(run), run.dataset, table.index.to_numpy()
    leverage, distance = table["leverage"].to_numpy(), table["cooks_distance"].to_numpy()
    texts, rows = np.array(_build_hover_texts(run, fit, indices)), fit.features.index.to_numpy()[indices]
    if fit.is_grouped:
        series = [("A group", {"color": theme.SPLIT_COLOURS["Training"], "size": 9}, np.ones(len(indices), bool))]
    else:
        labels = fit.observations.successes[indices]
        series = [
            (describe_class(name, data.target), theme.get_class_marker(k) | {"opacity": 0.75}, labels == k)
            for k, name in enumerate(data.classes)
        ]
    traces = [
        theme.build_marker_trace(leverage[mask], distance[mask], name, marker)
        | {"text": texts[mask], "hoverinfo": "text", "customdata": rows[mask].tolist(), "meta": {"selectable": True}}
        for name, marker, mask in series
    ]
    ring = {"symbol": "circle-open", "size": 19, "color": theme.PIN_COLOURS[0], "line": {"width": 2}}
    is_selected, x_max, y_max = indices == selected, 1.08 * leverage.max(), 1.12 * max(distance.max(), 1e-9)
    traces.append(
        theme.build_marker_trace(leverage[is_selected], distance[is_selected], "Selected", ring, hoverinfo="skip")
    )
    if y_max > LARGE_COOKS_DISTANCE:
        traces.append(theme.build_reference_line((0, x_max), LARGE_COOKS_DISTANCE, "Large") | {"hoverinfo": "skip"})
    x = theme.build_axis("Leverage", range=[-0.02 * x_max, x_max], exponentformat="e")
    y = theme.build_axis("Cook's distance", range=[-0.04 * y_max, y_max], exponentformat="e")
    return theme.build_figure(traces, x, y, hoverlabel={"align": "left"})


def _build_hover_texts(run: Run, fit: FittedRows, indices: np.ndarray) -> list[str]:
    features = fit.features.iloc[indices, :MAX_HOVER_COLUMNS]
    names = [theme.escape_text(name, 24) for name in features]
    return [
        "<br>".join(
            [
                f"<b>{name.capitalize()}</b>",
                theme.escape_text(_describe_outcome(run, fit, index), 90),
                *(f"{column} = {_format_value(value)}" for column, value in zip(names, values, strict=True)),
            ]
        )
        for index, name, values in zip(
            indices, format_observation_names(fit, indices), features.to_numpy(object), strict=True
        )
    ]


def _format_value(value: str | float) -> str:
    return theme.escape_text(value, 24) if isinstance(value, str) else format_number(value, 6)


def _describe_outcome(run: Run, fit: FittedRows, index: int) -> str:
    """Return what was observed, and the model's probability of it."""
    observations, data = fit.observations, run.dataset
    successes, log_odds = int(observations.successes[index]), observations.log_odds[index]
    if fit.is_grouped:
        outcome = f"{successes:,} of {observations.trials[index]:,.0f} {_format_class(data.classes[1], data.target)}"
        return f"{outcome}, predicted {format_probability(expit(log_odds))}"
    probability = format_probability(expit(log_odds if successes else -log_odds))
    return f"{_format_class(data.classes[successes], data.target)}, given a chance of {probability}"


def _format_class(label: str, target: str) -> str:
    return describe_class(truncate_text(label, 24), truncate_text(target, 24))


def _build_deletion_blocks(run: Run, index: int) -> list[TextBlock]:
    fit, deletion = get_fitted_rows(run), get_deletion(run, index)
    (name,) = format_observation_names(fit, np.array([index]))
    caption = f"{name.capitalize()}: {_describe_outcome(run, fit, index)}."
    if deletion is None:
        return [TextBlock(f"{caption} Without it, the other rows cannot estimate all of these terms.")]
    table = deletion.coefficients
    if (table["coef_without"].isna() & table["se"].notna()).any():
        caption += " Without it, the classes are separable."
    if len(table) > MAX_TABLE_ROWS:
        caption += f" The {MAX_TABLE_ROWS} of {len(table):,} coefficients that move most:"
        shifts = table["shift"].abs().fillna(np.inf).where(table["se"].notna(), -1)
        table = table.loc[shifts.nlargest(MAX_TABLE_ROWS).index]
    rows: list[list[str | SeriesValue]] = [
        [
            truncate_text(row.term, 26),
            "unbounded" if np.isnan(row.se) else format_number(row.coef),
            "unbounded" if np.isnan(row.coef_without) else format_number(row.coef_without),
            "" if np.isnan(row.shift) else f"{row.shift:+z.2f} SE",
        ]
        for row in table.itertuples()
    ]
    return [TextBlock(caption, ["", "With it", "Without it", "Change"], rows)]
