"""A model's scores over one or two features, compressed to values at Chebyshev nodes.

With the other features constant, a score is a polynomial of the model's degree in each feature, so its values
at degree + 1 anchors per feature determine it: scores on the grid = basis · anchor scores · basisᵀ.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from numpy.polynomial.chebyshev import chebpts2, chebvander

from logreg.analysis.effects import build_typical_row
from logreg.estimator import LogisticRegression

GRID_SIZE = 81
type Span = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Surface:
    spans: list[Span]
    anchors: np.ndarray  # (anchors, 1 + terms), the first feature changing fastest
    basis: np.ndarray  # (GRID, degree + 1): from the anchors to an even grid


def compute_span(columns: Sequence[pd.Series]) -> Span:
    """Return the padded range of `columns`. Painted rows (negative index) add no padding, so the axes stay fixed."""
    values, index = np.concatenate(columns), np.concatenate([column.index for column in columns])
    original = values[index >= 0] if index.max() >= 0 else values
    low, high = np.clip([original.min(), original.max()], -1e307, 1e307)  # so that the width is finite
    margin = (high - low) * 0.06 or 1
    return float(min(low - margin, values.min())), float(max(high + margin, values.max()))


def compute_surface(model: LogisticRegression, X: pd.DataFrame, axes: dict[str, Span]) -> Surface:
    degree = model.encoder_.highest_power
    rows = dict(build_typical_row(model, X).iloc[0]) | compute_nodes(axes, degree)
    design = model.encoder_.transform_with_ones(pd.DataFrame(rows))
    return Surface(list(axes.values()), design, compute_basis(degree))


def compute_nodes(axes: dict[str, Span], degree: int) -> dict[str, np.ndarray]:
    """Return each feature's coordinates at the Chebyshev nodes of `axes`. The first feature changes fastest."""
    nodes = (chebpts2(degree + 1) + 1) / 2
    coordinates = np.meshgrid(*(low + nodes * (high - low) for low, high in axes.values()))
    return {name: values.ravel() for name, values in zip(axes, coordinates, strict=True)}


@cache
def compute_basis(degree: int) -> np.ndarray:
    vandermonde = chebvander(chebpts2(degree + 1), degree)
    return chebvander(np.linspace(-1, 1, GRID_SIZE), degree) @ np.linalg.inv(vandermonde)
