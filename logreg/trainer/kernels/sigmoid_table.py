"""A sigmoid of low latency, from a table of Taylor series.

Each update of per-row SGD waits for the previous one's sigmoid, so latency decides its speed. This has 60% of the
latency of `losses.sigmoid`, and the same accuracy. It cannot be vectorised, so batches do not use it.
"""

import numpy as np

from logreg.trainer.kernels.fast_math import ROUNDING_SHIFT
from logreg.trainer.kernels.jit import inlined_without_reassociation
from logreg.trainer.losses import sigmoid

NODES_PER_UNIT = 16
MAX_NODE = 255  # the nodes are the scores n / NODES_PER_UNIT, for |n| ≤ MAX_NODE
NODE_COUNT = 512  # a power of two, so that a bit mask gives n modulo NODE_COUNT
DEGREE = 7


def _build_table() -> np.ndarray:
    """Return the Taylor coefficients (nodes, 1 + DEGREE) at each node, by the recurrence that σ′ = σ − σ² gives."""
    nodes = np.fft.fftfreq(NODE_COUNT, NODES_PER_UNIT / NODE_COUNT)  # node n is at the index n modulo NODE_COUNT
    c = np.empty((1 + DEGREE, NODE_COUNT))
    c[0] = 1 / (1 + np.exp(-nodes))
    for n in range(DEGREE):
        c[n + 1] = (c[n] - (c[: n + 1] * c[n::-1]).sum(axis=0)) / (n + 1)
    return c.T.copy()


TABLE = _build_table()


@inlined_without_reassociation
def compute_table_sigmoid(score: float) -> float:
    """Return `sigmoid(score)` from the series at the nearest node, by Estrin's scheme."""
    if not abs(score) < MAX_NODE / NODES_PER_UNIT:
        return sigmoid(score)
    shifted = score + ROUNDING_SHIFT / NODES_PER_UNIT
    c = TABLE[np.float64(shifted).view(np.int64) & (NODE_COUNT - 1)]
    r = score - (shifted - ROUNDING_SHIFT / NODES_PER_UNIT)
    r2 = r * r
    return (c[0] + c[1] * r + r2 * (c[2] + c[3] * r)) + r2 * r2 * (c[4] + c[5] * r + r2 * (c[6] + c[7] * r))
