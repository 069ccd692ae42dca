"""Manual addition and removal of training points."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from logreg.datasets.dataset import Dataset
from logreg.errors import DataError


def can_paint(dataset: Dataset) -> bool:
    """Whether there are two numeric features and a unique index, which grouped data lacks."""
    return dataset.X_train.dtypes.tolist() == [float, float] and dataset.X_train.index.is_unique


def paint(dataset: Dataset, added: Sequence[tuple[float, float, str]] = (), removed: Sequence[int] = ()) -> Dataset:
    """Add (first feature, second feature, class) points, and erase the training rows with these index values.

    The added points get the index values -1, -2, …
    """
    if not can_paint(dataset):
        raise DataError("Points can only be painted on two number features. Choose two, or clear the painting.")
    if unknown := {label for *_, label in added} - set(dataset.classes):
        raise DataError(f"A painted point has the class {min(unknown)!r}, which the data lacks.")
    index = -1 - pd.RangeIndex(len(added))
    X = pd.DataFrame([point[:2] for point in added], index, dataset.X_train.columns, float)
    y = pd.Series([point[2] for point in added], index, dataset.y_train.dtype, dataset.target)
    X, y = (
        pd.concat(parts).drop(list(removed), errors="ignore") for parts in ((dataset.X_train, X), (dataset.y_train, y))
    )
    if y.nunique() < len(dataset.classes):
        raise DataError("That would erase a class's last training row. Add another of its points first.")
    return replace(dataset, X_train=X, y_train=y)
