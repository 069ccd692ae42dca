"""Standardisation of terms, and conversion of weights between scalings."""

from typing import NamedTuple

import numpy as np

from logreg.trainer.kernels.jit import compiled, make_read_only


@compiled
def _fill_moments(terms: np.ndarray, counts: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> None:
    # Values are shifted by the first row, so that a large offset causes no cancellation.
    case_count, first_row = 0.0, terms[0]
    for row in range(len(terms)):
        x, count = terms[row], counts[row]
        case_count += count  # counts.sum() would take 0.2 s to compile
        for j in range(len(x)):
            difference = x[j] - first_row[j]
            mean[j] += count * difference
            deviation[j] += count * difference * difference
    for j in range(len(first_row)):
        variance = deviation[j] / case_count - (mean[j] / case_count) ** 2
        mean[j] = first_row[j] + mean[j] / case_count
        # A deviation within the rounding error of the values counts as 0.
        deviation[j] = 0.0 if variance < (4e-16 * mean[j]) ** 2 else np.sqrt(variance)


class Scaling(NamedTuple):
    """The transformation (term − centre) / scale."""

    centre: np.ndarray  # (terms,)
    scale: np.ndarray

    @classmethod
    def identity(cls, term_count: int) -> Scaling:
        return cls(np.zeros(term_count), np.ones(term_count))

    def select(self, mask: np.ndarray) -> Scaling:
        """Return the scaling of the terms in `mask`."""
        return Scaling(self.centre[mask], self.scale[mask])

    def apply(self, terms: np.ndarray) -> np.ndarray:
        """Return the scaled terms, overwriting `terms` unless it is read-only."""
        design = np.subtract(terms, self.centre, out=terms if terms.flags.writeable else None)
        design *= 1 / self.scale
        return design

    def convert(self, matrix: np.ndarray, target: Scaling) -> np.ndarray:
        """Convert a score matrix (..., 1 + terms) to the one that gives the same scores under `target`."""
        if target is self:
            return matrix
        slopes = matrix[..., 1:] / self.scale
        intercepts = matrix[..., :1] + (slopes * (target.centre - self.centre)).sum(axis=-1, keepdims=True)
        return np.concatenate([intercepts, slopes * target.scale], axis=-1)


def compute_moments(terms: np.ndarray, counts: np.ndarray) -> Scaling:
    """Return each column's weighted mean and standard deviation, which are non-finite if any value is."""
    units = Scaling(np.zeros(terms.shape[1]), np.zeros(terms.shape[1]))
    _fill_moments(make_read_only(terms), counts, *units)
    return units
