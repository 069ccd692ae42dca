"""The sections of the report. Each builder takes the session's run, and yields blocks of markup and scenes."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from string.templatelib import Template

import pandas as pd

from logreg.analysis.curves import compute_history_metrics, compute_majority_accuracy
from logreg.analysis.thresholds import compute_confusion_matrix
from logreg.charts.diagnostic_scenes import build_diagnostic_sections
from logreg.charts.effect_scenes import build_effects_scene
from logreg.charts.model_scenes import (
    MAX_CURVES,
    build_s_curves_scene,
    describe_s_curves,
    list_model_features,
    select_curve_features,
)
from logreg.charts.scene import Pane, Scene
from logreg.charts.threshold_scene import build_confusion_figure, build_threshold_scene
from logreg.config.experiment import SETTINGS, list_setting_names
from logreg.config.setting import Stage
from logreg.experiment import Run
from logreg.experiment.control_specs import list_changed_settings
from logreg.experiment.fitting import OBJECTIVE_SETTINGS
from logreg.experiment.loading import get_generator_arguments, list_decisions
from logreg.experiment.threshold_results import get_threshold_results
from logreg.formatting import format_count, format_list
from logreg.reporting.effect_table import format_effect_table, get_effect_table
from logreg.reporting.equation import format_equations_html
from logreg.reporting.markup import Html, join_html
from logreg.reporting.model_report import get_odds_effects, get_term_tests, get_term_verdicts, has_term_tests
from logreg.reporting.odds import describe_strongest_effect
from logreg.reporting.r_call import build_r_call
from logreg.reporting.summary_tables import format_term_test_cells, list_fit_statistics
from logreg.reporting.table_notes import describe_separation, explain_deviance, list_table_notes

type Block = Template | Html | Scene | list[Block]  # a list stays together on one page

MAX_REPORTED_EFFECTS = 100  # of each outcome
MAX_REPORTED_WEIGHTS = 200  # in the equation
MAX_LISTED_NAMES = 100
ROWS_PER_BLOCK = 20  # of the table, so that a page break never divides its picture
PICTURE_HEIGHT = 260


def build_data_section(run: Run) -> Iterator[Block]:
    report_run, dataset = run.report_run, run.dataset
    model, unit = report_run.fit_result.model, "case" if dataset.is_grouped else "row"
    counts = report_run.dataset.y_train.value_counts(sort=False)
    baselines = [f"{name} = {levels[0]}" for name, levels in model.encoder_.levels.items()]
    facts = {
        "Data": run.experiment.title,
        "Rows": f"{format_count(dataset.rows_read, unit)} read: {len(dataset.y_train):,} training, "
        f"{len(dataset.y_test):,} test and {dataset.left_out:,} left out",
        "Model": f"{model.family_.capitalize()} logistic regression. {report_run.fit_result.description}",
        "Target": f"{dataset.target}: {_join_names([f'{name} ({count:,})' for name, count in counts.items()])}",
        "Positive class": dataset.classes[1] if run.dataset.is_binary else "",
        "Features": _join_names([name for name in model.encoder_.columns if name in model.encoder_.used_columns]),
        "Baselines": _join_names(baselines),
        "Settings": "; ".join(_describe_settings(run)),
    }
    yield _format_facts(facts)
    if notes := [decision.note for decision, _ in list_decisions(run)]:
        yield t"<h3>How the data was read</h3><ul>{join_html(t'<li>{note}</li>' for note in notes)}</ul>"


def _describe_settings(run: Run) -> list[str]:
    """Describe the split, a generator's arguments, and the settings of the fit that differ from their defaults."""
    experiment = run.experiment
    names = list_setting_names(Stage.TRAINING) if run.fit_result.kind == "run" else OBJECTIVE_SETTINGS
    changed_names = list_changed_settings(run, names)
    names = [name for name in get_generator_arguments(run.experiment) if name in SETTINGS and name != "seed"]
    names += ["test_share"] * run.dataset.is_split + ["data_seed"] * bool(names or run.dataset.is_split) + changed_names
    texts = {SETTINGS[name].label: SETTINGS[name].format_value(getattr(experiment, name)) for name in names}
    return [f"{label}: {text}" for label, text in texts.items() if text]


def build_coefficients_section(run: Run) -> Iterator[Block]:
    run = run.report_run
    model, table = run.fit_result.model, get_effect_table(run)
    heading, sentence = describe_strongest_effect(model, get_odds_effects(run))
    if sentence:
        yield t"<p><b>{heading}.</b> {sentence}</p>"
    if message := describe_separation(run.fit_result):
        yield t"<p><b>Warning.</b> {message}</p>"
    if (count := table.max_effect_count) > MAX_REPORTED_EFFECTS:
        yield _format_note(f"These are the {MAX_REPORTED_EFFECTS} strongest of {count:,}. Coefficients CSV has all.")
        table = table.select_strongest(MAX_REPORTED_EFFECTS)
    for outcome in table.outcomes:
        if len(table.outcomes) > 1:
            yield t"<h3>Odds of {outcome}</h3>"
        rows = table.select_outcome(outcome).rows
        block_size = math.ceil(len(rows) / math.ceil(len(rows) / ROWS_PER_BLOCK))
        for start in range(0, len(rows), block_size):
            block = replace(table, rows=rows[start : start + block_size])
            yield [format_effect_table(block), build_effects_scene(block, table.rows)]
    yield _format_note(" ".join(list_table_notes(run, table)))
    if len(model.weights_) <= MAX_REPORTED_WEIGHTS:
        yield format_equations_html(model, run.dataset.X_train, run.dataset.target)
    if statistics := list_fit_statistics(model, run.dataset.y_train):
        yield [_format_table(pd.DataFrame(statistics, ["Fit"])), _format_note(explain_deviance(run))]


def build_tests_section(run: Run) -> Iterator[Block]:
    run = run.report_run
    if has_term_tests(run):
        table = _format_table(format_term_test_cells(get_term_tests(run)))
        verdicts = (t"<li><b>{name}</b> {verdict}</li>" for name, verdict in get_term_verdicts(run).items())
        yield t'<div class="report-columns">{join_html([table])}<ul>{join_html(verdicts)}</ul></div>'


def build_curves_section(run: Run) -> Iterator[Block]:
    run = run.report_run
    names = list_model_features(run)
    scene = build_s_curves_scene(run, select_curve_features(run))
    omission = f" These are the {MAX_CURVES} strongest of {len(names):,} features." if len(names) > MAX_CURVES else ""
    scene = replace(scene, height=PICTURE_HEIGHT * len(scene.grid), note="")
    yield from _split_grid_rows([], scene, describe_s_curves(run) + omission)


def build_diagnostics_section(run: Run) -> Iterator[Block]:
    for section in build_diagnostic_sections(run.report_run):
        heading: list[Block] = [t"<h3>{section.title}</h3><p>{section.verdict.sentence}</p>"]
        yield from _split_grid_rows(heading, section.scene, section.caption) if section.scene else [heading]


def _split_grid_rows(heading: list[Block], scene: Scene, caption: str) -> list[list[Block]]:
    """Return a group for each row of `scene.grid`, so that a page can break between them."""
    row_height = (scene.height or PICTURE_HEIGHT) // max(len(scene.grid), 1)
    rows = [
        replace(
            scene,
            panes={name: scene.panes[name] for name in row.split() if name != "."},
            grid=(row,),
            legend=scene.legend if index == 0 else [],
        )
        for index, row in enumerate(scene.grid)
    ]
    groups: list[list[Block]] = [[replace(row, height=row_height)] for row in rows or [scene]]
    groups[0][:0] = heading
    groups[-1].append(_format_note(caption))
    return groups


def build_evaluation_section(run: Run) -> Iterator[Block]:
    """Evaluate `run.fit_result`, which unlike the reported fit has never seen the test rows."""
    model, split = run.fit_result.model, run.dataset.scored_split
    sentence = f"{run.fit_result.description}"
    sentence += f", at the threshold {run.experiment.threshold:g}." if run.dataset.is_binary else "."
    if split == "Training":
        sentence += " There are no test rows, so these figures flatter the model."
    elif run.report_run is not run:
        sentence += " It is fitted apart from the model above, so that it has not seen the test rows."
    metrics = pd.DataFrame({f"{name} rows": _compute_metrics(run, name) for name in run.dataset.splits})
    yield [t"<p>{sentence}</p>", _format_table(metrics)]

    if run.dataset.is_binary:
        judged_run = Run(replace(run.experiment, judged_on="test"), run.cache, run.cache_namespace)
        scene = build_threshold_scene(judged_run, run.dataset.classes[1])
        panes = {name: scene.panes[name] for name in ("matrix", "roc")}
        yield replace(scene, panes=panes, grid=(), columns=None, height=PICTURE_HEIGHT + 40, readout=[])
    else:
        figure = build_confusion_figure(compute_confusion_matrix(model, *run.dataset.splits[split]))
        title = f"Confusion matrix of the {split.lower()} rows"
        yield Scene({"matrix": Pane(title, figure, title=title)}, height=160 + 30 * len(model.order_))


def _compute_metrics(run: Run, split: str) -> dict[str, str]:
    model, (X, y) = run.fit_result.model, run.dataset.splits[split]
    metrics = compute_history_metrics(model, X, y, model.weights_)
    texts = {
        "Count": f"{len(y):,}",
        "Accuracy": _format_rate(metrics.accuracy[0]),
        "Accuracy of always guessing the commonest class": _format_rate(
            compute_majority_accuracy(run.dataset.y_train, y)
        ),
        "Cost (log loss)": f"{metrics.cost[0]:.3f}",
    }
    if run.dataset.is_binary:
        results = get_threshold_results(run, run.dataset.classes[1])[split]
        rates = results.by_threshold.set_index("threshold").loc[run.experiment.threshold]
        texts |= {name.capitalize(): _format_rate(rates[name]) for name in ("precision", "recall", "specificity")}
        texts["Area under the ROC curve"] = "–" if math.isnan(auc := results.ranking.auc) else f"{auc:.3f}"
    return texts


def build_r_section(run: Run) -> Iterator[Block]:
    yield t"<pre>{build_r_call(run.report_run)}</pre>"


def _format_rate(rate: float) -> str:
    return "–" if math.isnan(rate) else f"{rate:.1%}"


def _join_names(names: list[str]) -> str:
    return format_list(names, MAX_LISTED_NAMES, quote=False)


def _format_note(text: str) -> Template:
    return t'<p class="report-note">{text}</p>'


def _format_facts(facts: Mapping[str, str]) -> Template:
    entries = (t"<dt>{name}</dt><dd>{value}</dd>" for name, value in facts.items() if value)
    return t'<dl class="report-facts">{join_html(entries)}</dl>'


def _format_table(cells: pd.DataFrame) -> Template:
    header = join_html(t'<th scope="col">{heading}</th>' for heading in ["", *cells.columns])
    rows = join_html(
        t'<tr><th scope="row">{label}</th>{join_html(t"<td>{text}</td>" for text in texts)}</tr>'
        for label, *texts in cells.itertuples(name=None)
    )
    return t'<table class="report-table"><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table>'


SECTION_BUILDERS: dict[str, Callable[[Run], Iterable[Block]]] = {
    "Data and choices": build_data_section,
    "Coefficients": build_coefficients_section,
    "Which columns matter": build_tests_section,
    "S-curves": build_curves_section,
    "Diagnostics": build_diagnostics_section,
    "Test results": build_evaluation_section,
    "The same model in R": build_r_section,
}
