"""Replace floating-point residue by 0, so that a coefficient of 0 is not reported as 2e-19."""

import numpy as np

from logreg.estimator.encoder import Encoder

SCORE_TOLERANCE = 1e-12  # an exact fit's relative error in a score
NULL_SCORE = 1e-14  # a smaller score changes a probability of 0.5 only in its last digits


def clear_residue(values: np.ndarray, scale: np.ndarray | float = 1.0) -> np.ndarray:
    """Return `values` with 0 wherever the magnitude is at most `SCORE_TOLERANCE` × `scale`."""
    return np.where(np.abs(values) <= SCORE_TOLERANCE * scale, 0.0, values)


def subtract_first_class(matrix: np.ndarray) -> np.ndarray:
    """Return a softmax score matrix (..., classes, 1 + terms) relative to its first class."""
    return clear_residue(matrix - matrix[..., :1, :], np.abs(matrix))


def convert_to_original_units(matrix: np.ndarray, encoder: Encoder, term_sizes: np.ndarray) -> np.ndarray:
    """Return `encoder.to_original_units(matrix)`, with 0 for each coefficient that is floating-point residue.

    A coefficient's contribution to the score is its magnitude times `term_sizes`, the root mean square of its term.
    It is residue if it is negligible beside the largest contribution, or if the whole score is below `NULL_SCORE`.
    """
    design_sizes = np.append(1, term_sizes / encoder.units.scale)
    largest = (np.abs(matrix) * design_sizes).max(axis=(-2, -1), keepdims=True)
    reference = np.minimum(largest, 1)  # large contributions may cancel, and leave a score of ordinary size
    matrix = clear_residue(np.where(largest < NULL_SCORE, 0.0, matrix), reference / design_sizes)
    if encoder.origin:  # the reported terms are products of uncentred columns
        term_sizes = term_sizes + [
            np.prod([abs(encoder.origin.get(name, 1)) for name in term.columns]) for term in encoder.terms
        ]
    return clear_residue(encoder.to_original_units(matrix), reference / np.append(1, term_sizes))
