"""Synthetic two-dimensional data. Each generator returns features x1, x2 and labels y, in random order."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.special import ndtri, softmax

from logreg.errors import DataError
from logreg.limits import MAX_CLASSES

type LabelledData = tuple[pd.DataFrame, pd.Series]

# Rotates the means off the covariance axes, so that the first gradient and the optimal weights differ in direction.
TILT_RADIANS = np.radians(15)


@dataclass(frozen=True)
class GaussianMixture:
    """One Gaussian per class: a point of class k is means[k] + cholesky_factors[k] @ z, with z standard normal."""

    means: np.ndarray  # (classes, 2)
    cholesky_factors: np.ndarray  # (classes, 2, 2)
    weights: np.ndarray  # (classes,), proportional to the class sizes

    @property
    def spreads(self) -> np.ndarray:
        """Each cloud's standard deviation, which is the same for both features."""
        return self.cholesky_factors[:, 0, 0]

    @property
    def correlations(self) -> np.ndarray:
        return (self.cholesky_factors[:, 1, 0] / self.spreads).round(6)

    def draw(self, rows: int, seed: int, noise: float) -> LabelledData:
        rng, classes = _draw_classes(rows, seed, self.weights)
        offsets = np.einsum("nij,nj->ni", self.cholesky_factors[classes], rng.normal(size=(rows, 2)))
        return _build_frames(self.means[classes] + offsets, classes, noise, rng)

    def compute_log_joint(self, points: np.ndarray) -> np.ndarray:
        """Return log P(x, class) + constant, of shape (points, classes), for `points` of shape (points, 2)."""
        z = np.linalg.inv(self.cholesky_factors) @ (points.T - self.means[:, :, None])
        return np.log(self.weights / np.linalg.det(self.cholesky_factors)) - (z**2).sum(axis=1).T / 2

    def compute_bayes_accuracy(self, noise: float) -> float:
        """Return the mean of max_k P(label k | x), over an even grid of each cloud's quantiles."""
        quantiles = ndtri((np.arange(64) + 0.5) / 64)
        grid = np.stack(np.meshgrid(quantiles, quantiles)).reshape(2, -1)
        priors = self.weights / self.weights.sum()
        accuracy = 0.0
        for mean, shape, prior in zip(self.means, self.cholesky_factors, priors, strict=True):
            posterior = softmax(self.compute_log_joint(mean + (shape @ grid).T).T, axis=0)
            noisy_posterior = (1 - noise) * posterior + noise * (1 - posterior) / (len(priors) - 1)
            accuracy += prior * noisy_posterior.max(axis=0).mean()
        return float(accuracy)


def gaussian_data(
    rows: int = 500,
    seed: int = 0,
    separation: float = 2.0,
    spread: float | Sequence[float] = 1.0,
    correlation: float | Sequence[float] = 0.8,
    balance: float = 0.5,
    noise: float = 0.0,
    n_classes: int = 2,
    means: Sequence[Sequence[float]] | None = None,
) -> LabelledData:
    """Clouds labelled 0, 1, …, whose neighbouring means are `separation` apart.

    `means`, an (x1, x2) for each class, replaces `separation` and `n_classes`. `spread` is each feature's
    standard deviation within a cloud. It and `correlation` are one value, or one for each class. `balance` is the
    last class's share against any one other class, and `noise` the share of labels flipped.
    """
    return make_gaussian_mixture(separation, spread, correlation, balance, n_classes, means).draw(rows, seed, noise)


def ordered_data(
    rows: int = 500,
    seed: int = 0,
    separation: float = 2.0,
    spread: float = 1.0,
    noise: float = 0.0,
    n_classes: int = 3,
) -> LabelledData:
    """Clouds along a line, labelled 1, 2, … in order."""
    X, y = _make_collinear_clouds(separation, spread, n_classes).draw(rows, seed, noise)
    return X, y + 1


def two_clouds_data(rows: int = 500, seed: int = 0, spread: float = 1.0, noise: float = 0.0) -> LabelledData:
    """Class 1 around (4, 1), twice as common as class -1 around (1, 4), with opposite correlations."""
    X, y = _make_two_clouds(spread).draw(rows, seed, noise)
    return X, 2 * y - 1


def xor_data(rows: int = 500, seed: int = 0, spread: float = 1.0, noise: float = 0.0) -> LabelledData:
    """Four clouds on a square, opposite corners alike: no straight line separates them."""
    rng, classes = _draw_classes(rows, seed, np.ones(2))
    side = rng.choice([-1.0, 1.0], rows)
    corners = np.column_stack([side, side * (1 - 2 * classes)])
    return _build_frames(
        corners + rng.normal(size=(rows, 2)) @ _make_cholesky_factor(spread) * 0.5, classes, noise, rng
    )


def circles_data(rows: int = 500, seed: int = 0, spread: float = 1.0, noise: float = 0.0) -> LabelledData:
    """A ring of class 1 inside a ring of class 0."""
    rng, classes = _draw_classes(rows, seed, np.ones(2))
    rings = _to_unit_vectors(rng.uniform(0, 2 * np.pi, rows)) * (2 - classes)[:, None]
    return _build_frames(rings + rng.normal(size=(rows, 2)) @ _make_cholesky_factor(spread) * 0.25, classes, noise, rng)


def moons_data(rows: int = 500, seed: int = 0, spread: float = 1.0, noise: float = 0.0) -> LabelledData:
    """Two interleaving half circles."""
    rng, classes = _draw_classes(rows, seed, np.ones(2))
    moons = (_to_unit_vectors(rng.uniform(0, np.pi, rows)) - [0.5, 0.25]) * (1 - 2 * classes)[:, None]
    return _build_frames(moons + rng.normal(size=(rows, 2)) @ _make_cholesky_factor(spread) * 0.2, classes, noise, rng)


def make_gaussian_mixture(
    separation: float,
    spread: float | Sequence[float],
    correlation: float | Sequence[float],
    balance: float,
    n_classes: int,
    means: Sequence[Sequence[float]] | None = None,
) -> GaussianMixture:
    """Return the distribution that `gaussian_data` draws from."""
    centres = _compute_polygon_vertices(separation, n_classes) if means is None else _to_float_array("means", means)
    _check_parameter(
        centres.shape[1:] == (2,) and bool(np.isfinite(centres).all()), "each mean must be two finite numbers"
    )
    class_count = len(centres)
    _check_parameter(2 <= class_count <= MAX_CLASSES, f"there must be from 2 to {MAX_CLASSES} means")
    _check_parameter(0 < balance < 1, "balance must lie between 0 and 1")
    shapes = map(
        _make_cholesky_factor,
        _expand_per_class("spread", spread, class_count),
        _expand_per_class("correlation", correlation, class_count),
        strict=True,
    )
    return GaussianMixture(centres, np.array(list(shapes)), np.append(np.full(class_count - 1, 1 - balance), balance))


def _compute_polygon_vertices(separation: float, n_classes: int) -> np.ndarray:
    """Return the vertices of a regular polygon whose side is `separation`."""
    _check_layout(separation, n_classes)
    angles = TILT_RADIANS + 2 * np.pi * np.arange(1, n_classes + 1) / n_classes
    return separation / (2 * np.sin(np.pi / n_classes)) * _to_unit_vectors(angles)


def _expand_per_class(name: str, value: float | Sequence[float], class_count: int) -> np.ndarray:
    values = _to_float_array(name, value)
    _check_parameter(
        values.shape in ((), (class_count,)), f"{name} must be one value, or one for each of the {class_count} classes"
    )
    return np.broadcast_to(values, class_count)


def _to_float_array(name: str, value: Any) -> np.ndarray:
    try:
        return np.array(value, float)
    except TypeError, ValueError:
        raise DataError(f"The data cannot be generated: {name} cannot be {value!r:.60}.") from None


def _make_collinear_clouds(separation: float, spread: float, n_classes: int) -> GaussianMixture:
    _check_layout(separation, n_classes)
    steps = separation * (np.arange(n_classes) - (n_classes - 1) / 2)
    means = steps[:, None] * _to_unit_vectors(np.full(n_classes, TILT_RADIANS))
    return GaussianMixture(means, np.array([_make_cholesky_factor(spread, 0.7)] * n_classes), np.ones(n_classes))


def _make_two_clouds(spread: float) -> GaussianMixture:
    shapes = np.array([_make_cholesky_factor(spread, -0.5), _make_cholesky_factor(spread, 0.5)])
    return GaussianMixture(np.array([[1.0, 4.0], [4.0, 1.0]]), shapes, np.array([1.0, 2.0]))


def _make_cholesky_factor(spread: float, correlation: float = 0.0) -> np.ndarray:
    """Return the Cholesky factor of a cloud's covariance."""
    _check_parameter(0 < spread < np.inf, "spread must be above 0")
    _check_parameter(abs(correlation) < 1, "correlation must lie between -1 and 1")
    return spread * np.array([[1, 0], [correlation, np.sqrt(1 - correlation**2)]])


def _to_unit_vectors(angles: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _draw_classes(rows: int, seed: int, weights: np.ndarray) -> tuple[np.random.Generator, np.ndarray]:
    """Return the random generator and each row's class: one row of every class, and the rest in proportion."""
    class_count = len(weights)
    _check_parameter(rows >= class_count, f"rows must be at least {class_count}, one for each class")
    _check_parameter(seed >= 0, "seed must be 0 or more")
    rng = np.random.default_rng(seed)
    boundaries = np.round(np.cumsum(weights) / weights.sum() * rows).astype(int)
    sizes = np.maximum(np.diff(boundaries, prepend=0), 1)
    while sizes.sum() > rows:
        sizes[sizes.argmax()] -= 1
    return rng, rng.permutation(np.repeat(np.arange(class_count), sizes))


def _build_frames(points: np.ndarray, classes: np.ndarray, noise: float, rng: np.random.Generator) -> LabelledData:
    """Build X and y, and flip the labels of a fraction `noise` of the rows."""
    _check_parameter(0 <= noise <= 1, "noise must lie between 0 and 1")
    class_count = classes.max() + 1
    is_flipped = rng.permutation(len(classes)) < round(noise * len(classes))
    labels = np.where(is_flipped, (classes + rng.integers(1, class_count, len(classes))) % class_count, classes)
    return pd.DataFrame(points, columns=["x1", "x2"]), pd.Series(labels, name="y")


def _check_layout(separation: float, n_classes: int) -> None:
    _check_parameter(0 <= separation < np.inf, "separation must be 0 or more")
    _check_parameter(2 <= n_classes <= MAX_CLASSES, f"n_classes must be from 2 to {MAX_CLASSES}")


def _check_parameter(condition: bool, rule: str) -> None:
    if not condition:
        raise DataError(f"The data cannot be generated: {rule}.")


@dataclass(frozen=True)
class Generator:
    title: str
    make: Callable[..., LabelledData]
    make_mixture: Callable[..., GaussianMixture] | None = None  # the distribution that `make` draws from, if Gaussian


GENERATORS = {
    "gaussian": Generator("Gaussian clouds", gaussian_data, make_gaussian_mixture),
    "ordered": Generator("Ordered classes", ordered_data, _make_collinear_clouds),
    "xor": Generator("XOR", xor_data),
    "circles": Generator("Circles", circles_data),
    "moons": Generator("Moons", moons_data),
    "two_clouds": Generator("Two classic clouds", two_clouds_data, _make_two_clouds),
}


def best_accuracy(name: str, **settings: Any) -> float | None:
    """Return the Bayes accuracy, the upper bound on unseen rows, or None if the generator is not Gaussian."""
    mixture = make_generator_mixture(name, **settings)
    return None if mixture is None else mixture.compute_bayes_accuracy(settings.get("noise", 0.0))


def make_generator_mixture(name: str, **settings: Any) -> GaussianMixture | None:
    """Return the distribution that generator `name` draws from with `settings`, or None if it is not Gaussian."""
    generator = GENERATORS[name]
    if generator.make_mixture is None:
        return None
    values = {
        key: parameter.default for key, parameter in inspect.signature(generator.make).parameters.items()
    } | settings
    return generator.make_mixture(*(values[key] for key in inspect.signature(generator.make_mixture).parameters))
