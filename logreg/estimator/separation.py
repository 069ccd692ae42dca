"""Detection of separation, where some rows can be classified with certainty and the likelihood has no maximum."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from logreg.estimator.terms import Term
from logreg.estimator.training import EncodedRows, make_problem
from logreg.formatting import format_list
from logreg.trainer.algebra import find_independent_columns, solve_cholesky
from logreg.trainer.newton import Solution, evaluate_objective, fit_newton
from logreg.trainer.problem import Family, Problem

MAX_SEPARATION_CHECK_WORK = 5e8  # rows × weights², up to which an unfinished run is checked for separation
# The same in the subsample, for over two classes: without `_has_overlap_near_boundary`, every run pays about 0.1 s.
MAX_MULTICLASS_SAMPLE_WORK = 5e7


@dataclass(frozen=True)
class Separation:
    complete: bool  # every row is classified correctly; otherwise only some rows are certain
    features: tuple[str, ...]  # the separating terms, strongest first
    local: bool = False  # only indicators' weights diverge, as when a level lacks a class

    @property
    def note(self) -> str:
        kind, rows = ("Complete", "every row") if self.complete else ("Partial", "some rows")
        if self.local:
            result = "some weights grow without limit. Their odds ratios and standard errors are withheld"
        else:
            result = "the weights grow without limit. Odds ratios, standard errors and AIC are withheld"
        return (
            f"{kind} separation by {format_list(self.features)}: the class of {rows} can be told with certainty, "
            f"so {result}. "
            "Add an l2 penalty, or leave out a feature that gives the answer away."
        )


def detect_separation(rows: EncodedRows, solution: Solution, cost: float) -> Solution | None:
    """Return a fit that proves separation, or None: `solution`, or a Newton fit if the problem is small enough.

    The separation is partial if the result has a `separating_direction`, and otherwise complete.
    """
    if rows.is_completely_separated(cost):
        return solution._replace(separating_direction=None)
    if solution.separating_direction is not None:
        return solution
    weights = solution.path[-1]
    if not can_check_separation(rows, len(weights)):
        return None
    if rows.family == Family.BINARY and _has_overlap_near_boundary(rows, weights):
        return None
    problem = make_problem(rows)
    start = weights if cost < np.log(rows.n_classes) else problem.make_neutral_weights()
    # If the classes overlap in a subsample, they overlap in all the rows.
    stride = _choose_sample_stride(rows, len(weights))
    if _has_optimum(problem.select_rows(slice(None, None, stride)), start):
        return None
    iterate = evaluate_objective(problem, problem.make_neutral_weights())
    exact = fit_newton(problem, iterate, 200, lambda iterate: rows.is_completely_separated(iterate.objective))
    return exact if exact.separating_direction is not None or rows.is_completely_separated(exact.objective) else None


def can_check_separation(rows: EncodedRows, weight_count: int) -> bool:
    """Return whether the model is small enough to check an unfinished run by Newton's method."""
    work = len(rows.y) * weight_count**2
    if work > MAX_SEPARATION_CHECK_WORK:
        return False
    sample_work = work / _choose_sample_stride(rows, weight_count)
    return rows.family == Family.BINARY or sample_work <= MAX_MULTICLASS_SAMPLE_WORK


def _choose_sample_stride(rows: EncodedRows, weight_count: int) -> int:
    return 1 + len(rows.y) // (500 + 30 * weight_count)


def _has_overlap_near_boundary(rows: EncodedRows, weights: np.ndarray) -> bool:
    """Return True if the rows nearest to a binary model's boundary prove a finite optimum, without Newton's method.

    The residuals of a least-squares fit to the labels ±1 are orthogonal to every column. If each has the sign of its
    label, no direction separates the rows. Near the boundary the labels are almost random, so that usually holds.
    """
    count = min(30 + 15 * len(weights), len(rows.y))
    sample = slice(None, None, 1 + len(rows.y) // (20 * count))
    X, y = rows.X[sample], rows.y[sample]
    nearest = np.abs(X.dot(weights[1:]) + weights[0]).argpartition(count - 1)[:count]
    design, signs = np.ones((count, len(weights))), 2.0 * y[nearest] - 1
    design[:, 1:] = X[nearest]
    gram = design.T.dot(design)
    fitted = design.dot(solve_cholesky(gram, signs.dot(design)))
    return bool((signs * fitted).max() < 0.9 and find_independent_columns(gram).all())


def _has_optimum(problem: Problem, start: np.ndarray) -> bool:
    """Return True if a finite optimum is proved.

    On separable rows every Newton step changes some score by at least 1, or by at least 0.5 with several scores.
    """
    tolerance = 0.9 if problem.n_scores == 1 else 0.5
    H = fit_newton(problem, evaluate_objective(problem, start), 10, step_tolerance=tolerance).hessian
    return H is not None and bool(find_independent_columns(H).all())


def describe_separation(problem: Problem, direction: np.ndarray, complete: bool, terms: tuple[Term, ...]) -> Separation:
    """Identify the terms that separate a class alone, or else those that dominate `direction`."""
    low, high = _compute_class_ranges(problem)
    is_disjoint = (high[:, None] < low) | (low[:, None] > high)  # (class, class, term)
    isolates_class = is_disjoint.sum(axis=1) == problem.n_classes - 1  # (class, term)
    separating = isolates_class.all(axis=0) if complete else isolates_class.any(axis=0)

    slopes = direction[problem.weight_indices[:, 1:]]
    effect = np.abs(slopes).max(axis=0) * (high.max(axis=0) - low.min(axis=0))
    if not separating.any():
        separating = effect >= 0.1 * effect.max()
    ranked_indices = [j for j in np.argsort(-effect).tolist() if separating[j]]
    names = _get_separating_term_names(terms, ranked_indices, has_every_class=(high == high.max(axis=0)).all(axis=0))

    def is_indicator(j: int) -> bool:
        """Return whether term j involves a categorical level, or has only two values."""
        return any(level is not None for level in terms[j].levels) or len(np.unique(problem.X[:, j])) == 2

    diverging = np.flatnonzero(effect > 1e-3 * effect.max()).tolist()
    return Separation(complete, names, local=not complete and all(is_indicator(j) for j in diverging))


def _compute_class_ranges(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """Return the minimum and maximum of each term in each class, each (classes, terms)."""
    masks = [(problem.y == k)[:, None] for k in range(problem.n_classes)]
    low = [problem.X.min(axis=0, where=mask, initial=np.inf) for mask in masks]
    high = [problem.X.max(axis=0, where=mask, initial=-np.inf) for mask in masks]
    return np.array(low), np.array(high)


def _get_separating_term_names(
    terms: tuple[Term, ...], separating: list[int], has_every_class: np.ndarray
) -> tuple[str, ...]:
    """Return the names of the `separating` terms, or of their column if no single level is the cause."""
    # A baseline level has no term: where it separates, the weights of levels that have every class move instead.
    whole_effects = {terms[j].columns for j in separating if terms[j].level is not None and has_every_class[j]}
    term_counts, separating_counts = (
        Counter(term.columns for term in terms),
        Counter(terms[j].columns for j in separating),
    )
    whole_effects |= {
        columns for columns, count in separating_counts.items() if count > 1 and count == term_counts[columns]
    }
    return tuple(
        dict.fromkeys(terms[j].effect if terms[j].columns in whole_effects else terms[j].name for j in separating)
    )
