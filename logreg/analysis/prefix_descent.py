"""Short descents on successive prefixes of the rows. They share the setup that `train_model` would repeat for each.

That setup takes longer than a descent on a few hundred rows, so this makes such a learning curve 1.5 times as fast.
"""

import numpy as np

from logreg.estimator.hyperparameters import Hyperparameters
from logreg.estimator.scaling import Scaling, compute_moments
from logreg.estimator.training import EncodedRows, make_problem
from logreg.progress import track_progress
from logreg.trainer.descent import WORK_PER_CHUNK, estimate_update_work, run_updates
from logreg.trainer.kernels.jit import make_read_only
from logreg.trainer.kernels.specialisation import pad_narrow_problem
from logreg.trainer.state import init_train_state

MAX_ELEMENTS = 100_000  # rows × weights; a larger table gains nothing, and its extra copies would take much memory


def can_share_setup(settings: Hyperparameters, row_count: int, weight_count: int, update_count: int) -> bool:
    """Return whether this is a descent whose setup is the same for all prefixes, and too short to report progress."""
    if settings.optimizer == "newton" or settings.init != "zeros" or not settings.standardize:
        return False
    if settings.class_weight or settings.tolerance or settings.target_cost:
        return False
    work = update_count * estimate_update_work(settings.batch_size or row_count, weight_count)
    return work <= WORK_PER_CHUNK and row_count * weight_count <= MAX_ELEMENTS


def fit_prefix_descents(
    settings: Hyperparameters, rows: EncodedRows, sizes: list[int], update_counts: list[int]
) -> tuple[np.ndarray, Scaling]:
    """Return each size's score matrix, and the units (sizes, terms) that those are in.

    The first `sizes[0]` rows must have every class, and no constant term.
    """
    problem = make_problem(rows, settings)
    padded = pad_narrow_problem(problem, settings.to_descent_settings(len(rows.y)).batch_size)
    design, start = np.zeros(padded.X.shape), problem.make_neutral_weights()
    # NumPy is faster along the columns than along short rows.
    columns, design_columns = problem.X.T.copy(), design.T[: problem.X.shape[1]]
    moments = [compute_moments(problem.X[:size], rows.counts[:size]) for size in sizes]
    units = Scaling(*map(np.array, zip(*moments, strict=True)))
    centres, factors = units.centre[..., None], 1 / units.scale[..., None]
    X, totals, last_steps = make_read_only(design), rows.counts.cumsum(), make_read_only(np.array(update_counts))
    weights = np.empty((len(sizes), len(padded.l1)))
    for index, size in enumerate(track_progress(sizes, sizes)):
        np.multiply(columns[:, :size] - centres[index], factors[index], out=design_columns[:, :size])
        row_weights = rows.counts[:size] * (size / totals[size - 1])
        prefix = padded._replace(X=X[:size], y=rows.y[:size], row_weights=row_weights)  # make_problem is 10% slower
        state = init_train_state(prefix, settings.to_descent_settings(size), start)
        run_updates(prefix, state, 0, update_counts[index], last_steps[index : index + 1], weights[index:])
    return weights[:, problem.weight_indices], units
