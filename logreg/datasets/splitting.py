"""Row selection: dropping incomplete rows, the train/test split, and dropping test rows with unseen labels."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from logreg.datasets.categoricals import Values, count_labels, map_categories
from logreg.datasets.decisions import Action, Alternative, Decision
from logreg.datasets.table import Recipe
from logreg.errors import DataError
from logreg.formatting import format_count, format_label, format_list, quote_text
from logreg.progress import track_progress


@dataclass(frozen=True, eq=False)
class Rows:
    features: dict[str, Values]
    y: pd.Categorical
    row_indices: np.ndarray  # in the table

    def __getitem__(self, selection: np.ndarray) -> Rows:
        features = {name: self.features[name][selection] for name in track_progress(list(self.features))}
        return Rows(features, self.y[selection], self.row_indices[selection])

    def to_pandas(self, target: str) -> tuple[pd.DataFrame, pd.Series]:
        index = pd.Index(self.row_indices)
        return pd.DataFrame(self.features, index, copy=False), pd.Series(self.y, index, name=target)


def split_rows(rows: Rows, recipe: Recipe) -> tuple[Rows, Rows]:
    """Return the training rows and the test rows."""
    if not 0 <= recipe.test_share < 1:
        raise DataError(f"The test share must be at least 0 and below 1, not {recipe.test_share}.")
    if not 0 <= recipe.data_seed < 2**32:
        raise DataError(f"The data seed must be from 0 to {2**32 - 1:,}, not {recipe.data_seed}.")
    row_count = len(rows.y)
    if recipe.test_share == 0:
        return rows, rows[np.arange(0)]
    # The permutation of scikit-learn's train_test_split, so that a split can be reproduced there.
    order = np.random.RandomState(recipe.data_seed).permutation(row_count)
    test_size = math.ceil(recipe.test_share * row_count)
    is_test = _mask_stratified(rows.y.codes[order], test_size) if recipe.stratify else np.arange(row_count) < test_size
    return rows[order[~is_test]], rows[order[is_test]]


def _mask_stratified(class_codes: np.ndarray, size: int) -> np.ndarray:
    """Select `size` rows, the same fraction of every class, but never the last row of a class."""
    rank = np.empty(len(class_codes))  # relative to the row's class, from 0 to 1
    for code in np.flatnonzero(np.bincount(class_codes)):
        members = np.flatnonzero(class_codes == code)
        rank[members] = (np.arange(len(members)) + 0.5) / len(members)
        rank[members[-1]] = np.inf
    is_selected = np.zeros(len(class_codes), bool)
    is_selected[np.argsort(rank, kind="stable")[:size]] = True
    return is_selected & np.isfinite(rank)


def make_exclusion(note: str, row_indices: np.ndarray, alternative: Alternative | None = None) -> Decision:
    return Decision(note, alternative, Action.LEAVE_OUT, rows=tuple(row_indices.tolist()))


def drop_incomplete_rows(
    rows: Rows, target_values: Values, recipe: Recipe, row_noun: str, decisions: list[Decision]
) -> Rows:
    """Drop the rows with no class and, unless `recipe.fill_missing`, those with a missing feature."""
    target, keep, is_blank = quote_text(recipe.target), rows.y.codes >= 0, pd.isna(target_values)

    def record_exclusion(mask: np.ndarray, reason: str, alternative: Alternative | None = None) -> None:
        note = f"Left out {format_count(mask.sum(), row_noun)} {reason}."
        decisions.append(make_exclusion(note, rows.row_indices[mask], alternative))

    if is_blank.any():
        record_exclusion(is_blank, f"with no value in the target, {target}")
    if (is_unknown := ~keep & ~is_blank).any():
        unknown = format_list([format_label(value) for value in pd.unique(target_values[is_unknown])])
        record_exclusion(is_unknown, f"where {target} is {unknown}, not one of the classes")
    missing_masks = {name: pd.isna(values) & keep for name, values in rows.features.items()}
    missing_counts = [f"{quote_text(name)} ({mask.sum():,})" for name, mask in missing_masks.items() if mask.any()]
    if missing_counts and not recipe.fill_missing:
        is_incomplete = np.logical_or.reduce(list(missing_masks.values()))
        keep &= ~is_incomplete
        reason = f"with a missing value in {format_list(missing_counts, quote=False)}"
        if is_incomplete.sum() > max(10, len(is_incomplete) / 10):
            reason += f". That is {is_incomplete.mean():.0%} of the {row_noun}s"
            reason += "; filling the missing values would keep them"
        record_exclusion(is_incomplete, reason, Alternative("Fill the gaps", "fill_missing", True))
    return rows if keep.all() else rows[keep]


def drop_unseen_labels(train: Rows, test: Rows, decisions: list[Decision]) -> tuple[Rows, Rows]:
    """Restrict all categories to those of the training rows, and drop the test rows that have another."""
    train, restricted = _filter_row_categories(train, train), _filter_row_categories(test, train)
    keep = np.ones(len(test.y), bool)
    features = [(quote_text(name), test.features[name], values) for name, values in restricted.features.items()]
    for name, before, after in [("the class", test.y, restricted.y), *features]:
        if (is_unseen := pd.isna(after) & keep).any():
            keep &= ~is_unseen
            note = (
                f"Set aside {format_count(is_unseen.sum(), 'test row')} where {name} is "
                f"{format_list(pd.unique(before[is_unseen]))}, which no training row has."
            )
            decisions.append(make_exclusion(note, test.row_indices[is_unseen]))
    return train, restricted if keep.all() else restricted[keep]


def _filter_row_categories(rows: Rows, reference: Rows) -> Rows:
    features = {name: filter_categories(values, reference.features[name]) for name, values in rows.features.items()}
    return Rows(features, filter_categories(rows.y, reference.y), rows.row_indices)


def filter_categories(values: Values, reference: Values) -> Values:
    """Keep the categories that occur in `reference`, in its order; others become NA. Numbers are unchanged."""
    if isinstance(values, np.ndarray) or isinstance(reference, np.ndarray):
        return values
    return map_categories(values, values.categories.tolist(), count_labels(reference), reference.ordered)


def detect_train_test_overlap(train: Rows, test: Rows) -> list[Decision]:
    """Report test rows that are also training rows. Where rows repeat anyway, only identical sets are reported."""
    frames = (pd.concat(rows.to_pandas(""), axis=1) for rows in (train, test))
    train_hashes, test_hashes = (pd.util.hash_pandas_object(frame, index=False) for frame in frames)
    overlap_count = int(test_hashes.isin(train_hashes).sum())
    if np.array_equal(np.sort(train_hashes), np.sort(test_hashes)):
        note = "The test rows are the training rows"
    elif train_hashes.nunique() > 0.95 * len(train_hashes) and overlap_count > len(test_hashes) / 2:
        note = f"Of the {format_count(len(test_hashes), 'test row')}, {overlap_count:,} are training rows too"
    else:
        return []
    return [
        Decision(f"{note}, so they flatter the model. Choose another file or sheet.", action=Action.TRAIN_TEST_OVERLAP)
    ]
