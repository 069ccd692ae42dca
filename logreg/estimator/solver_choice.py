"""The choice of an exact fit's solver by the model's size."""

from enum import Enum, auto

from logreg.estimator.hyperparameters import Hyperparameters
from logreg.limits import MAX_NEWTON_PARAMETERS
from logreg.trainer.kernels.warm_start import can_subsample
from logreg.trainer.problem import Family

MIN_LBFGS_WEIGHTS = 250  # from about here, L-BFGS is faster than Newton's method
MIN_WARM_START_WEIGHTS = 100  # the same, where one Hessian is needed anyway
MIN_WARM_START_WORK = 1e8  # rows × weights²
MIN_LBFGS_EPOCHS = 20  # a shorter run is meant to show Newton's own steps


class Solver(Enum):
    NEWTON = auto()
    LBFGS = auto()  # forms no Hessian, unless it fails and Newton's method continues
    LBFGS_THEN_NEWTON = auto()  # forms one Hessian, which confirms the optimum and gives the standard errors


def choose_solver(settings: Hyperparameters, family: int, row_count: int, weight_count: int) -> Solver:
    """Return the solver of an exact fit. Only binary and softmax models can exceed `MAX_NEWTON_PARAMETERS`."""
    if weight_count > MAX_NEWTON_PARAMETERS:
        return Solver.LBFGS
    runs_to_optimum = settings.epochs >= MIN_LBFGS_EPOCHS and not (settings.tolerance or settings.target_cost)
    if family == Family.ORDINAL or settings.firth or not runs_to_optimum:
        return Solver.NEWTON
    if settings.penalised and weight_count >= MIN_LBFGS_WEIGHTS:
        return Solver.LBFGS
    has_costly_hessian = weight_count >= MIN_WARM_START_WEIGHTS and row_count * weight_count**2 >= MIN_WARM_START_WORK
    if has_costly_hessian and not settings.l1 and not can_subsample(row_count, weight_count):
        return Solver.LBFGS_THEN_NEWTON
    return Solver.NEWTON  # on many rows it has a warm start of its own, from a subsample
