"""Remedies for a diagnosed run, each verified by a trial fit before it is suggested.

A remedy that helps on the training set is rejected if its trial performs worse on the test set.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from logreg.analysis.curves import compute_history_metrics
from logreg.errors import DataError
from logreg.estimator import LogisticRegression
from logreg.formatting import format_number

MAX_EPOCHS = 100_000  # the largest `epochs` that a remedy may suggest
MAX_TRIAL_WORK = 5e7  # rows × weights × epochs; exceeded only by a trial no longer than the run itself
TEST_COST_TOLERANCE = 0.01  # the largest rise in test cost that a remedy may cause
TEST_ACCURACY_TOLERANCE = 0.02  # the largest fall in test accuracy; one row is always tolerated

type Rows = tuple[pd.DataFrame, pd.Series]
type EstimatorFactory = Callable[[dict[str, Any]], LogisticRegression]  # from a remedy's `fix`, unfitted


@dataclass(frozen=True)
class Remedy:
    advice: str
    fix: dict[str, Any] = field(default_factory=dict)  # the setting changes that implement `advice`


DEGREE_REMEDY = Remedy("Let the boundary curve: try degree 2.", {"degree": 2})
NEWTON_REMEDY = Remedy("Newton's method goes straight to the optimum.", {"optimizer": "newton"})
CLASS_WEIGHT_REMEDY = Remedy(
    "Balanced class weights catch more of the rarer rows, at a cost in accuracy.", {"class_weight": "balanced"}
)
WORSE_ON_TEST_ROWS = "The usual remedies do worse on the test rows."


@dataclass(frozen=True, eq=False)
class RemedySelector:
    """Evaluates remedies by refitting `model` with their settings."""

    model: LogisticRegression
    training: Rows
    test: Rows | None
    is_enabled: bool = True  # if False, no trial is run and no remedy is suggested
    create_estimator: EstimatorFactory | None = None  # by default, `model`'s parameters updated with the fix

    def select_first_effective(
        self,
        remedies: Iterable[Remedy],
        is_improvement: Callable[[LogisticRegression], bool],
        fallback_advice: str = "",
        alternatives: Iterable[Remedy] = (),
        is_sufficient: Callable[[LogisticRegression], bool] = lambda _: True,
    ) -> Remedy:
        """Return the first remedy that `is_improvement` and `is_sufficient`, or else the first improvement.

        If every improvement degrades the test metrics, return the best of `alternatives`.
        If there is no improvement, return `fallback_advice` with an empty fix.
        """
        if not self.is_enabled:
            return Remedy("")
        accepted, rejected = [], []
        for remedy in remedies:
            if (trial := self._fit_trial(remedy)) is None or not is_improvement(trial):
                continue
            if self._is_worse_on_test_set(trial):
                rejected.append(remedy)
            elif is_sufficient(trial):
                return remedy
            else:
                accepted.append(remedy)
        if accepted:
            return accepted[0]
        return self.select_by_test_cost(alternatives, WORSE_ON_TEST_ROWS) if rejected else Remedy(fallback_advice)

    def select_training_remedy(
        self, remedies: Iterable[Remedy], fallback_advice: str = "", target_cost: float = np.inf
    ) -> Remedy:
        """Return a remedy that lowers the cost, to `target_cost` if any can. Where that overfits, try a penalty."""

        def is_at_target(trial: LogisticRegression) -> bool:
            return self._compute_objective(trial, trial.weights_) <= target_cost

        stronger = suggest_stronger_penalties(self.model) if can_overfit(self.model) else ()
        alternatives = (Remedy(f"A closer fit would overfit. {remedy.advice}", remedy.fix) for remedy in stronger)
        return self.select_first_effective(
            remedies, self.has_lower_objective, fallback_advice, alternatives, is_at_target
        )

    def select_by_test_cost(self, remedies: Iterable[Remedy], fallback_advice: str) -> Remedy:
        """Return the remedy with the lowest test cost. The first to lower it could be strong enough to underfit."""
        if not self.is_enabled:
            return Remedy("")
        best, min_cost = Remedy(fallback_advice), self._compute_test_cost(self.model)
        for remedy in remedies:
            if (trial := self._fit_trial(remedy)) is None or self._is_worse_on_test_set(trial):
                continue
            if (cost := self._compute_test_cost(trial)) < min_cost:
                best, min_cost = remedy, cost
        return best

    def has_lower_objective(self, trial: LogisticRegression) -> bool:
        return self._compute_objective(trial, trial.weights_) < 0.999 * self._compute_objective(
            self.model, self.model.weights_
        )

    def is_descending(self, trial: LogisticRegression) -> bool:
        """Return whether `trial` decreases its own objective, for a remedy that changes the objective."""
        middle_weights = trial.history_.weights[len(trial.history_.weights) // 2]
        start, middle, end = (
            self._compute_objective(trial, w) for w in (trial.history_.weights[0], middle_weights, trial.weights_)
        )
        return end < start and end < 1.05 * middle

    def has_lower_test_cost(self, trial: LogisticRegression) -> bool:
        return self._compute_test_cost(trial) < self._compute_test_cost(self.model)

    def has_higher_mean_recall(self, trial: LogisticRegression) -> bool:
        return (
            self._compute_mean_recall(trial, self.training)
            > self._compute_mean_recall(self.model, self.training) + 0.02
        )

    def _is_worse_on_test_set(self, trial: LogisticRegression) -> bool:
        """Return whether `trial` is worse on the test set. A change of class weights is judged by mean recall."""
        if self.test is None or not len(self.test[1]):
            return False
        if trial.class_weight != self.model.class_weight:
            return self._compute_mean_recall(trial, self.test) < self._compute_mean_recall(self.model, self.test)
        before, after = (compute_history_metrics(model, *self.test, model.weights_) for model in (self.model, trial))
        lost_row_count = before.correct_count[0, 0] - after.correct_count[0, 0]
        is_less_accurate = lost_row_count > max(1, TEST_ACCURACY_TOLERANCE * before.row_count)
        return bool(is_less_accurate or after.cost[0] > before.cost[0] + TEST_COST_TOLERANCE)

    def _fit_trial(self, remedy: Remedy) -> LogisticRegression | None:
        """Fit the model with `remedy` applied. Return None if the fit is invalid or exceeds `MAX_TRIAL_WORK`."""
        model, epochs = self.model, self.model.settings_.epochs
        if remedy.fix.get("epochs", epochs) > max(epochs, MAX_TRIAL_WORK / (model.n_rows_ * len(model.weights_))):
            return None
        try:
            if self.create_estimator:
                return self.create_estimator(remedy.fix).fit_copy(*self.training)
            return model.fit_copy(*self.training, **remedy.fix)
        except DataError:
            return None

    def _compute_objective(self, model: LogisticRegression, weights: np.ndarray) -> float:
        return float(model.objective(*self.training, weights)[0])

    def _compute_test_cost(self, model: LogisticRegression) -> float:
        if self.test is None:
            return np.inf
        return float(compute_history_metrics(model, *self.test, model.weights_).cost[0])

    def _compute_mean_recall(self, model: LogisticRegression, rows: Rows) -> float:
        X, y = rows
        return float(pd.Series(model.predict(X) == np.asarray(y)).groupby(np.asarray(y)).mean().mean())


def suggest_instability_remedies(model: LogisticRegression, is_unscaled: bool, is_severe: bool) -> Iterator[Remedy]:
    """Yield standardisation and lower learning rates. If `is_severe`, the rate is capped at the stable rate."""
    settings = model.settings_
    if is_unscaled:
        yield suggest_standardization(model)
    rate = min(settings.learning_rate / 3, _estimate_stable_rate(model)) if is_severe else settings.learning_rate / 3
    for lower_rate in (_round_rate(rate), _round_rate(rate / 10)):
        if settings.epochs < 100:  # shorter steps need more of them
            yield Remedy(
                f"Try a learning rate of {format_number(lower_rate)} for 100 epochs.",
                {"learning_rate": lower_rate, "epochs": 100},
            )
        yield Remedy(f"Try a learning rate of {format_number(lower_rate)}.", {"learning_rate": lower_rate})


def suggest_slow_descent_remedies(model: LogisticRegression) -> Iterator[Remedy]:
    """Yield a higher learning rate, more epochs, and their combinations."""
    settings, typical_rate = model.settings_, _estimate_typical_rate(model)
    # Small batches would jitter at three times the rate.
    max_raisable_rate = typical_rate / 2 if is_batched(model) else 2 * typical_rate
    rate = _round_rate(max(typical_rate, 3 * settings.learning_rate))
    is_too_low = is_rate_too_low(model)
    can_raise_rate = (
        settings.optimizer != "newton"
        and settings.learning_rate < max_raisable_rate
        and (is_too_low or settings.epochs >= 20)
    )
    rate_advice = (
        f"The learning rate is too low: try {format_number(rate)}"
        if is_too_low
        else f"Try a learning rate of {format_number(rate)}"
    )
    if can_raise_rate:
        yield Remedy(f"{rate_advice}.", {"learning_rate": rate})
    for epochs in sorted({min(factor * settings.epochs, MAX_EPOCHS) for factor in (10, 100)} - {settings.epochs}):
        if not is_too_low:
            yield Remedy(f"Try {epochs:,} epochs.", {"epochs": epochs})
        if can_raise_rate:
            yield Remedy(f"{rate_advice}, for {epochs:,} epochs.", {"learning_rate": rate, "epochs": epochs})
    if is_too_low and settings.epochs < MAX_EPOCHS:  # a penalty or unscaled features may allow no higher rate
        epochs = min(10 * settings.epochs, MAX_EPOCHS)
        yield Remedy(f"Try {epochs:,} epochs.", {"epochs": epochs})


def suggest_separation_remedies(model: LogisticRegression) -> Iterator[Remedy]:
    """Yield decreasing L2 penalties. Descent converges slowly for the weakest, so that one uses Newton's method."""
    yield from _suggest_l2_penalties(model, 0.01, 0.001)
    yield Remedy("Try an L2 penalty of 0.0001, with Newton's method.", {"l2": 0.0001, "optimizer": "newton"})


def suggest_underfitting_remedies(model: LogisticRegression) -> Iterator[Remedy]:
    penalties_by_name = reduce_penalties(model)
    description = " and ".join(
        f"an {name.upper()} penalty of {format_number(strength)}" for name, strength in penalties_by_name.items()
    )
    if is_rate_too_low(model):  # as a strong penalty needs it to be
        rate = _round_rate(_estimate_typical_rate(model))
        yield Remedy(
            f"Try {description}, at a rate of {format_number(rate)}.", penalties_by_name | {"learning_rate": rate}
        )
    yield Remedy(f"Try {description}.", penalties_by_name)


def reduce_penalties(model: LogisticRegression) -> dict[str, float]:
    """Return each non-zero penalty at a tenth of its strength, and at most 0.01."""
    strengths = {"l1": model.settings_.l1, "l2": model.settings_.l2}
    return {name: min(float(f"{strength / 10:.1g}"), 0.01) for name, strength in strengths.items() if strength}


def suggest_guessing_remedies(model: LogisticRegression, is_uninformative: bool) -> Iterator[Remedy]:
    """Yield remedies for baseline accuracy. Class weights cannot help if the model `is_uninformative`."""
    settings = model.settings_
    if len(model.class_counts_) == 2 and abs(model.threshold - 0.5) > 0.1:
        yield Remedy("Try a threshold of 0.5.", {"threshold": 0.5})
    if settings.penalised:
        yield Remedy("The penalty is too strong: try without it.", {"l1": 0.0, "l2": 0.0})
    if not settings.class_weight and not is_uninformative and is_imbalanced(model):
        yield CLASS_WEIGHT_REMEDY
    if settings.degree == 1 and 1 <= len(model.encoder_.numeric_columns) <= 10:
        yield DEGREE_REMEDY


def _suggest_l2_penalties(model: LogisticRegression, *strengths: float) -> Iterator[Remedy]:
    settings = model.settings_
    for l2 in strengths:
        advice = f"Try an L2 penalty of {format_number(l2)}"
        if settings.optimizer == "newton" or settings.learning_rate <= _estimate_stable_rate(model):
            yield Remedy(f"{advice}.", {"l2": l2})
        else:  # an objective without a minimum masks an excessive rate
            rate = _round_rate(_estimate_typical_rate(model))
            yield Remedy(f"{advice}, at a rate of {format_number(rate)}.", {"l2": l2, "learning_rate": rate})


def suggest_stronger_penalties(model: LogisticRegression) -> Iterator[Remedy]:
    return _suggest_l2_penalties(model, *(l2 for l2 in (0.001, 0.01, 0.1) if l2 > model.settings_.l2))


def can_overfit(model: LogisticRegression) -> bool:
    """Return whether there are enough weights to overfit. Fitting noise lowers the cost by about weights / rows."""
    return len(model.weights_) - 3 >= 0.025 * model.n_rows_


def suggest_standardization(model: LogisticRegression) -> Remedy:
    rate = _round_rate(min(_estimate_typical_rate(model), _estimate_stable_rate(model)))
    return Remedy(f"Standardise, at a rate of {format_number(rate)}.", {"standardize": True, "learning_rate": rate})


def is_batched(model: LogisticRegression) -> bool:
    return (model.settings_.batch_size or model.n_rows_) < model.n_rows_


def is_imbalanced(model: LogisticRegression) -> bool:
    counts = model.class_counts_
    return bool(counts.max() / counts.sum() > 1.3 / len(counts))


def is_rate_too_low(model: LogisticRegression) -> bool:
    return model.settings_.optimizer != "newton" and model.settings_.learning_rate < _estimate_typical_rate(model)


def _estimate_typical_rate(model: LogisticRegression) -> float:
    """Return a learning rate that suits the optimizer and batch size on standardised features."""
    settings = model.settings_
    batch_count = model.n_rows_ / (settings.batch_size or model.n_rows_)
    return (0.5 if settings.optimizer == "gd" else 0.1) / max(batch_count, 1) ** 0.75


def _estimate_stable_rate(model: LogisticRegression) -> float:
    """Return a high learning rate that does not overshoot. An L2 penalty alone diverges above 2 / l2."""
    return min(3 * _estimate_typical_rate(model), 1 / (model.settings_.l2 or 1e-9))


def _round_rate(rate: float) -> float:
    """Round `rate` to the nearest of 1, 2, 3 and 5 times a power of ten."""
    rate = max(rate, 1e-9)
    power = int(np.floor(np.log10(rate)))
    return min((float(f"{digit}e{power}") for digit in (1, 2, 3, 5, 10)), key=lambda candidate: abs(candidate - rate))
