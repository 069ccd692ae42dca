"""Reader for LIBSVM (SVMlight) files, whose lines are `label index:value ...` and omit the zeros."""

import io
from collections.abc import Iterable

import numpy as np
lazy from sklearn.datasets import load_svmlight_file

from logreg.datasets.decisions import Decision
from logreg.datasets.readers.grid import FileContents, build_typed_grid, check_size
from logreg.errors import DataError
from logreg.limits import MAX_SHEET_CELLS

LABEL, PAIR = rb"[-+]?\d[\d.]*+([ \t]+qid:\d+)?", rb"[ \t]++\d++:[-+\d.eE]++"
# One of the first lines must have two pairs, since "1 10:30" may be a number and a time.
LIBSVM_SIGNATURE = rb"(#.*\n|\s)*+(%b(%b)?[ \t]*(#.*)?\r?\n){0,50}+%b(%b){2,}+[ \t]*(#|\r|\n|$)" % ((LABEL, PAIR) * 2)


def read_libsvm(data: bytes, reference_names: Iterable[str]) -> FileContents:
    """Name each feature by its index. Indices that only `reference_names` has become columns of zeros."""
    try:
        X, y = load_svmlight_file(io.BytesIO(data), zero_based=True)
    except ValueError, OverflowError:
        raise DataError(
            "The LIBSVM file has a line that is not a label and index:value pairs in ascending order. Correct it."
        ) from None
    reference_indices = [int(name[1:]) for name in reference_names if name[:1] == "x" and name[1:].isdecimal()]
    start = 0 if 0 in X.indices or 0 in reference_indices else 1
    stop = max(X.shape[1], max(reference_indices, default=0) + 1)
    check_size(len(y), stop - start + 1, MAX_SHEET_CELLS)
    X.resize(len(y), stop)
    names = [*(f"x{index}" for index in range(start, stop)), "label"]
    rows = (row.tolist() for row in np.column_stack([X[:, start:].toarray(), y]))
    note = "Read in LIBSVM format: the first number of a line is “label”, and a feature that it omits is 0."
    return FileContents(build_typed_grid(names, rows), (Decision(note),))
