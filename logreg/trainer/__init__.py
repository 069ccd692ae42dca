"""The training algorithms: from arrays to a history of weights.

For two classes and plain gradient descent, read these in order:

    losses.py       from a score to a probability, a loss and a residual
    gradient.py     X.T @ (p − y), in three stages
    optimizers.py   w ← w − rate · gradient; then momentum and Adam
    descent.py      one update, and the loop

Then `multiclass.py` has the softmax and ordinal losses, and `hessian.py` and `newton.py` the exact fit.
`lbfgs.py` reaches the same fit without the Hessian, for wide models.

Numba compiles the functions marked `@inlined` or `@compiled`. They write into preallocated output arrays, which must
not overlap, because an allocation takes longer than an update on one row. `kernels/` only optimises speed.
"""
