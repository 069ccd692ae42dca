"""Replays one update of a run, and returns its intermediate values, formulas and source code."""

import inspect
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from logreg.estimator import LogisticRegression
from logreg.estimator.hyperparameters import validate_range
from logreg.estimator.rounding import SCORE_TOLERANCE, clear_residue
from logreg.formatting import format_label
from logreg.limits import MAX_NEWTON_PARAMETERS
from logreg.trainer import gradient, losses, optimizers
from logreg.trainer.constraints import apply_l1_step
from logreg.trainer.descent import run_descent, run_updates
from logreg.trainer.hessian import compute_hessian
from logreg.trainer.kernels.jit import make_read_only
from logreg.trainer.kernels.specialisation import pad_narrow_problem
from logreg.trainer.lbfgs import STEPS_PER_ITERATION, fit_lbfgs
from logreg.trainer.multiclass import ordinal_loss, predict_probabilities, softmax, softmax_loss
from logreg.trainer.newton import compute_newton_step, evaluate_objective
from logreg.trainer.problem import Problem, apply_score_matrix
from logreg.trainer.state import History, TrainState

SCORE_FORMULA = r"s_i = b + w \cdot x_i"
GRADIENT_FORMULA = r"g = \frac{1}{n} \sum_i r_i \, x_i"
FAMILIES: dict[str, tuple[list[Any], list[str]]] = {
    "binary": (
        [losses.binary_loss],
        [SCORE_FORMULA, r"p_i = \sigma(s_i) = \frac{1}{1 + e^{-s_i}}", "r_i = p_i - t_i"],
    ),
    "softmax": (
        [softmax, softmax_loss],
        [
            r"s_{ik} = b_k + w_k \cdot x_i",
            r"p_{ik} = \frac{e^{s_{ik}}}{\sum_l e^{s_{il}}}",
            "r_{ik} = p_{ik} - t_{ik}",
        ],
    ),
    "ordinal": (
        [ordinal_loss],
        [
            r"s_{ik} = b_k + w \cdot x_i",
            r"P(y_i > k) = \sigma(s_{ik})",
            r"r_i = \sigma(s_{i,y_i-1}) + \sigma(s_{i,y_i}) - 1",
        ],
    ),
}
UPDATE_RULES: dict[str, tuple[Any, list[str]]] = {
    "gd": (optimizers.gradient_descent, [r"w \leftarrow w - \eta \, g"]),
    "momentum": (optimizers.momentum, [r"v \leftarrow \beta \, v + g", r"w \leftarrow w - \eta \, v"]),
    "adam": (
        optimizers.adam,
        [
            r"m \leftarrow 0.9 \, m + 0.1 \, g \qquad v \leftarrow 0.999 \, v + 0.001 \, g^2",
            r"w \leftarrow w - \eta \, \frac{m / (1 - 0.9^t)}{\sqrt{v / (1 - 0.999^t)} + 10^{-8}}",
        ],
    ),
    "newton": (compute_newton_step, [r"H = \nabla^2 \mathrm{cost}", r"w \leftarrow w - \eta \, H^{-1} g"]),
}
SHRINK_FORMULA = r"w \leftarrow \mathrm{sign}(w) \, \max(|w| - \text{the step's share of } \lambda_1,\ 0)"


@dataclass(frozen=True, eq=False)
class WorkedStep:
    update: int  # 1-based
    batch_size: int
    rate: float  # for Newton, the line search's step length
    rows: pd.DataFrame  # the batch's first rows: the terms as trained, score, probability, target, residual
    weights: pd.DataFrame  # term, before, gradient, change, after
    optimizer_state: pd.DataFrame  # term, gradient, and the momentum or Adam state before and after; otherwise empty
    caption: str  # a caption that names the class of `probability` and `target`
    formula: tuple[str, ...]  # LaTeX
    source: str


@dataclass(frozen=True, eq=False)
class _Update:
    batch: np.ndarray  # row indices
    gradient: np.ndarray
    rate: float
    after: np.ndarray
    caveat: str = ""
    optimizer_state: dict[str, np.ndarray] = field(default_factory=dict)


def compute_worked_step(model: LogisticRegression, X: Any, y: Any, step: int, max_rows: int = 4) -> WorkedStep:
    """Return the update that follows history step `step`, by replaying the run on its training rows.

    For the last step, this is the update that would have come next.
    """
    problem, history, settings = model.build_problem(X, y), model.history_, model.settings_
    step = validate_range("step", step, int, -len(history.update), len(history.update) - 1)
    update_count, before = int(history.update[step]), history.weights[step]
    if settings.optimizer == "newton":
        update = _compute_newton_update(model, problem, step)
    else:
        update = _compute_descent_update(model, problem, update_count)
    rows, caption = _build_row_table(
        model, problem, before, update.batch[: validate_range("max_rows", max_rows, int, 0, 1e18)]
    )
    weights, optimizer_state = _build_update_tables(model, problem, before, update)
    return WorkedStep(
        update=update_count + 1,
        batch_size=len(update.batch),
        rate=update.rate,
        rows=rows,
        weights=weights,
        optimizer_state=optimizer_state,
        caption=caption + update.caveat,
        formula=_build_formulas(model),
        source=_get_source(model),
    )


def _build_update_tables(
    model: LogisticRegression, problem: Problem, before: np.ndarray, update: _Update
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the weight table and the optimizer-state table, with floating-point residue replaced by 0."""
    magnitudes = np.ones(len(before))  # the largest magnitude of each weight's term
    magnitudes[problem.weight_indices[:, 1:]] = np.maximum(problem.X.max(axis=0), -problem.X.min(axis=0))
    gradient = {"term": model.parameter_names_, "gradient": clear_residue(update.gradient, magnitudes)}
    values = {"before": before, "change": update.after - before, "after": update.after}
    weights = pd.DataFrame(gradient | {name: clear_residue(value, 1 / magnitudes) for name, value in values.items()})
    optimizer_state = {}
    for name, value in update.optimizer_state.items():
        is_squared = model.settings_.optimizer == "adam" and name.startswith("v")
        optimizer_state[name] = clear_residue(value, SCORE_TOLERANCE * magnitudes**2 if is_squared else magnitudes)
    weights = weights[["term", "before", "gradient", "change", "after"]]
    return weights, pd.DataFrame(gradient | optimizer_state if optimizer_state else {})


def compute_unrecorded_updates(model: LogisticRegression, X: Any, y: Any, epoch: float, radius: int) -> History:
    """Return the updates within `radius` updates of `epoch` that the history omits, by replaying the run."""
    history = model.history_
    last_update = int(history.update[-1])
    centre = round(np.interp(epoch, history.epoch, history.update))
    window = np.arange(max(centre - radius, 0), min(centre + radius, last_update) + 1)
    updates = np.setdiff1d(window, history.update)
    if model.settings_.optimizer == "newton" or not len(updates):
        return History(history.update[:0], history.epoch[:0], history.weights[:0])
    problem, update_count = model.build_problem(X, y), int(updates[0]) - 1
    state = _rebuild_train_state(model, problem, update_count)
    return History(updates, updates / state.batches.per_epoch, _resume_descent(problem, state, update_count, updates))


def _rebuild_train_state(model: LogisticRegression, problem: Problem, updates: int) -> TrainState:
    _, state = run_descent(
        problem, model.settings_.to_descent_settings(len(problem.y)), model.history_.weights[0], updates
    )
    return state


def _resume_descent(problem: Problem, state: TrainState, update_count: int, updates: np.ndarray) -> np.ndarray:
    """Continue from `update_count` updates, and return the weights after each number of `updates`."""
    weights = np.empty((len(updates), len(state.weights)))
    padded = pad_narrow_problem(problem, state.batches.size)
    run_updates(padded, state, update_count, int(updates[-1]), make_read_only(updates.astype(np.int64)), weights)
    return weights[:, : len(problem.l1)]


def _compute_descent_update(model: LogisticRegression, problem: Problem, update_count: int) -> _Update:
    settings = model.settings_.to_descent_settings(len(problem.y))
    state = _rebuild_train_state(model, problem, update_count)
    unpadded = slice(len(problem.l1))
    buffers = {}  # keyed by the symbol in the formula
    if model.settings_.optimizer == "momentum":
        buffers = {"v": state.optimizer.velocity[unpadded]}
    elif model.settings_.optimizer == "adam":
        buffers = {"m": state.optimizer.velocity[unpadded], "v": state.optimizer.square[unpadded]}
    before = {symbol: values.copy() for symbol, values in buffers.items()}
    _resume_descent(problem, state, update_count, np.array([update_count + 1]))
    optimizer_state: dict[str, np.ndarray] = {}
    for symbol, values in buffers.items():
        optimizer_state |= {f"{symbol} before": before[symbol], f"{symbol} after": values}
    start = update_count % state.batches.per_epoch * settings.batch_size
    batch = state.batches.order[start : start + settings.batch_size].astype(int)
    return _Update(
        batch,
        state.gradient[unpadded],
        settings.learning_rate * settings.decay**update_count,
        state.weights[unpadded],
        optimizer_state=optimizer_state,
    )


def _compute_newton_update(model: LogisticRegression, problem: Problem, step: int) -> _Update:
    history = model.history_
    evaluation = evaluate_objective(problem, history.weights[step].copy())
    following = history.weights[history.update == history.update[step] + 1]
    if len(evaluation.weights) > MAX_NEWTON_PARAMETERS:
        after = following[0] if len(following) else fit_lbfgs(problem, evaluation.weights, 1).path[-1]
        caveat = f" With so many weights, this is up to {STEPS_PER_ITERATION} steps of L-BFGS, which estimates H."
        return _Update(np.arange(len(problem.y)), evaluation.gradient, 1.0, after, caveat)
    full_step, _ = compute_newton_step(problem, evaluation, compute_hessian(problem, evaluation.weights))
    after = following[0] if len(following) else evaluation.weights + full_step
    rate, caveat = 1.0, ""
    if np.abs(full_step).max() > 1e-9:
        rate = float((after - evaluation.weights) @ full_step / (full_step @ full_step))
    if model.settings_.firth:
        rate, caveat = 1.0, " Firth's fit adds the pull of its prior to this gradient."
    elif np.abs(after - evaluation.weights - rate * full_step).max() > 1e-3 * np.abs(full_step).max() + 1e-9:
        rate, caveat = 1.0, " With so much data, this step used a quick estimate in place of H."
    return _Update(np.arange(len(problem.y)), evaluation.gradient, rate, after, caveat)


def _build_formulas(model: LogisticRegression) -> tuple[str, ...]:
    settings = model.settings_
    gradient_formula = GRADIENT_FORMULA.replace("r_i", r"c_i \, r_i") if settings.class_weight else GRADIENT_FORMULA
    if settings.l2:
        gradient_formula += r" + \lambda_2 w"
    update_formulas = [line.replace(r"\beta", f"{settings.momentum:g}") for line in UPDATE_RULES[settings.optimizer][1]]
    formula = (*FAMILIES[model.family_][1], gradient_formula, *update_formulas)
    return (*formula, SHRINK_FORMULA) if settings.l1 else formula


def _get_source(model: LogisticRegression) -> str:
    """Return the source of the gradient's three stages, the family's loss and the update rule."""
    loss, rule = FAMILIES[model.family_][0], UPDATE_RULES[model.settings_.optimizer][0]
    functions: list[Any] = [gradient.compute_scores, *loss, gradient.compute_residuals, gradient.add_gradient, rule]
    if model.settings_.l1 and model.settings_.optimizer != "newton":
        functions.append(apply_l1_step)
    return "\n\n".join(re.sub(r"^@\w+\n", "", inspect.getsource(function)) for function in functions)


def _build_row_table(
    model: LogisticRegression, problem: Problem, weights: np.ndarray, batch: np.ndarray
) -> tuple[pd.DataFrame, str]:
    """Return the rows' terms, score, probability, target and residual for the last class, and a caption."""
    design, labels = problem.X[batch], problem.y[batch]
    scores = apply_score_matrix(design, model.to_score_matrix(weights))
    probabilities = predict_probabilities(problem.family, scores)
    last_class = len(model.order_) - 1
    columns = {"score": scores[-1], "probability": probabilities[:, -1], "target": (labels == last_class).astype(int)}
    residual = columns["probability"] - columns["target"]
    caption = f"The probability and the target are those of the class {format_label(model.order_[-1])}."
    if model.family_ == "ordinal":
        signs = np.sign(np.arange(last_class + 1) - labels[:, None])
        residual = (probabilities * signs).sum(axis=1)
        caption += " The residual is the probability of a class above the row's own, less that of one below."
    # A term may itself be called score or target.
    reserved_names = {*columns, "residual"}
    names = [f"{name} (feature)" if name in reserved_names else name for name in model.feature_names_]
    terms = pd.DataFrame(design, columns=names, index=batch)
    return terms.assign(**columns, residual=residual), caption
