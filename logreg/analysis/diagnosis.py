"""Classifies how a training run ended, with one sentence of evidence and a remedy."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd
from scipy.special import chdtrc

from logreg.analysis import advice
from logreg.analysis.advice import EstimatorFactory, Remedy, RemedySelector, Rows
from logreg.analysis.convergence_metrics import (
    ConvergenceMetrics,
    compute_final_rate,
    compute_unpenalized_loss,
    measure_convergence,
)
from logreg.estimator import LogisticRegression, Metrics
from logreg.estimator.hyperparameters import EXACT_FIT_PARAMETERS
from logreg.formatting import format_number, format_p_value

DIAGNOSIS_KINDS = (
    "converged", "descending", "overshooting", "jittering", "unscaled", "separable", "overfitting", "underfitting",
    "guessing",
)  # fmt: skip
MIN_HEALTHY_PROGRESS = 0.75  # the fraction of the possible decrease in cost
SIGNIFICANCE_LEVEL = 0.005  # for an effect, or a gap between training and test accuracy


@dataclass(frozen=True)
class Diagnosis:
    kind: str  # one of DIAGNOSIS_KINDS
    is_healthy: bool
    sentence: str
    remedy: Remedy

    @property
    def advice(self) -> str:
        return self.remedy.advice

    @property
    def fix(self) -> dict[str, Any]:
        return self.remedy.fix


def diagnose_run(
    model: LogisticRegression,
    X: pd.DataFrame,
    y: pd.Series,
    train: Metrics,
    test: Metrics | None = None,
    optimum: LogisticRegression | None = None,
    test_rows: Rows | None = None,
    advise: bool = True,
    create_estimator: EstimatorFactory | None = None,
) -> Diagnosis:
    """Diagnose the run of `model` on (X, y). Instability is checked first, because it mimics every other fault.

    `train` and `test` measure the history at the model's threshold; `optimum` is `model.optimum(X, y)`.
    With `advise=False`, no trial fits are run and no remedy is suggested.
    `create_estimator` builds a trial's estimator, for a caller whose way of applying a fix changes other settings.
    """
    metrics = measure_convergence(model, X, y, train, optimum)
    selector = RemedySelector(model, (X, y), test_rows, advise, create_estimator)
    return (
        _detect_instability(model, metrics, selector)
        or _detect_overfitting(model, train, test, selector)
        or _detect_separation(model, metrics, train, test, optimum, selector)
        or _detect_non_convergence(model, metrics, selector)
        or _detect_underfitting(model, metrics, train, test, selector)
        or _detect_guessing(model, metrics, train, optimum, selector)
        or _describe_convergence(model, metrics)
    )


def _detect_instability(
    model: LogisticRegression, metrics: ConvergenceMetrics, selector: RemedySelector
) -> Diagnosis | None:
    settings = model.settings_
    if settings.optimizer == "newton":
        return None
    cost_range = f"between {_format_cost(metrics.min_cost)} and {_format_cost(metrics.max_cost)}"
    is_batched = advice.is_batched(model)
    is_oscillating = metrics.overshoot_depth > metrics.tolerance
    has_increased = metrics.max_increase > metrics.tolerance + (0.01 if is_batched else 0)
    kind = "overshooting"
    has_diverged = metrics.min_cost > 1_000 * metrics.initial_cost
    # The penalty alone multiplies each weight by 1 - rate × l2 at every step.
    penalty_overshoots = settings.optimizer != "adam" and settings.learning_rate * settings.l2 > 1
    if penalty_overshoots and (has_diverged or is_oscillating or has_increased):
        sentence = (
            f"Overshooting: an L2 penalty of {format_number(settings.l2)} is too strong for this rate. "
            f"Each step pulls the weights past zero, and the cost {'blows up' if has_diverged else 'oscillates'}"
        )
    elif has_diverged:
        sentence = f"Overshooting: each step overcorrects the last, and the {metrics.cost_name} blows up"
    elif is_batched and has_increased and not is_oscillating and metrics.min_cost < metrics.initial_cost:
        kind = "jittering"
        batch = "row" if settings.batch_size == 1 else f"batch of {settings.batch_size:,} rows"
        sentence = f"Jittering: each {batch} pulls its own way, so the {metrics.cost_name} wanders {cost_range}"
    elif is_oscillating or has_increased:
        is_flat = metrics.max_cost - metrics.min_cost <= metrics.tolerance
        symptom = (
            f"weights oscillate at a {metrics.cost_name} of {_format_cost(metrics.cost)}"
            if is_flat
            else f"{metrics.cost_name} oscillates {cost_range}"
        )
        sentence = f"Overshooting: steps jump across the valley, so the {symptom}"
    elif metrics.backtrack_gain > metrics.tolerance or metrics.cost > metrics.initial_cost + metrics.tolerance:
        cause = "earlier oscillation" if metrics.increase_count >= 5 else "a long step"
        symptom = f"{metrics.cost_name} is still {_format_cost(metrics.cost)}"
        sentence = f"Overshooting: {cause} threw the weights too far, and the {symptom}"
    else:
        return None

    is_unscaled = bool(metrics.scaling_issue) and not settings.standardize
    if is_unscaled:
        sentence += f"; {metrics.scaling_issue}"
    is_severe = metrics.max_cost > min(metrics.initial_cost, (metrics.optimum_cost or 0) + 0.1)
    remedies = advice.suggest_instability_remedies(model, is_unscaled, is_severe)
    return Diagnosis(kind, False, f"{sentence}.", selector.select_training_remedy(remedies))


def _detect_overfitting(
    model: LogisticRegression, train: Metrics, test: Metrics | None, selector: RemedySelector
) -> Diagnosis | None:
    if test is None or test.row_count == 0 or not advice.can_overfit(model):
        return None
    train_correct, test_correct = int(train.correct_count[-1, 0]), int(test.correct_count[-1, 0])
    accuracy_gap = train.accuracy[-1] - test.accuracy[-1]
    pooled = (train_correct + test_correct) / (train.row_count + test.row_count)
    if accuracy_gap < 0.05 or test.row_count - test_correct < 3:
        return None
    chi_square = accuracy_gap**2 / (pooled * (1 - pooled) * (1 / train.row_count + 1 / test.row_count))
    min_test_cost = test.cost.min()
    if test.cost[-1] > min_test_cost + 0.1 and test.cost[-1] > 1.5 * train.cost[-1] and test.row_count >= 20:
        evidence = (
            f", and the test cost has climbed from {_format_cost(min_test_cost)} to {_format_cost(test.cost[-1])}"
        )
    elif chdtrc(1, chi_square) < SIGNIFICANCE_LEVEL and test.cost[-1] > train.cost[-1]:
        evidence = ", a gap too wide for chance"
    else:
        return None
    sentence = (
        f"Overfitting: {train.accuracy[-1]:.0%} of the training rows are right but only "
        f"{test.accuracy[-1]:.0%} of the test rows{evidence}."
    )
    remedy = selector.select_by_test_cost(advice.suggest_stronger_penalties(model), "Use fewer features, or more rows.")
    return Diagnosis("overfitting", False, sentence, remedy)


def _detect_separation(
    model: LogisticRegression,
    metrics: ConvergenceMetrics,
    train: Metrics,
    test: Metrics | None,
    optimum: LogisticRegression | None,
    selector: RemedySelector,
) -> Diagnosis | None:
    separation = model.separation_ or (optimum.separation_ if optimum else None)
    if separation is None or metrics.progress < 0.85:  # until then, the run is simply unfinished
        return None
    if separation.local and metrics.gap > metrics.tolerance:  # non-convergence takes priority over a rare level
        return None
    has_training_errors = train.correct_count[-1, 0] < train.row_count
    is_test_cost_falling = (
        test is not None and test.row_count > 0 and test.cost[-1] < test.cost[:-1].min(initial=math.inf)
    )
    if test and is_test_cost_falling and has_training_errors and not separation.local:  # separation is harmless so far
        sentence = (
            f"Still learning: the test cost is {_format_cost(test.cost[-1])}, its lowest so far. "
            f"{'The' if separation.complete else 'Some'} classes are separable, so a long run would need a penalty."
        )
        return Diagnosis("separable", True, sentence, Remedy(""))
    feature_clause = f" by {separation.features[0]:.30}" if len(separation.features) == 1 else ""
    row_clause = "every training row" if separation.complete else "some of the training rows"
    sentence = (
        f"Separable: {row_clause} can be classed with certainty{feature_clause}, so the cost has no lowest point and "
        f"{'a few' if separation.local else 'the'} weights grow for ever."
    )
    remedy = selector.select_first_effective(advice.suggest_separation_remedies(model), selector.is_descending)
    if separation.local and remedy.fix:
        remedy = Remedy(f"{remedy.advice[:-1]}, or leave that feature out.", remedy.fix)
    return Diagnosis("separable", False, sentence, remedy)


def _detect_non_convergence(
    model: LogisticRegression, metrics: ConvergenceMetrics, selector: RemedySelector
) -> Diagnosis | None:
    settings, epoch = model.settings_, int(model.history_.epoch[-1])
    is_newton = settings.optimizer == "newton"
    is_unscaled = metrics.scaling_issue and not settings.standardize and not is_newton and not model.converged_
    if not metrics.is_suboptimal and not (is_unscaled and metrics.optimum_cost is None):
        return None
    decimals = 5 if 0 < metrics.gap < 0.002 else 3
    limit_clause = f"to {_format_cost(metrics.cost - metrics.gap, decimals)}" if metrics.has_minimum else "further"
    cost_clause = f"the {metrics.cost_name} is {_format_cost(metrics.cost, decimals)} and could fall {limit_clause}"
    is_healthy = bool(metrics.progress >= MIN_HEALTHY_PROGRESS)

    kind, remedies = "descending", list(advice.suggest_slow_descent_remedies(model))
    if epoch < settings.epochs and (settings.tolerance or settings.target_cost):
        sentence = f"Stopped while descending, at epoch {epoch:,}: {cost_clause}."
        fix = {"tolerance": 0.0, "target_cost": 0.0}
        remedies = [Remedy("Turn off the tolerance and the target cost to go on.", fix)]
    elif not is_newton and compute_final_rate(model) < 0.05 * settings.learning_rate:
        sentence = f"Stalled while descending: decay has all but used up the learning rate, and {cost_clause}."
        remedies.insert(0, Remedy("Try a decay of 1.", {"decay": 1.0}))
    elif is_unscaled:
        kind = "unscaled"
        is_healthy = False
        sentence = f"Slowed by unscaled features: {cost_clause}; {metrics.scaling_issue}."
        remedies.insert(0, advice.suggest_standardization(model))
    else:
        progress_clause = ""
        if metrics.optimum_cost is not None and metrics.progress > 0:
            progress_clause = f", {min(metrics.progress, 0.99):.0%} of the way from guessing to the best fit"
        sentence = f"Still descending{progress_clause}: {cost_clause}."
        if metrics.has_minimum:
            if not is_newton and not advice.is_rate_too_low(model):
                remedies.append(advice.NEWTON_REMEDY)
            goal_cost = metrics.cost - metrics.gap + min(metrics.tolerance, metrics.gap) / 10
            remedy = selector.select_training_remedy(remedies, target_cost=goal_cost)
            return Diagnosis(kind, is_healthy, sentence, remedy)
    # No trial verifies this advice, so it is given only where the optimum cannot overfit.
    suggests_newton = not is_newton and metrics.optimum_cost is None and not advice.can_overfit(model)
    fallback_advice = advice.NEWTON_REMEDY.advice if suggests_newton else ""
    return Diagnosis(kind, is_healthy, sentence, selector.select_training_remedy(remedies, fallback_advice))


def _detect_underfitting(
    model: LogisticRegression,
    metrics: ConvergenceMetrics,
    train: Metrics,
    test: Metrics | None,
    selector: RemedySelector,
) -> Diagnosis | None:
    """Detect a penalty under which the loss decreases by less than half as much as under a weak one."""
    loss_decrease = metrics.null_cost - metrics.loss
    if not model.settings_.penalised or metrics.optimum_cost is None or loss_decrease > metrics.null_cost / 2:
        return None
    X, y = selector.training
    weaker_fit = model.fit_copy(X, y, **EXACT_FIT_PARAMETERS | advice.reduce_penalties(model))
    loss = compute_unpenalized_loss(model.build_problem(X, y), model.convert_weights_from(weaker_fit))
    gain = metrics.loss - loss
    # The test set shows whether the gain is real. Without one, noise may explain up to weights / rows.
    is_real = selector.has_lower_test_cost(weaker_fit) if test else gain > len(model.weights_) / train.row_count
    if gain < max(loss_decrease, metrics.tolerance) or not is_real:
        return None
    sentence = (
        f"Underfitting: the penalty is too strong, and holds the weights near zero. The {metrics.loss_name} is "
        f"{_format_cost(metrics.loss)}, where a lighter penalty reaches {_format_cost(loss)}."
    )
    remedy = selector.select_first_effective(advice.suggest_underfitting_remedies(model), selector.has_lower_objective)
    return Diagnosis("underfitting", False, sentence, remedy)


def _detect_guessing(
    model: LogisticRegression,
    metrics: ConvergenceMetrics,
    train: Metrics,
    optimum: LogisticRegression | None,
    selector: RemedySelector,
) -> Diagnosis | None:
    settings, counts = model.settings_, model.class_counts_
    accuracy, majority_accuracy = train.accuracy[-1], counts.max() / counts.sum()
    is_uninformative = bool(
        metrics.loss > 0.98 * metrics.null_cost and (settings.class_weight or accuracy < majority_accuracy + 0.15)
    )
    if (
        is_uninformative
        and advice.is_imbalanced(model)
        and (p := (optimum or model).statistics().lr_p) < SIGNIFICANCE_LEVEL
    ):
        sentence = (
            f"Converged on a real but small effect ({format_p_value(p)}): the features shift the probability, "
            "though too little to beat always saying the commonest class."
        )
        return Diagnosis("converged", True, sentence, Remedy("The Model page gives its size."))
    # Balanced class weights lower the accuracy by design.
    if not settings.class_weight and 1 - accuracy >= 0.97 * (1 - majority_accuracy):
        verdict = "No better than guessing"
        baseline = f"always saying the commonest class gets {majority_accuracy:.0%}"
        evidence = f"{accuracy:.0%} of the training rows are right, and {baseline}"
    elif is_uninformative:
        verdict = "Hardly better than guessing"
        baseline = f"ignoring the features gives {_format_cost(metrics.null_cost)}"
        evidence = f"the {metrics.loss_name} is {_format_cost(metrics.loss)}, and {baseline}"
    else:
        return None

    fallback_advice = "These features may say little about the target: try others." if is_uninformative else ""
    remedy = selector.select_first_effective(
        advice.suggest_guessing_remedies(model, is_uninformative), selector.has_higher_mean_recall, fallback_advice
    )
    if remedy is advice.DEGREE_REMEDY:
        verdict += ", because a straight line cannot part these classes"
    return Diagnosis("guessing", False, f"{verdict}: {evidence}.", remedy)


def _describe_convergence(model: LogisticRegression, metrics: ConvergenceMetrics) -> Diagnosis:
    name, cost = metrics.cost_name, _format_cost(metrics.cost)
    if metrics.optimum_cost is None and not model.converged_:
        sentence = f"Nearly level: the {name} is {cost}, and hardly falls any more."
        hint = "" if advice.can_overfit(model) else "Newton's method gives the exact optimum."
        return Diagnosis("converged", True, sentence, Remedy(hint))
    if metrics.optimum_cost is None:
        cost_clause = f"the {name} has levelled off at {cost}"
    elif metrics.gap < 0.0005:
        cost_clause = f"the {name} is {cost}, the same as at the exact optimum"
    else:
        cost_clause = f"the {name} is {cost}, within {_format_cost(metrics.gap)} of the exact optimum"
    return Diagnosis("converged", True, f"Converged: {cost_clause}.", Remedy("More training would hardly lower it."))


def _format_cost(value: float, decimals: int = 3) -> str:
    return f"{value:.{decimals}f}" if value < 10 else format_number(value)
