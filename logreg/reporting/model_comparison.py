"""Compares pinned models with the current one: coefficients, fit statistics and likelihood-ratio tests."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from logreg.analysis.curves import compute_history_metrics
from logreg.analysis.effects import describe_class
from logreg.analysis.likelihood import (
    FittedModel,
    LikelihoodRatioTest,
    compute_glm_statistics,
    compute_likelihood_ratio_test,
)
from logreg.config.setting import Stage
from logreg.config.view_settings import MAX_PINS
from logreg.estimator.terms import Term
from logreg.experiment.caching import cached
from logreg.experiment.fit_result import FitResult
from logreg.experiment.pins import CURRENT_MODEL_NAME, Pin
from logreg.experiment.run import Run
from logreg.formatting import format_count, format_list, format_number, format_p_value
from logreg.reporting.odds import SIGNIFICANCE_LEVEL
from logreg.reporting.summary_tables import has_information_criteria

FIT_SETTINGS = ("fit", "fitted_on", "estimation")


@dataclass(frozen=True, eq=False)
class ComparedModel:
    fit_result: FitResult
    fitted: FittedModel
    estimates: dict[str, str]  # by term
    slopes: dict[str, tuple[Term, float]]  # the bounded estimates as numbers, without intercepts
    metrics: dict[str, str]  # formatted fit statistics and test metrics, by name


@dataclass(frozen=True, eq=False)
class ModelComparison:
    table: pd.DataFrame  # formatted cells, with a column per model
    tests: list[str]  # a sentence for each pin
    sign_changes: list[str]  # a sentence for each pin in which an estimate has the opposite sign


def compare_models(run: Run, pins: Sequence[Pin]) -> ModelComparison:
    pinned = tuple((pin.name, summarize_pinned_model(pin, run), pin.data_title == run.experiment.title) for pin in pins)
    return _build_comparison(run, summarize_model(run), pinned)


@cached(None)
def _build_comparison(
    run: Run, current: ComparedModel, pinned: tuple[tuple[str, ComparedModel, bool], ...]
) -> ModelComparison:
    """Compare `current` with each of `pinned`: (name, model, whether it has the same data source)."""
    models = {CURRENT_MODEL_NAME: current} | {name: model for name, model, _ in pinned}
    fits = {name: model.fit_result for name, model in models.items()}
    sections = [
        {name: {"Fit": fit.name, "Fitted on": fit.rows_description} for name, fit in fits.items()},
        _describe_references(models),
        {name: model.estimates for name, model in models.items()},
        {name: model.metrics for name, model in models.items()},
    ]
    table = pd.concat([pd.DataFrame(section, dtype=object) for section in sections]).fillna("")
    tests = [_describe_test(name, compare_likelihoods(model, current)) for name, model, _ in pinned]
    sentences = (
        _describe_sign_changes(name, model, current) for name, model, is_same_source in pinned if is_same_source
    )
    return ModelComparison(table, tests, [sentence for sentence in sentences if sentence])


def summarize_pinned_model(pin: Pin, run: Run) -> ComparedModel:
    """Summarise a pin's experiment under the `FIT_SETTINGS` of `run`."""
    settings = {name: getattr(run.experiment, name) for name in FIT_SETTINGS}
    return summarize_model(Run(pin.experiment.with_settings(settings), run.cache, "pinned: "))


def compare_likelihoods(first: ComparedModel, second: ComparedModel) -> LikelihoodRatioTest | str:
    if not (first.fit_result.is_converged and second.fit_result.is_converged):
        return "a fit has not reached an optimum"
    return compute_likelihood_ratio_test(first.fitted, second.fitted)


@cached(Stage.DECISION, include=FIT_SETTINGS, private=True, max_entries=MAX_PINS)
def summarize_model(run: Run) -> ComparedModel:
    """Summarise the reported model. Test metrics always come from a fit to the training set alone."""
    fit_result = run.report_run.fit_result
    model, estimates, slopes = fit_result.model, {}, {}
    terms = {term.name: term for term in model.encoder_.terms}
    for row in model.summary().to_dict("records"):
        name = f"{row['term']} [{row['class']}]" if "class" in row else row["term"]
        standard_error = "" if math.isnan(row["se"]) else f" ({format_number(row['se'])})"
        estimates[name] = (
            "unbounded" if math.isnan(row["odds_ratio"]) else f"{format_number(row['coef'], 4)}{standard_error}"
        )
        if row["term"] in terms and not math.isnan(row["odds_ratio"]):
            slopes[name] = terms[row["term"]], row["coef"]
    fit = compute_glm_statistics(model, run.report_run.dataset.y_train).fit
    statistics = {"Deviance": fit.deviance}
    if has_information_criteria(model):
        statistics |= {"AIC": fit.aic, "BIC": fit.bic}
    metrics = {name: f"{value:,.2f}" for name, value in statistics.items() if not math.isnan(value)}
    if "Test" in run.dataset.splits:
        training_model = run.fit_result.model
        test = compute_history_metrics(training_model, *run.dataset.splits["Test"], training_model.weights_)
        metrics |= {
            "Test cost": format_number(test.cost[0], 4),
            "Test accuracy": f"{test.accuracy[0]:.1%}",
        }
    return ComparedModel(
        fit_result, FittedModel(model, *run.report_run.dataset.training_rows), estimates, slopes, metrics
    )


def _describe_references(models: dict[str, ComparedModel]) -> dict[str, dict[str, str]]:
    """Return table cells, by model, for each baseline level or class that is not the same in all the models."""
    references = {}
    for name, compared in models.items():
        model = compared.fitted.model
        references[name] = {"Baseline class": describe_class(model.order_[0], str(compared.fitted.y.name))}
        references[name] |= {f"Baseline of {column}": levels[0] for column, levels in model.encoder_.levels.items()}
    table = pd.DataFrame(references)
    return {name: table[name][table.nunique(axis="columns") > 1].to_dict() for name in models}


def _find_related_terms(term: Term, model: ComparedModel) -> set[Term]:
    """Return the model's terms that contain all of `term`'s columns.

    They determine what its estimate means: its baseline level, and the interactions that it assumes to be zero.
    """
    columns = Counter(term.columns)
    return {other for other in model.fitted.model.encoder_.terms if columns <= Counter(other.columns)}


def _describe_sign_changes(name: str, pinned: ComparedModel, current: ComparedModel) -> str:
    """Describe the estimates that measure the same contrast in both models and have opposite signs."""
    pinned_outcome, outcome = (
        (compared.fitted.y.name, list(compared.fitted.model.order_)) for compared in (pinned, current)
    )
    if pinned_outcome != outcome:
        return ""
    changes = []
    for label, (term, slope) in pinned.slopes.items():
        _, current_slope = current.slopes.get(label, (term, 0.0))
        if slope * current_slope < 0 and _find_related_terms(term, pinned) == _find_related_terms(term, current):
            changes.append(f"{label} goes from {slope:+.3g} to {current_slope:+.3g}")
    if not changes:
        return ""
    sentence = f"The sign changes from {name} to the model in use: {format_list(changes, max_items=3, quote=False)}."
    if pinned.slopes.keys() != current.slopes.keys():
        sentence += " Each estimate holds its model's other terms still, so the two answer different questions."
    return sentence


def _describe_test(name: str, test: LikelihoodRatioTest | str) -> str:
    prefix = f"{name} against the model in use:"
    if isinstance(test, str):
        return f"{prefix} no likelihood-ratio test, because {test}."
    larger = name if test.first_is_larger else "the model in use"
    verdict = f"The extra terms of {larger} matter."
    if test.p >= SIGNIFICANCE_LEVEL:
        verdict = f"These rows cannot tell whether the extra terms of {larger} matter."
    numbers = f"{test.statistic:,.2f} on {format_count(test.df, 'degree')} of freedom, {format_p_value(test.p)}"
    return f"{prefix} likelihood-ratio test {numbers}. {verdict}"
