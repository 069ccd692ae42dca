"""The Weights view of a table: signed bars of the standardised weights, beside the regularisation path."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from logreg.analysis.effects import describe_class, format_terms
from logreg.analysis.regularisation_path import get_slopes, to_uncentred_matrix
from logreg.charts import theme
from logreg.charts.compare_scenes import describe_path_gaps
from logreg.charts.run_overlay import add_renderer_data, list_run_indices
from logreg.charts.sampling import build_legend
from logreg.charts.scene import Pane, Scene, TextBlock, compute_run_id
from logreg.estimator import LogisticRegression
from logreg.experiment import Run
from logreg.experiment.named_runs import NamedRun
from logreg.experiment.weight_results import (
    TermSlopes,
    get_final_slopes,
    get_regularisation_path,
    get_term_scales,
    get_unpenalised_slopes,
)
from logreg.formatting import format_number, truncate_text

MAX_TERMS = 30
MAX_BARS = 100  # a softmax model has a bar for each term and class
MAX_UNPENALISED_LIMIT = 8.0  # a larger standardised weight comes from separation, and would flatten the other bars
AXIS_HEADROOM = 1.6  # an L1 penalty concentrates the weight in a few terms, whose bars grow
MIN_FRAMED_STRENGTH = 0.003  # the path's axis fits the weights from this penalty on; weaker ones may be far larger


def add_weight_bars(scene: Scene, run: Run, runs: Sequence[NamedRun]) -> Scene:
    """Replace the panes of `scene`, which has the trajectories of `runs`, by the bars and the path."""
    terms = select_terms(run.preview_base or run)
    if not set(terms) <= set(run.model.feature_names_):  # the drag has changed the terms
        terms = select_terms(run)
    data = _locate_terms(run, run.model, terms) | {"colours": _get_bar_colours(run)}
    marks = {
        index: _locate_terms(run, named.run.model, terms)
        for index, named in zip(list_run_indices(scene), runs, strict=False)
        if not named.is_current and named.run.model.family_ == run.model.family_
    }
    return replace(
        add_renderer_data(_remove_centring(scene, [named.run for named in runs] or [run]), "bars", marks),
        panes={"bars": _build_bars_pane(run, terms, data), "path": _build_path_pane(run, terms, data)},
        columns="1.15fr 1fr",
        equation=None,  # its weights are in the original units, and would contradict the bars
        legend=_build_class_legend(run),
    )


def _remove_centring(scene: Scene, runs: Sequence[Run]) -> Scene:
    """Replace the weights of each run whose products are centred by those that `get_term_scales` standardises."""
    trajectories = list(scene.trajectories)
    for index, run in zip(list_run_indices(scene), runs, strict=True):
        if run.model.encoder_.origin:
            weights = to_uncentred_matrix(run.model, run.model.history_.weights)
            trajectories[index] = replace(trajectories[index], weights=weights)
    return replace(scene, trajectories=trajectories)


def select_terms(run: Run) -> list[str]:
    """Return the names of the run's largest terms, by decreasing size without a penalty.

    Neither the timeline nor a penalty then reorders the bars.
    """
    slopes, unpenalised = get_final_slopes(run, run.model), get_unpenalised_slopes(run)
    sizes = {name: np.abs(unpenalised.get(name, 0)).max() for name in slopes}
    term_count = min(MAX_TERMS, MAX_BARS // len(get_slopes(run.model)))
    largest = set(sorted(slopes, key=lambda name: (-np.abs(slopes[name]).max(), -sizes[name]))[:term_count])
    return sorted((name for name in slopes if name in largest), key=lambda name: -sizes[name])


def _locate_terms(run: Run, model: LogisticRegression, terms: list[str]) -> dict[str, Any]:
    """Return each term's column in the score matrix of `model`, and the factor that standardises its weight.

    The factor of a term that `model` lacks is 0.
    """
    columns = {name: 1 + index for index, name in enumerate(model.feature_names_)}
    indices = np.array([columns.get(name, 0) for name in terms])
    return {"columns": indices, "scales": np.append(0.0, get_term_scales(run, model))[indices]}


def _get_bar_colours(run: Run) -> list[tuple[str, str]]:
    """Return the colours of a negative and of a positive weight, for each score."""
    colours = [theme.get_class_colour(index) for index in range(len(run.dataset.classes))]
    return [(colour, colour) for colour in colours] if run.model.family_ == "softmax" else [(colours[0], colours[1])]


def _build_class_legend(run: Run) -> list[dict[str, str]]:
    names = [truncate_text(describe_class(name, run.dataset.target), 30) for name in run.dataset.classes]
    if run.model.family_ != "softmax":
        names = [f"Negative: towards {names[0]}", f"Positive: towards {names[-1]}"]
    return [style | {"shape": "square"} for style in build_legend(names)]


def _stack_slopes(slopes: TermSlopes, terms: list[str], score_count: int) -> np.ndarray:
    return np.array([slopes.get(name, np.zeros(score_count)) for name in terms])


def _get_term_labels(run: Run, terms: list[str]) -> list[str]:
    labels = dict(zip(run.model.feature_names_, format_terms(run.model, typeset=True), strict=True))
    return [labels[name] for name in terms]


def _build_bars_pane(run: Run, terms: list[str], data: dict[str, Any]) -> Pane:
    model, labels, score_count = run.model, _get_term_labels(run, terms), len(data["colours"])
    final = _stack_slopes(get_final_slopes(run, model), terms, score_count)
    unpenalised = _stack_slopes(get_unpenalised_slopes(run), terms, score_count)
    limit = max(AXIS_HEADROOM * min(np.abs(unpenalised).max(), MAX_UNPENALISED_LIMIT), 1.1 * np.abs(final).max()) or 1
    x_axis = theme.build_axis("Standardised weight", range=[-limit, limit], fixedrange=True)
    y_axis = {"range": [len(terms) - 0.5, -0.5], "fixedrange": True, **theme.build_category_ticks(labels, 24)}
    if len(terms) > MAX_TERMS // 2:
        y_axis["tickfont"] = {"size": 11}
    title = "Outlines: where the weights end with no penalty."
    if len(terms) < len(model.feature_names_):
        title = f"The {len(terms)} largest of {len(model.feature_names_):,} terms. {title}"
    names = list(run.dataset.classes) if model.family_ == "softmax" else [""]
    return Pane(
        "The standardised weights, as bars",
        theme.build_figure([], x_axis, y_axis),
        "weight_bars",
        data | {"unpenalised": unpenalised, "labels": labels, "score_names": names},
        title=title,
        coordinate_system=str(compute_run_id(*terms)),
    )


def _build_path_pane(run: Run, terms: list[str], data: dict[str, Any]) -> Pane:
    settings = run.model.settings_
    penalty = "l2" if settings.l2 and not settings.l1 else "l1"
    name, strength = penalty.upper(), getattr(settings, penalty)
    alt = f"The regularisation path along the {name} penalty"
    if (path := get_regularisation_path(run, penalty)) is None:
        caption = "The regularisation path needs many exact fits, and this model is too large. Choose fewer features."
        return Pane(alt, blocks=[TextBlock(caption)])
    strengths, traces = np.array(path.strengths), []
    slopes = np.array([path.slopes[term] for term in terms], np.float32)  # (terms, strengths, scores)
    for label, term_slopes in zip(_get_term_labels(run, terms), slopes, strict=True):
        for values, (negative, positive) in zip(term_slopes.T, data["colours"], strict=True):
            colour = positive if values[np.abs(values) > 0][-1:].sum() > 0 else negative  # as it leaves zero
            traces.append(theme.build_line(strengths, values, label, colour, width=1.25, opacity=0.7))
    framed_slopes = slopes[:, strengths >= min(strength or 1, MIN_FRAMED_STRENGTH)]
    limit = 1.1 * float(np.nanmax(np.abs(framed_slopes), initial=0)) or 1
    figure = theme.build_figure(
        [trace | {"hovertemplate": "%{fullData.name}: %{y:.3g}<extra></extra>"} for trace in traces],
        theme.build_log_axis(f"{name} penalty", strengths[0] / 1.3, strengths[-1] * 1.3),
        theme.build_axis("Standardised weight", range=[-limit, limit]),
        showlegend=False,
    )
    held_penalty = f", with L2 = {format_number(settings.l2)}" if settings.l1 and settings.l2 else ""
    title = f"Regularisation path: the exact fit at each penalty{held_penalty}. Dots: this run."
    return Pane(
        alt,
        figure,
        "penalty_mark",
        data | {"strength": strength, "label": f"{name} = {format_number(strength)}"},
        title=f"{title} {describe_path_gaps(slopes[0])}".rstrip(),
    )
