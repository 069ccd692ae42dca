"""The objective over a 2-D slice of weight space, and the run's trajectory projected onto it."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import pandas as pd

from logreg.estimator import LogisticRegression
from logreg.estimator.metrics import compute_objectives
from logreg.trainer.problem import Problem

MAX_SCORES = 2_000  # rows × scores per grid point; more rows are subsampled
PROJECTION_TOLERANCE = 0.1  # the median cost error of the projected path, as a fraction of the run's cost range
MARGIN = 0.2
MAX_OTHER_DISTANCE = 1.5  # of another run's covered points from the end point, as a multiple of this path's extent


@dataclass(frozen=True, eq=False)
class Plane:
    """A 2-D slice of weight space."""

    origin: np.ndarray  # (parameters,)
    axes: np.ndarray  # (2, parameters)
    projection: np.ndarray  # (parameters, 2)
    x_name: str
    y_name: str
    description: str  # for the caption

    def to_weights(self, coordinates: np.ndarray) -> np.ndarray:
        return self.origin + coordinates @ self.axes

    def project(self, weights: np.ndarray) -> np.ndarray:
        return (weights - self.origin) @ self.projection


@dataclass(frozen=True, eq=False)
class Landscape(Plane):
    x: np.ndarray  # (size,)
    y: np.ndarray  # (size,)
    cost: np.ndarray  # (size, size), indexed [y, x]: the objective
    path: np.ndarray  # (steps, 2)
    optimum: tuple[float, float] | None
    problem_digest: bytes  # identifies the objective that `cost` evaluates


def compute_landscape(
    model: LogisticRegression,
    X: pd.DataFrame,
    y: pd.Series,
    optimum: LogisticRegression | None = None,
    size: int = 41,
    reference: Landscape | None = None,
    sample_weight: np.ndarray | None = None,
    other_weights: np.ndarray | None = None,
) -> Landscape:
    """Evaluate the objective on a `size` × `size` grid: over two weights if they suffice, or else a fitted plane.

    If `reference` is a landscape with the same number of weights, its plane and grid are reused, and so are its costs
    if the objective is the same. Otherwise the grid also covers `other_weights` (points, parameters), the paths of
    other runs, except where they diverge.
    """
    full_problem = model.build_problem(X, y, sample_weight)
    problem = _sample_problem(full_problem)
    points, end_name = model.history_.weights, "the last step"
    if optimum is not None and optimum.converged_:  # separable rows have no optimum
        points, end_name = np.vstack([points, model.convert_weights_from(optimum)]), "the optimum"

    if reference is not None and len(reference.origin) == len(model.weights_):
        plane: Plane = reference
        x, y, description = reference.x, reference.y, reference.description
    else:
        plane = _build_weight_plane(model, problem, points, end_name) or _build_path_plane(
            model, problem, points, end_name
        )
        covered = plane.project(points)
        if other_weights is not None:
            others, radius = plane.project(other_weights), MAX_OTHER_DISTANCE * np.ptp(covered, axis=0).max()
            covered = np.vstack([covered, others[np.abs(others - covered[-1]).max(axis=1) <= radius]])
        (x, y), description = _build_grid_axes(covered, size), plane.description
        if (name := get_objective_name(model)) != "cost":
            description += f" This is the {name}."
        if len(problem.y) < len(full_problem.y):
            description += f" Drawn from a sample of {len(problem.y):,} of the {len(full_problem.y):,} rows."
    digest = sha256(b"".join(np.asarray(field).tobytes() for field in problem)).digest()
    if reference is not None and reference.problem_digest == digest:
        cost = reference.cost
    else:
        cost = _compute_cost_grid(problem, plane, x, y)

    coordinates, step_count = plane.project(points), len(model.history_.weights)
    optimum_point = (float(coordinates[-1, 0]), float(coordinates[-1, 1])) if len(points) > step_count else None
    plane_values = plane.origin, plane.axes, plane.projection, plane.x_name, plane.y_name, description
    return Landscape(*plane_values, x, y, cost, coordinates[:step_count], optimum_point, digest)


def get_objective_name(model: LogisticRegression) -> str:
    """Return the objective's display name. "Cost" alone means the unweighted, unpenalised log loss."""
    name = "weighted cost" if model.settings_.class_weight else "cost"
    return f"penalised {name}" if model.settings_.penalised else name


def _compute_cost_grid(problem: Problem, plane: Plane, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the objective at the coordinates `x` and `y` of `plane`, indexed [y, x]."""
    cost = np.empty((len(y), len(x)))
    block_count = min(len(y), 1 + len(plane.origin) // 500)  # bounds the memory
    for row_indices in np.array_split(np.arange(len(y)), block_count):
        grid = np.stack(np.meshgrid(x, y[row_indices]), axis=-1).reshape(-1, 2)
        cost[row_indices] = compute_objectives(problem, plane.to_weights(grid)).reshape(-1, len(x))
    return cost


def _sample_problem(problem: Problem) -> Problem:
    """Return a stratified, evenly spaced subsample, reweighted to preserve each class's total weight."""
    row_count, counts = len(problem.y), np.bincount(problem.y, minlength=problem.n_classes)
    max_rows = MAX_SCORES // problem.n_scores
    if row_count <= max(max_rows, 200):
        return problem
    sample_counts = np.minimum(
        counts, np.maximum(counts * max(max_rows, 200) // row_count, max_rows // (4 * len(counts)) + 1)
    )
    indices = [
        np.flatnonzero(problem.y == label)[np.linspace(0, counts[label] - 1, count).astype(int)]
        for label, count in enumerate(sample_counts)
    ]
    sample = problem.select_rows(np.concatenate(indices))
    full_totals, sample_totals = (np.bincount(source.y, source.row_weights)[sample.y] for source in (problem, sample))
    return sample._replace(
        row_weights=sample.row_weights * full_totals / sample_totals * (sample_counts.sum() / row_count)
    )


def _build_weight_plane(model: LogisticRegression, problem: Problem, points: np.ndarray, end_name: str) -> Plane | None:
    """Return the plane of intercept and slope, or of two slopes. None if neither represents the path accurately."""
    terms = model.feature_names_
    units = " (standardised)" if model.settings_.standardize else ""
    names = [f"Weight of {term}{units}" for term in terms]
    if points.shape[1] == 2:
        description = "These are the model's only two weights, so this is the whole landscape."
        return Plane(np.zeros(2), np.eye(2), np.eye(2), "Intercept", names[0], description)
    if len(terms) != 2 or model.family_ == "softmax":
        return None

    fixed_clause = "cut points are held at their values" if problem.n_scores > 1 else "intercept is held at its value"
    description = f"The axes are the two features' weights. The {fixed_clause} at {end_name}."
    origin, axes = np.append(points[-1, :-2], [0, 0]), np.eye(points.shape[1])[-2:]
    plane = Plane(origin, axes, axes.T, names[0], names[1], description)
    actual, projected = np.split(
        compute_objectives(problem, np.vstack([points, plane.to_weights(plane.project(points))])), 2
    )
    return plane if np.median(np.abs(projected - actual)) <= PROJECTION_TOLERANCE * np.ptp(actual) else None


def _build_path_plane(model: LogisticRegression, problem: Problem, points: np.ndarray, end_name: str) -> Plane:
    """Return the plane through the first point, the last point, and the point furthest from their line.

    Distance is measured between scores rather than weights: oscillation along a high-curvature direction is
    small in weight space, but dominates the cost.
    """
    design = problem.X[:: max(1, len(problem.y) * problem.n_scores // 200)]

    def compute_scores(offsets: np.ndarray) -> np.ndarray:
        matrices = model.to_score_matrix(offsets)
        return (matrices[..., 1:] @ design.T + matrices[..., :1]).reshape(len(offsets), -1)

    offsets = points - points[0]
    scores = compute_scores(offsets)
    scores /= np.abs(scores).max() or 1  # the squares of a diverged run's scores would overflow
    orthogonal = scores - np.outer(scores @ scores[-1] / (scores[-1] @ scores[-1] or 1), scores[-1])
    furthest = np.linalg.norm(orthogonal, axis=1).argmax()
    # Orthonormal axes preserve the shape of the contours.
    axes, lengths = np.linalg.qr(offsets[[-1, furthest]].T)
    axes = (axes * np.where(lengths.diagonal() < 0, -1, 1)).T
    # The coordinates are linear in the scores, and so in the weights.
    score_projection = np.linalg.pinv(compute_scores(axes)).reshape(problem.n_scores, len(design), 2)
    projection = np.zeros((points.shape[1], 2))
    np.add.at(projection, problem.weight_indices, np.insert(design, 0, 1, axis=1).T @ score_projection)
    description = (
        f"The model has {points.shape[1]:,} weights. This is a flat slice through the start, {end_name} and the "
        "path's widest swing; other steps are drawn at the point that predicts most like them."
    )
    return Plane(points[0], axes, projection, f"From the start towards {end_name}", "Sideways", description)


def _build_grid_axes(points: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return x and y grids that contain all `points`, with an aspect ratio of at most 3."""
    low, high = points.min(axis=0), points.max(axis=0)
    span = np.maximum(high - low, (high - low).max() / 3 or 1)
    x, y = ((low + high) / 2 + np.outer(np.linspace(-0.5 - MARGIN, 0.5 + MARGIN, size), span)).T
    return x, y
