"""Convergence metrics for run diagnosis. "Cost" here is the optimizer's objective, including any penalty."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from logreg.analysis.landscape import get_objective_name
from logreg.estimator import LogisticRegression, Metrics
from logreg.estimator.metrics import compute_objectives
from logreg.estimator.scaling import compute_moments
from logreg.formatting import format_number
from logreg.trainer.newton import evaluate_objective
from logreg.trainer.problem import Problem, flatten_score_matrix

LATE_STEP_COUNT = 30
MAX_SCALE_RATIO = 7  # the aspect ratio of the cost's contours; descent slows by its square


@dataclass(frozen=True)
class ConvergenceMetrics:
    cost_name: str  # the objective's display name
    row_count: int
    initial_cost: float
    cost: float  # final
    loss: float  # final, without the penalty
    optimum_cost: float | None  # None if the optimum was not computed
    has_minimum: bool  # False if `optimum_cost` is unknown, or is an infimum that needs infinite weights
    null_cost: float  # of the intercept-only model
    gap: float  # final cost minus `optimum_cost`; estimated if that is None
    min_cost: float  # over the late steps
    max_cost: float
    max_increase: float  # the largest increase over the late steps
    increase_count: int  # steps of the whole run that raised the cost; 0 unless it is the plain log loss
    overshoot_depth: float  # how far the cost at the midpoint of the next full-batch step is below both its ends
    backtrack_gain: float  # the decrease from moving a quarter of the way back to the initial weights
    scaling_issue: str | None  # a description of badly scaled features

    @property
    def loss_name(self) -> str:
        return self.cost_name.removeprefix("penalised ")

    @property
    def tolerance(self) -> float:
        """The largest cost difference that is invisible on the chart."""
        return 0.002 + 0.01 * min(self.min_cost, self.null_cost)

    @property
    def progress(self) -> float:
        """The fraction of the possible decrease from `null_cost` that is achieved. Fitting the intercept is none."""
        decrease = max(self.null_cost - self.cost, 0)
        return decrease / (decrease + self.gap) if self.gap > 0 else 1.0

    @property
    def is_suboptimal(self) -> bool:
        """Whether the gap is visible, or statistically significant although the features are weak.

        With a deviance over 1 above the lowest, the weights are over a standard error from the optimum.
        """
        if self.gap > self.tolerance:
            return True
        return self.optimum_cost is not None and self.progress < 0.9 and 2 * self.row_count * self.gap > 1


def measure_convergence(
    model: LogisticRegression,
    X: pd.DataFrame,
    y: pd.Series,
    train: Metrics,
    optimum: LogisticRegression | None,
) -> ConvergenceMetrics:
    problem, settings, history = model.build_problem(X, y), model.settings_, model.history_
    late_steps = np.flatnonzero(history.epoch >= 0.75 * history.epoch[-1])[-LATE_STEP_COUNT:]
    steps = np.append(0, late_steps)
    if settings.class_weight:
        costs = compute_objectives(problem, history.weights[steps])
    else:
        costs = train.cost[steps] + problem.compute_penalty(history.weights[steps])
    initial_cost, costs, weights = costs[0], costs[1:], model.weights_

    def compute_cost(weights: np.ndarray) -> float:
        return float(compute_objectives(problem, weights[None])[0])

    gradient = _add_l1_subgradient(evaluate_objective(problem, weights).gradient, problem.l1, weights)
    # The history may skip epochs and so miss a period-2 cycle; evaluating the next step detects it.
    step = compute_final_rate(model) * gradient if settings.optimizer == "gd" else np.zeros(len(gradient))
    overshoot_depth = min(costs[-1], compute_cost(weights - step)) - compute_cost(weights - step / 2)

    mean, deviation = compute_moments(problem.X, np.ones(len(problem.y)))
    optimum_cost = None if optimum is None else compute_cost(model.convert_weights_from(optimum))
    if optimum_cost is not None:
        gap = max(costs[-1] - optimum_cost, 0.0)
    elif model.converged_:
        gap = 0.0
    else:
        # Any step's decrease is a lower bound. These follow the gradient as if the features were z-scores.
        direction = flatten_score_matrix(
            model.to_score_matrix(-gradient) / np.append(1, mean**2 + deviation**2), problem.weight_indices
        )
        decrease = costs[-1] - compute_objectives(problem, weights + np.outer([0.25, 1, 4, 16, 64], direction)).min()
        gap = max(decrease, 3 * (costs[0] - costs[-1]), 0.0)

    class_proportions = np.bincount(problem.y, problem.row_weights) / len(problem.y)
    return ConvergenceMetrics(
        cost_name=get_objective_name(model),
        row_count=len(problem.y),
        initial_cost=initial_cost,
        cost=costs[-1],
        loss=compute_unpenalized_loss(problem, weights),
        optimum_cost=optimum_cost,
        has_minimum=optimum is not None and optimum.separation_ is None,
        null_cost=float(-class_proportions @ np.log(class_proportions)),
        gap=gap,
        min_cost=costs.min(),
        max_cost=costs.max(),
        max_increase=(costs - np.minimum.accumulate(costs)).max(),
        increase_count=int((np.diff(train.cost) > 0).sum()) if get_objective_name(model) == "cost" else 0,
        overshoot_depth=overshoot_depth,
        backtrack_gain=costs[-1] - compute_cost(0.75 * weights + 0.25 * history.weights[0]),
        scaling_issue=_describe_scaling_issue(mean, deviation),
    )


def compute_unpenalized_loss(problem: Problem, weights: np.ndarray) -> float:
    """Return the objective without its penalty."""
    return float((compute_objectives(problem, weights[None]) - problem.compute_penalty(weights[None]))[0])


def compute_final_rate(model: LogisticRegression) -> float:
    """Return the learning rate after decay at the last update."""
    return model.settings_.learning_rate * model.settings_.decay ** int(model.history_.update[-1])


def _add_l1_subgradient(gradient: np.ndarray, l1: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the minimum-norm subgradient of the objective with the L1 penalty."""
    return gradient + np.where(weights == 0, np.clip(-gradient, -l1, l1), l1 * np.sign(weights))


def _describe_scaling_issue(mean: np.ndarray, deviation: np.ndarray) -> str | None:
    """Describe the features' scales, or return None if they are well conditioned."""
    magnitude = np.hypot(mean, deviation)
    # The intercept is a feature that is always 1, and a feature far from 0 is nearly a copy of it.
    if max(magnitude.max(), 1) / min((deviation / np.maximum(magnitude, 1)).min(), deviation.min()) < MAX_SCALE_RATIO:
        return None
    if (ratio := deviation.max() / deviation.min()) >= MAX_SCALE_RATIO:
        return f"the features' scales differ {format_number(ratio, 2)}-fold"
    worst_index = np.abs(np.log(magnitude)).argmax()
    return f"a feature's values are around {format_number(magnitude[worst_index], 2)}, not 1"
