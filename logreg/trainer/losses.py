"""Two classes: from a row's score to its probability, its loss and its residual."""

from logreg.trainer.kernels.fast_math import exp, log1p
from logreg.trainer.kernels.jit import inlined


@inlined
def sigmoid(score: float) -> float:
    """Return 1 / (1 + e^−score). For a negative score it uses e^score / (1 + e^score), which cannot overflow."""
    exponential = exp(-abs(score))
    return (1.0 if score >= 0 else exponential) / (1 + exponential)


@inlined
def softplus(score: float) -> float:
    """Return log(1 + e^score), without overflow."""
    return max(score, 0.0) + log1p(exp(-abs(score)))


@inlined
def binary_loss(score: float, y: int) -> tuple[float, float]:
    """Return the loss, and its derivative by the score, which is the residual."""
    p = sigmoid(score)
    loss = softplus(score) - y * score  # −log p if y is 1, and −log(1 − p) if y is 0
    return loss, p - y
