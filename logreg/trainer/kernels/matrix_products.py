"""Matrix-vector products on cache-sized blocks of rows, and weighted Gram matrices."""

import numpy as np

from logreg.trainer.kernels.intrinsics import reshape_prefix
from logreg.trainer.kernels.jit import compiled, inlined, inlined_without_reassociation
from logreg.trainer.problem import Problem

BLOCK_ELEMENTS = 24_000
NARROW_TERM_COUNT = 7  # the widest row that per-row SGD unrolls: see specialisation.py


def make_scratch(problem: Problem) -> np.ndarray:
    """Allocate the buffer (2, scores, rows) for one block's scores and residuals."""
    row_count, term_count = problem.X.shape
    vector_count = 4 + BLOCK_ELEMENTS // 8 // (1 + term_count)  # a SIMD register holds up to eight rows
    return np.empty((2, problem.n_scores, min(row_count, 2000, 8 * vector_count)))


@inlined
def add_products(matrix: np.ndarray, vectors: np.ndarray, out: np.ndarray) -> None:
    """out[k] += matrix @ vectors[k] for each k. If `vectors` or `out` has only one row, every k uses that row.

    The matrix's rows or its columns must be contiguous. It reads those, four at a time, which is 1.3 to 1.7 times
    as fast as one at a time, and on batches of 32 twice as fast as calling BLAS. `reshape_prefix` tells the compiler
    that a row is contiguous.
    """
    _add_untiled_products(matrix, vectors, out, 0)


@inlined
def add_tiled_products(matrix: np.ndarray, vectors: np.ndarray, out: np.ndarray) -> None:
    """`add_products` for two vectors at a time: 1.6 times as fast on long rows, but slower to compile."""
    tiled_count = min(len(vectors), len(out)) // 2 * 2
    for k in range(0, tiled_count, 2):
        if matrix.strides[1] == matrix.itemsize:
            _add_dot_product_pairs(matrix, vectors[k], vectors[k + 1], out[k], out[k + 1])
        else:
            _add_multiple_pairs(matrix.T, vectors[k], vectors[k + 1], out[k], out[k + 1])
    _add_untiled_products(matrix, vectors, out, tiled_count)


@inlined
def add_narrow_products(matrix: np.ndarray, vectors: np.ndarray, out: np.ndarray) -> None:
    """`add_products` for one vector, and a matrix that is a single row or column of constant length."""
    if len(matrix) == 1 and matrix.shape[1] == NARROW_TERM_COUNT:
        _add_narrow_dot_product(reshape_prefix(matrix, (NARROW_TERM_COUNT,)), vectors[0], out[0])
    else:
        add_products(matrix, vectors, out)


@inlined
def _add_untiled_products(matrix: np.ndarray, vectors: np.ndarray, out: np.ndarray, tiled_count: int) -> None:
    """`add_products`, except for the whole groups of four rows of the first `tiled_count` vectors."""
    has_contiguous_rows = matrix.strides[1] == matrix.itemsize
    rows = matrix if has_contiguous_rows else matrix.T
    for k in range(max(len(vectors), len(out))):
        vector, total = vectors[min(k, len(vectors) - 1)], out[min(k, len(out) - 1)]
        first_row = len(rows) // 4 * 4 if k < tiled_count else 0
        if has_contiguous_rows:
            _add_dot_products(rows, first_row, vector, total)
        else:
            _add_multiples(rows, first_row, vector, total)


@inlined_without_reassociation
def _add_narrow_dot_product(x: np.ndarray, w: np.ndarray, out: np.ndarray) -> None:
    """Add x · w to out[0] by pairwise summation, which has half the latency of the compiler's sequential sum."""
    low = (out[0] + x[0] * w[0]) + (x[1] * w[1] + x[2] * w[2])
    out[0] = low + ((x[3] * w[3] + x[4] * w[4]) + (x[5] * w[5] + x[6] * w[6]))


@inlined
def _get_four_rows(matrix_rows: np.ndarray, i: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    shape = (matrix_rows.shape[1],)
    a, b = reshape_prefix(matrix_rows[i], shape), reshape_prefix(matrix_rows[i + 1], shape)
    return a, b, reshape_prefix(matrix_rows[i + 2], shape), reshape_prefix(matrix_rows[i + 3], shape)


@inlined
def _add_dot_products(matrix_rows: np.ndarray, first_row: int, vector: np.ndarray, out: np.ndarray) -> None:
    unrolled_count, shape = len(matrix_rows) // 4 * 4, (matrix_rows.shape[1],)
    for i in range(first_row, unrolled_count, 4):
        a, b, c, d = _get_four_rows(matrix_rows, i)
        sum_a = sum_b = sum_c = sum_d = out.dtype.type(0)
        for j in range(len(a)):
            sum_a, sum_b = sum_a + a[j] * vector[j], sum_b + b[j] * vector[j]
            sum_c, sum_d = sum_c + c[j] * vector[j], sum_d + d[j] * vector[j]
        out[i], out[i + 1] = out[i] + sum_a, out[i + 1] + sum_b
        out[i + 2], out[i + 3] = out[i + 2] + sum_c, out[i + 3] + sum_d
    for i in range(unrolled_count, len(matrix_rows)):
        a, sum_a = reshape_prefix(matrix_rows[i], shape), out.dtype.type(0)
        for j in range(len(a)):
            sum_a += a[j] * vector[j]
        out[i] += sum_a


@inlined
def _add_multiples(matrix_rows: np.ndarray, first_row: int, vector: np.ndarray, out: np.ndarray) -> None:
    unrolled_count, shape = len(matrix_rows) // 4 * 4, (matrix_rows.shape[1],)
    for i in range(first_row, unrolled_count, 4):
        a, b, c, d = _get_four_rows(matrix_rows, i)
        scale_a, scale_b, scale_c, scale_d = vector[i], vector[i + 1], vector[i + 2], vector[i + 3]
        for j in range(len(a)):
            out[j] += scale_a * a[j] + scale_b * b[j] + scale_c * c[j] + scale_d * d[j]
    for i in range(unrolled_count, len(matrix_rows)):
        a, scale_a = reshape_prefix(matrix_rows[i], shape), vector[i]
        for j in range(len(a)):
            out[j] += scale_a * a[j]


@inlined
def _add_dot_product_pairs(
    matrix_rows: np.ndarray, u: np.ndarray, v: np.ndarray, out_u: np.ndarray, out_v: np.ndarray
) -> None:
    """`_add_dot_products` for the two vectors `u` and `v`, on whole groups of four rows."""
    for i in range(0, len(matrix_rows) - 3, 4):
        a, b, c, d = _get_four_rows(matrix_rows, i)
        au = bu = cu = du = av = bv = cv = dv = out_u.dtype.type(0)
        for j in range(len(a)):
            aj, bj, cj, dj, uj, vj = a[j], b[j], c[j], d[j], u[j], v[j]
            au, bu, cu, du = au + aj * uj, bu + bj * uj, cu + cj * uj, du + dj * uj
            av, bv, cv, dv = av + aj * vj, bv + bj * vj, cv + cj * vj, dv + dj * vj
        for offset in range(4):
            out_u[i + offset] += (au, bu, cu, du)[offset]
            out_v[i + offset] += (av, bv, cv, dv)[offset]


@inlined
def _add_multiple_pairs(
    matrix_rows: np.ndarray, u: np.ndarray, v: np.ndarray, out_u: np.ndarray, out_v: np.ndarray
) -> None:
    """`_add_multiples` for the two vectors `u` and `v`, on whole groups of four rows."""
    for i in range(0, len(matrix_rows) - 3, 4):
        a, b, c, d = _get_four_rows(matrix_rows, i)
        for j in range(len(a)):
            aj, bj, cj, dj = a[j], b[j], c[j], d[j]
            out_u[j] += u[i] * aj + u[i + 1] * bj + u[i + 2] * cj + u[i + 3] * dj
            out_v[j] += v[i] * aj + v[i + 1] * bj + v[i + 2] * cj + v[i + 3] * dj


def compute_gram_matrix(X: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Return Z.T @ Z, where row i of Z is (1, X[i]) times each of factors[:, i] in turn.

    BLAS sees that the product is symmetric, and does half the work of X.T @ (factors² · X). Scaling the rows in
    NumPy would make large exact fits take up to a quarter longer.
    """
    Z = np.empty((len(X), len(factors), 1 + X.shape[1]))
    _scale_rows(X, np.ascontiguousarray(factors), Z)
    Z = Z.reshape(len(X), Z.shape[1] * Z.shape[2])
    return Z.T.dot(Z)


@compiled
def _scale_rows(X: np.ndarray, factors: np.ndarray, Z: np.ndarray) -> None:
    for i in range(len(X)):
        for k in range(len(factors)):
            Z[i, k, 0] = factor = factors[k, i]
            for j in range(X.shape[1]):
                Z[i, k, 1 + j] = factor * X[i, j]
