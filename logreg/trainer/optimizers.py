"""The update rules: from a gradient to the next weights."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from logreg.trainer.kernels.jit import inlined

ADAM_BETA1, ADAM_BETA2, ADAM_EPSILON = 0.9, 0.999, 1e-8


@inlined
def gradient_descent(weights: np.ndarray, gradient: np.ndarray, rate: float) -> None:
    for j in range(len(weights)):
        weights[j] -= rate * gradient[j]


class Optimizer(IntEnum):
    GD = 0
    MOMENTUM = 1
    ADAM = 2


OPTIMIZER_TITLES = {Optimizer.GD: "Gradient descent", Optimizer.MOMENTUM: "Momentum", Optimizer.ADAM: "Adam"}


class OptimizerState(NamedTuple):
    """The state that an update rule keeps between updates. Each array has one element for each weight."""

    rule: int
    momentum: float
    velocity: np.ndarray
    square: np.ndarray
    step_scale: np.ndarray  # the step for a constant gradient of 1 at rate 1, which scales the l1 threshold


@inlined
def momentum(weights: np.ndarray, gradient: np.ndarray, rate: float, state: OptimizerState) -> None:
    velocity = state.velocity
    for j in range(len(weights)):
        velocity[j] = state.momentum * velocity[j] + gradient[j]
        weights[j] -= rate * velocity[j]


@inlined
def adam(weights: np.ndarray, gradient: np.ndarray, rate: float, state: OptimizerState, t: float) -> None:
    mean, square, step_scale = state.velocity, state.square, state.step_scale
    # Bias correction: both averages start at 0, and reach only this fraction of their size after t updates.
    mean_correction, square_correction = 1 - ADAM_BETA1**t, 1 - ADAM_BETA2**t
    for j in range(len(weights)):
        mean[j] = ADAM_BETA1 * mean[j] + (1 - ADAM_BETA1) * gradient[j]
        square[j] = ADAM_BETA2 * square[j] + (1 - ADAM_BETA2) * gradient[j] ** 2
        step_scale[j] = 1 / (math.sqrt(square[j] / square_correction) + ADAM_EPSILON)
        weights[j] -= rate * step_scale[j] * mean[j] / mean_correction


@inlined
def take_step(weights: np.ndarray, gradient: np.ndarray, rate: float, state: OptimizerState, t: float) -> None:
    """Apply the update rule of `state` to `weights`. `t` numbers the updates from 1."""
    if state.rule == Optimizer.GD:
        gradient_descent(weights, gradient, rate)
    elif state.rule == Optimizer.MOMENTUM:
        momentum(weights, gradient, rate, state)
    else:
        adam(weights, gradient, rate, state, t)


def init_optimizer_state(rule: Optimizer, momentum: float, weight_count: int) -> OptimizerState:
    step_scale = 1 / (1 - momentum) if rule == Optimizer.MOMENTUM else 1.0
    return OptimizerState(
        int(rule), momentum, np.zeros(weight_count), np.zeros(weight_count), np.full(weight_count, step_scale)
    )
