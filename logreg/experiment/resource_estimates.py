"""Estimates of each stage's peak memory, by which the job queue admits jobs, and of an exact fit's time."""

from dataclasses import replace
from math import comb

from logreg.config.experiment import Experiment
from logreg.datasets import GENERATORS, Dataset, Table
from logreg.estimator import EXACT_FIT_PARAMETERS, Family, LogisticRegression
from logreg.estimator.solver_choice import MIN_LBFGS_WEIGHTS, Solver, choose_solver
from logreg.limits import MAX_COLUMNS, MAX_ENCODED_CELLS, MAX_NEWTON_PARAMETERS
from logreg.trainer.kernels.preconditioner import MAX_FACTOR_ELEMENTS
from logreg.trainer.lasso import MAX_ACTIVE_SET_ROUNDS
lazy from logreg.experiment.run import Run

BYTES_PER_CELL = 8
BYTES_PER_FILE_BYTE = 10  # peak memory of parsing
MAX_COPY_COUNT = 2.5  # of a table, in one job
HESSIAN_COPY_COUNT = 4
LBFGS_SCORE_COPY_COUNT = 12  # of a (scores, rows) array: the scores and residuals of several iterates
MULTIPLICATIONS_PER_SECOND = 3e10  # on one core
NEWTON_ITERATION_COUNT = 8


def estimate_load_bytes(experiment: Experiment) -> float:
    if experiment.data in GENERATORS:
        return MAX_COPY_COUNT * BYTES_PER_CELL * 3 * experiment.rows
    return BYTES_PER_FILE_BYTE * sum(len(file.content) for file in (experiment.file, experiment.test_file) if file)


def estimate_prepare_bytes(table: Table, test_table: Table | None) -> float:
    return MAX_COPY_COUNT * BYTES_PER_CELL * sum(source.frame.size for source in (table, test_table) if source)


def estimate_fit_bytes(run: Run) -> float:
    """Estimate from the design matrix, and from what an exact fit adds to it: any run may compute its optimum."""
    dataset, experiment = run.dataset, run.experiment
    row_count, term_count = len(dataset.y_train), _count_terms(dataset, experiment.degree)
    cell_count = row_count * term_count
    if term_count > MAX_COLUMNS or cell_count > MAX_ENCODED_CELLS:  # the estimator raises DataError before it allocates
        return 0
    is_softmax = len(dataset.classes) > 2 and not (dataset.ordered and experiment.family == "ordinal")
    score_count = len(dataset.classes) if is_softmax else 1
    weight_count, cells = score_count * (1 + term_count), MAX_COPY_COUNT * cell_count
    if weight_count >= MIN_LBFGS_WEIGHTS:
        float32_count = cell_count + min(score_count * term_count**2, MAX_FACTOR_ELEMENTS)
        cells += float32_count / 2 + LBFGS_SCORE_COPY_COUNT * score_count * row_count
    if weight_count <= MAX_NEWTON_PARAMETERS and not (experiment.l1 or experiment.l2):
        cells += HESSIAN_COPY_COUNT * weight_count**2
    return BYTES_PER_CELL * cells


def _count_terms(dataset: Dataset, degree: int) -> int:
    """Count the polynomial terms of numeric columns, and the dummies of categorical ones."""
    numeric_count = dataset.X_train.shape[1] - len(dataset.level_counts)
    return comb(numeric_count + degree, degree) - 1 + sum(count - 1 for count in dataset.level_counts)


def estimate_optimum_seconds(model: LogisticRegression) -> float:
    """Estimate the time of `model.optimum` on the training rows, from its solver's typical number of steps."""
    settings, row_count, weight_count = (
        replace(model.settings_, **EXACT_FIT_PARAMETERS),
        int(model.n_rows_),
        len(model.weights_),
    )
    if choose_solver(settings, Family[model.family_.upper()], row_count, weight_count) == Solver.LBFGS:
        # The condition number is about 1 / the penalty, and the number of steps grows with its square root.
        step_count = 20 + 3 / max(settings.l2 + settings.l1 / 20, 1e-5) ** 0.5
        multiplication_count = 3 * row_count * max(weight_count, 3 * len(model.feature_names_)) + 1000 * weight_count
        return step_count * (2e-4 + multiplication_count / MULTIPLICATIONS_PER_SECOND)
    # An unpenalised fit starts again by Newton's method if the classes are separated, so L-BFGS may save nothing.
    solve_count = MAX_ACTIVE_SET_ROUNDS if settings.l1 else 1
    multiplication_count = row_count * weight_count**2 + solve_count * weight_count**3 // 3
    return NEWTON_ITERATION_COUNT * multiplication_count / MULTIPLICATIONS_PER_SECOND
