"""The Hessian: the second derivatives of the mean loss, plus the l2 penalty."""

import numpy as np
from scipy.special import softmax

from logreg.trainer.kernels.blocks import compute_block_mean
from logreg.trainer.kernels.matrix_products import compute_gram_matrix
from logreg.trainer.multiclass import MIN_CUT_POINT_GAP
from logreg.trainer.problem import Family, Problem, apply_score_matrix


def compute_bernoulli_variance(scores: np.ndarray) -> np.ndarray:
    """Return p(1 − p), where p = sigmoid(score), without overflow."""
    exponential = np.exp(-np.abs(scores))
    return exponential / (1 + exponential) ** 2


def compute_binary_hessian(problem: Problem, scores: np.ndarray) -> np.ndarray:
    """Return X.T @ diag(p(1 − p)) @ X, where X has a column of ones."""
    return compute_gram_matrix(problem.X, np.sqrt(problem.row_weights * compute_bernoulli_variance(scores)))


def compute_softmax_hessian(problem: Problem, scores: np.ndarray) -> np.ndarray:
    """Return the summed Hessian. The curvature is −pₖpₗ between classes, and pₖ(1 − pₖ) = Σₗ≠ₖ pₖpₗ within one."""
    H = -compute_gram_matrix(problem.X, np.sqrt(problem.row_weights) * softmax(scores, axis=0))
    blocks = H.reshape(problem.weight_indices.shape * 2)  # (class, term, class, term)
    for k in range(problem.n_scores):
        blocks[k, :, k] = 0
        blocks[k, :, k] = -blocks[k].sum(axis=1)
    order = problem.weight_indices.ravel().argsort()
    return H[np.ix_(order, order)]


def compute_ordinal_hessian(problem: Problem, scores: np.ndarray) -> np.ndarray:
    """Return the summed Hessian: a binary model for each cut point's two classes, plus a term for each gap."""
    H = np.zeros((len(problem.l2), len(problem.l2)))
    for k, indices in enumerate(problem.weight_indices):
        is_adjacent = (problem.y == k) | (problem.y == k + 1)
        H[np.ix_(indices, indices)] += compute_binary_hessian(
            problem.select_rows(is_adjacent), scores[k : k + 1, is_adjacent]
        )
        if k > 0:
            gap = max(scores[k - 1, 0] - scores[k, 0], MIN_CUT_POINT_GAP)
            gap_curvature = problem.row_weights[problem.y == k].sum() * np.exp(-gap) / np.expm1(-gap) ** 2
            H[k - 1 : k + 1, k - 1 : k + 1] += gap_curvature * np.array([[1, -1], [-1, 1]])
    return H


def compute_hessian(problem: Problem, weights: np.ndarray) -> np.ndarray:
    """Return the Hessian of the objective at `weights`, without the l1 penalty."""
    compute_family_hessian = (compute_binary_hessian, compute_softmax_hessian, compute_ordinal_hessian)[problem.family]
    matrix = weights[problem.weight_indices]
    H = compute_block_mean(
        lambda block: compute_family_hessian(block, apply_score_matrix(block.X, matrix)) / len(block.y), problem
    )
    if problem.family == Family.SOFTMAX:
        # Adding a constant to every class's weight changes no probability, so the Hessian is singular.
        # Extra curvature in that direction makes it invertible, and changes no Newton step.
        shift_indices = problem.weight_indices.T[:1] if problem.penalised else problem.weight_indices.T
        H[shift_indices[:, :, None], shift_indices[:, None, :]] += H[shift_indices, shift_indices].mean(axis=1)[
            :, None, None
        ]
    return H + np.diag(problem.l2) if problem.penalised else H
