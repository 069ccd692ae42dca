"""The registry of facts: named values of a run that a lesson's placeholders and claims can refer to."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from logreg.analysis.curves import compute_majority_accuracy
from logreg.analysis.diagnosis import DIAGNOSIS_KINDS
from logreg.analysis.effects import compute_observed_proportions
from logreg.analysis.likelihood import compute_glm_statistics
from logreg.charts.beginner_scenes import (
    build_curve_shape_scene,
    build_read_off_scene,
    predict_least_squares,
    predict_s_curve,
    validate_beginner_run,
)
from logreg.config.experiment import SETTINGS
from logreg.config.setting import Stage
from logreg.datasets import best_accuracy
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.experiment.fitting import get_learning_path
from logreg.experiment.history_results import find_convergence_step
from logreg.experiment.loading import get_generator_arguments
from logreg.experiment.reference_results import get_reference_curve, get_reference_fit
from logreg.experiment.threshold_results import (
    ThresholdResults,
    ThresholdSuggestion,
    get_threshold_results,
    suggest_threshold,
)
from logreg.formatting import format_number
from logreg.reporting.model_comparison import FIT_SETTINGS
from logreg.reporting.model_report import get_coefficient_profiles
from logreg.reporting.summary_tables import summarize_coefficients

# Formatters for `Fact.format`.
COUNT, COST, PERCENT = "{:,.0f}".format, "{:,.3f}".format, "{:.1%}".format
TWO_DIGITS = partial(format_number, digits=2)
COVERAGE_SAMPLE_COUNT = 100


@dataclass(frozen=True)
class Fact:
    compute: Callable[[Run], Any]  # NaN or a KeyError means that the run has no such value
    format: Callable[[Any], str] = format_number
    choices: tuple[str, ...] = ()  # the possible values of a string fact


def _compute_accuracy(run: Run, split: str) -> float:
    return run.curves[split].accuracy[-1]


def _predict_true_class(run: Run) -> np.ndarray:
    """Return the predicted probability of each training row's true class."""
    X, y = run.dataset.training_rows
    return run.model.probabilities(X)[np.arange(len(y)), y.cat.codes]


def _get_threshold_results(run: Run) -> ThresholdResults:
    """Return the results for the test rows, or for the training rows if there are none. The last class is positive."""
    return get_threshold_results(run, run.dataset.classes[-1])[run.dataset.scored_split]


def _get_threshold_metrics(run: Run) -> pd.Series:
    return _get_threshold_results(run).by_threshold.set_index("threshold").loc[run.experiment.threshold]


def _suggest_threshold(run: Run) -> ThresholdSuggestion:
    return suggest_threshold(run, run.dataset.classes[-1])


def _compute_bayes_error(run: Run) -> float:
    return 1 - (best_accuracy(run.experiment.data, **get_generator_arguments(run.experiment)) or np.nan)


def _get_curve_error(run: Run, column: str, size_index: int) -> float:
    """Return the learning curve's `column` at the training size with `size_index`, averaged over the repeats."""
    return get_learning_path(run).table.groupby("size")[column].mean().iloc[size_index]


def _get_reference_accuracy(run: Run, split: str) -> float:
    return get_reference_fit(run).accuracies[split] if run.experiment.reference_model else np.nan


def _get_reference_error(run: Run, size_index: int) -> float:
    """Return the reference model's test error at the training size with `size_index`, averaged over the repeats."""
    if not (run.experiment.reference_model and "Test" in run.dataset.splits):
        return np.nan
    return 1 - get_reference_curve(run).accuracy[size_index]


def _get_convergence_epoch(run: Run) -> float:
    """Return the recorded epoch from which the objective stays within 1% of its minimum, or NaN."""
    step = find_convergence_step(run)
    return np.nan if step is None else float(run.model.history_.epoch[step])


def _compute_scale_ratio(run: Run) -> float:
    deviations = run.dataset.X_train.std(numeric_only=True)
    return deviations.max() / deviations.min()


def _compute_boundary_angle(run: Run) -> float:
    """Return the degrees from the x1 axis to a linear binary boundary, in the data's units, or else NaN."""
    if run.model.coef_.shape != (1, 2):
        return np.nan
    w1, w2 = run.model.coef_[0]
    return float(np.degrees(np.arctan2(-w1, w2)) % 180)


def _get_first_term(run: Run, column: str) -> float:
    """Return `column` of the Model page's coefficient table, for the first term after the intercept."""
    profiles = get_coefficient_profiles(run.report_run) if column in ("ci_low", "ci_high") else None
    table = summarize_coefficients(run.report_run.fit_result.model, profiles)
    return table.query("term != '(Intercept)'")[column].iloc[0]


def _create_statistic_fact(name: str) -> Fact:
    """Return the fact for the Model page's fit statistic `name`."""

    def get_statistic(run: Run) -> float:
        report_run = run.report_run
        return getattr(compute_glm_statistics(report_run.fit_result.model, report_run.dataset.y_train).fit, name)

    return Fact(get_statistic, "{:,.1f}".format)


def _compute_last_p_value(run: Run) -> float:
    """Return the likelihood-ratio test's p-value for the last column or product."""
    report_run = run.report_run
    return report_run.fit_result.model.term_tests(*report_run.dataset.training_rows)["p"].iloc[-1]


def _compute_true_slope(run: Run) -> float:
    """Return the true slope of the log odds for two Gaussians of equal variance with x1 as the only feature, or NaN."""
    settings = get_generator_arguments(run.experiment)
    if run.experiment.data != "gaussian" or list(run.dataset.X_train) != ["x1"] or not run.dataset.is_binary:
        return np.nan
    if settings.get("means") or settings["noise"] or np.ndim(settings["spread"]):
        return np.nan
    return settings["separation"] / settings["spread"] ** 2


@cached(Stage.TRAINING, include=(*FIT_SETTINGS, "intervals"), exclude=["data_seed"])
def _count_covering_intervals(run: Run) -> float:
    """Count the samples, one per data seed, whose confidence interval contains the true odds ratio."""
    true_odds_ratio = np.exp(_compute_true_slope(run))
    if np.isnan(true_odds_ratio):
        return np.nan
    samples = (Run(run.experiment.with_settings({"data_seed": seed})) for seed in range(COVERAGE_SAMPLE_COUNT))
    return sum(
        _get_first_term(sample, "ci_low") < true_odds_ratio < _get_first_term(sample, "ci_high") for sample in samples
    )


def _create_prediction_fact(predict: Callable[[Run, np.ndarray], np.ndarray], value: float) -> Fact:
    """Return the fact that evaluates `predict` where the only numeric feature equals `value`."""

    def predict_at_value(run: Run) -> float:
        validate_beginner_run(run)
        return float(predict(run, np.array([value]))[0])

    return Fact(predict_at_value, PERCENT)


def _get_hand_cost(run: Run) -> float:
    """Return the cost that the `bending` view shows for `slide` and `steepness`."""
    validate_beginner_run(run)
    return float(build_curve_shape_scene(run).current.series["Your cost"].values[0, 0])


def _get_probability_at_slide(run: Run) -> float:
    """Return the probability at which the `reading` view opens."""
    validate_beginner_run(run)
    scene = build_read_off_scene(run)
    assert scene.timeline
    return float(scene.current.series["Chance"].values[scene.timeline.initial_step, 0])


def _compute_largest_share_drop(run: Run) -> float:
    """Return the largest fall in the last class's observed share, from one band of the feature to the next."""
    validate_beginner_run(run)
    X, y = run.report_run.dataset.training_rows
    shares = compute_observed_proportions(X.iloc[:, 0], y.cat.codes.to_numpy() == 1)["share"]
    return float(np.max(-np.diff(shares), initial=0))


def _create_setting_fact(name: str) -> Fact:
    return Fact(lambda run: getattr(run.experiment, name), SETTINGS[name].format_value, tuple(SETTINGS[name].choices))


FACTS = {name: _create_setting_fact(name) for name in SETTINGS} | {
    "training_rows": Fact(lambda run: len(run.dataset.y_train), COUNT),
    "test_rows": Fact(lambda run: len(run.dataset.y_test), COUNT),
    "scale_ratio": Fact(_compute_scale_ratio),
    "weights": Fact(lambda run: len(run.model.weights_), COUNT),
    "largest_weight": Fact(lambda run: np.abs(run.model.coef_).max()),
    "largest_trained_weight": Fact(lambda run: np.abs(run.model.to_score_matrix(run.model.weights_)[:, 1:]).max()),
    "nonzero_slopes": Fact(lambda run: np.count_nonzero(run.model.coef_), COUNT),
    "boundary_angle": Fact(_compute_boundary_angle, "{:.0f}°".format),
    "directions": Fact(lambda run: np.linalg.matrix_rank(run.model.coef_, rtol=1e-6), COUNT),
    "updates": Fact(lambda run: run.model.history_.update[-1], COUNT),
    "epochs_to_optimum": Fact(_get_convergence_epoch),
    "diagnosis": Fact(lambda run: run.diagnosis.kind, str, DIAGNOSIS_KINDS),
    "start_cost": Fact(lambda run: run.curves["Training"].cost[0], COST),
    "highest_cost": Fact(lambda run: run.curves["Training"].cost.max(), COST),
    "cost": Fact(lambda run: run.curves["Training"].cost[-1], COST),
    "test_cost": Fact(lambda run: run.curves["Test"].cost[-1], COST),
    "optimum_cost": Fact(lambda run: -run.optimum.log_likelihood_ / run.optimum.n_rows_, COST),
    "rises": Fact(lambda run: (np.diff(run.curves["Training"].cost) > 1e-9).sum(), COUNT),
    "highest_score": Fact(lambda run: run.model.scores(run.dataset.X_train).max()),
    "highest_probability": Fact(
        lambda run: run.model.probabilities(run.dataset.X_train)[:, -1].max(), partial(format_number, digits=4)
    ),
    "worst_probability": Fact(lambda run: _predict_true_class(run).min(), TWO_DIGITS),
    "worst_loss": Fact(lambda run: -np.log(_predict_true_class(run).min())),
    "median_loss": Fact(lambda run: -np.log(np.median(_predict_true_class(run))), TWO_DIGITS),
    "accuracy": Fact(lambda run: _compute_accuracy(run, "Training"), PERCENT),
    "test_accuracy": Fact(lambda run: _compute_accuracy(run, "Test"), PERCENT),
    "test_right": Fact(lambda run: run.curves["Test"].correct_count[-1, 0], COUNT),
    "guess_accuracy": Fact(
        lambda run: compute_majority_accuracy(run.dataset.y_train, run.dataset.splits["Test"][1]), PERCENT
    ),
    "unavoidable_error": Fact(_compute_bayes_error, PERCENT),
    "positives": Fact(lambda run: _get_threshold_results(run).positives.sum(), COUNT),
    "caught": Fact(lambda run: _get_threshold_metrics(run)["tp"], COUNT),
    "missed": Fact(lambda run: _get_threshold_metrics(run)["fn"], COUNT),
    "false_alarms": Fact(lambda run: _get_threshold_metrics(run)["fp"], COUNT),
    "recall": Fact(lambda run: _get_threshold_metrics(run)["recall"], PERCENT),
    "precision": Fact(lambda run: _get_threshold_metrics(run)["precision"], PERCENT),
    "auc": Fact(lambda run: _get_threshold_results(run).ranking.auc, COST),
    "bill": Fact(lambda run: _suggest_threshold(run).current_cost, partial(format_number, digits=6)),
    "cheapest_threshold": Fact(lambda run: _suggest_threshold(run).threshold),
    "first_training_error": Fact(lambda run: _get_curve_error(run, "train_error", 0), PERCENT),
    "first_test_error": Fact(lambda run: _get_curve_error(run, "test_error", 0), PERCENT),
    "second_test_error": Fact(lambda run: _get_curve_error(run, "test_error", 1), PERCENT),
    "last_training_error": Fact(lambda run: _get_curve_error(run, "train_error", -1), PERCENT),
    "last_test_error": Fact(lambda run: _get_curve_error(run, "test_error", -1), PERCENT),
    "reference_accuracy": Fact(partial(_get_reference_accuracy, split="Training"), PERCENT),
    "reference_test_accuracy": Fact(partial(_get_reference_accuracy, split="Test"), PERCENT),
    "first_reference_error": Fact(partial(_get_reference_error, size_index=0), PERCENT),
    "second_reference_error": Fact(partial(_get_reference_error, size_index=1), PERCENT),
    "last_reference_error": Fact(partial(_get_reference_error, size_index=-1), PERCENT),
    "probability_at_7": _create_prediction_fact(predict_s_curve, 7.0),
    "probability_at_slide": Fact(_get_probability_at_slide, PERCENT),
    "hand_cost": Fact(_get_hand_cost, COST),
    "largest_share_drop": Fact(_compute_largest_share_drop, PERCENT),
    "straight_line_at_0": _create_prediction_fact(predict_least_squares, 0.0),
    "straight_line_at_20": _create_prediction_fact(predict_least_squares, 20.0),
    "fitted_rows": Fact(lambda run: run.report_run.fit_result.model.n_rows_, COUNT),
    "estimate": Fact(partial(_get_first_term, column="coef")),
    "standard_error": Fact(partial(_get_first_term, column="se")),
    "odds_ratio": Fact(partial(_get_first_term, column="odds_ratio")),
    "odds_ratio_low": Fact(partial(_get_first_term, column="ci_low")),
    "odds_ratio_high": Fact(partial(_get_first_term, column="ci_high")),
    "last_estimate": Fact(lambda run: run.report_run.fit_result.model.summary()["coef"].iloc[-1]),
    "last_p": Fact(_compute_last_p_value, TWO_DIGITS),
    "log_likelihood": _create_statistic_fact("log_likelihood"),
    "null_log_likelihood": _create_statistic_fact("null_log_likelihood"),
    "deviance": _create_statistic_fact("deviance"),
    "aic": _create_statistic_fact("aic"),
    "true_estimate": Fact(_compute_true_slope),
    "true_odds_ratio": Fact(lambda run: np.exp(_compute_true_slope(run))),
    "covered": Fact(_count_covering_intervals, COUNT),
}


def compute_fact(name: str, run: Run) -> Any:
    """Return the value of the fact `name`, or raise a `DataError` if `run` has none."""
    try:
        value = FACTS[name].compute(run)
    except KeyError:  # no test rows, or no generator
        value = np.nan
    if isinstance(value, float) and np.isnan(value):
        raise DataError(f"{name} has no value in this experiment.")
    return value
