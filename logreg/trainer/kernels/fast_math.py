"""Vectorisable exp and log1p, accurate to about 15 digits.

The C library's functions are scalar calls. These make full-batch descent 1.5 to 2 times as fast.
"""

import math

import numpy as np

from logreg.trainer.kernels.jit import inlined_without_reassociation

LN2_HIGH, LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # their sum is log 2
ROUNDING_SHIFT = 1.5 * 2**52  # adding this rounds to an integer, which is then in the low bits of the sum
E = tuple(1 / math.factorial(n) for n in range(14))  # Taylor coefficients of exp
L = tuple(2 / (2 * n + 1) for n in range(16))  # series coefficients of log1p


@inlined_without_reassociation
def exp(x: float) -> float:
    """Return e^x for x ≤ 0, as 2ⁿ·e^r with |r| < 0.35. The result is at least e^−700."""
    x = max(x, -700.0)
    shifted = x * (1 / math.log(2)) + ROUNDING_SHIFT
    n = shifted - ROUNDING_SHIFT
    r = x - n * LN2_HIGH - n * LN2_LOW
    r2 = r * r
    r4 = r2 * r2
    # Estrin's scheme, whose subexpressions the CPU evaluates in parallel.
    low = r + r2 * (E[2] + E[3] * r) + r4 * (E[4] + E[5] * r + r2 * (E[6] + E[7] * r))
    high = E[8] + E[9] * r + r2 * (E[10] + E[11] * r) + r4 * (E[12] + E[13] * r)
    power = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    return power + power * (low + r4 * r4 * high)


@inlined_without_reassociation
def log1p(x: float) -> float:
    """Return log(1 + x) for 0 ≤ x ≤ 1, as 2·(z + z³/3 + z⁵/5 + …) with z = x / (2 + x)."""
    z = x / (2 + x)
    square, odd, even = z * z, 0.0, 0.0
    for n in range(14, -1, -2):
        even, odd = even * (square * square) + L[n], odd * (square * square) + L[n + 1]
    return z * (even + square * odd)
