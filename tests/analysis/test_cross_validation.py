import numpy as np
import pandas as pd
import pytest

from logreg import DataError, gaussian_data
from logreg.analysis.cross_validation import estimate_weight_count, make_folds

X, y = gaussian_data(rows=200, balance=0.3)


def test_every_row_is_validated_once_in_stratified_folds():
    folds = make_folds(X, y)
    assert sorted(row for fold in folds for row in fold.X_validation.index) == list(X.index)
    for fold in folds:
        assert sorted([*fold.X_fit.index, *fold.X_validation.index]) == list(X.index)
        assert (fold.y_validation == y[0]).mean() == pytest.approx((y == y[0]).mean(), abs=0.025)


def test_singleton_level_or_class_is_in_every_fit():
    folds = make_folds(X.assign(town=np.where(X.index == 7, "Rye", "Ely")), y.where(y.index != 9, 5))
    assert all({7, 9} <= set(fold.X_fit.index) for fold in folds)
    assert sum(len(fold.y_validation) for fold in folds) == 198


def test_large_table_has_one_fold():
    assert [len(fold.y_validation) for fold in make_folds(*gaussian_data(rows=20_000))] == [4_000]


@pytest.mark.parametrize(("row_count", "level_count", "fold_count"), [(2_500, 200, 1), (2_500, 20, 5), (2_000, 400, 5)])
def test_costly_model_has_one_fold_if_it_holds_out_500_rows(row_count, level_count, fold_count):
    towns = pd.DataFrame({"town": (np.arange(row_count) % level_count).astype(str)})
    assert len(make_folds(towns, pd.Series(np.arange(row_count) // level_count % 2))) == fold_count


def test_weight_count_includes_levels_and_classes():
    table = pd.DataFrame({"age": [1, 2, 3, 4], "town": list("abcd")})
    assert estimate_weight_count(table, pd.Series(list("xyzz"))) == (1 + 1 + 3) * 2


def test_two_rows_cannot_be_validated():
    with pytest.raises(DataError, match="too few"):
        make_folds(X[:2], pd.Series(["a", "b"]))
