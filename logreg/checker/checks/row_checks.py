"""Finds rows that a trainer skips, or pairs with another row's label."""

from contextlib import suppress

import numpy as np

from logreg.checker.calling.call_guard import CallError
from logreg.checker.calling.roles import Role
from logreg.checker.catalog import make_finding
from logreg.checker.checks.training_checks import NEGLIGIBLE_RATE, TrainingVerdict
from logreg.checker.reference import make_wide_sample, sigmoid
from logreg.checker.report import Finding, format_values
from logreg.checker.update_rule import fit_terms

TEST_BATCH_SIZE = 5
ROW_USAGE_EPOCHS = 100


def check_row_usage(verdict: TrainingVerdict) -> list[Finding] | None:
    """Return the findings on skipped or mislabelled rows, or None if the trainer's steps do not reveal them."""
    usages = [_measure_row_usage(verdict, seed, ROW_USAGE_EPOCHS * (1 + seed)) for seed in (0, 1)]
    if usages[0] is None or usages[1] is None:
        return None
    first, second = usages[0], usages[1]
    if np.abs(second).sum() < 1.2 * np.abs(first).sum():  # it stopped early, so it may not have reached every row
        return None
    row_count = len(first)
    is_unused, is_unused_again = (np.abs(usage) < 0.01 * np.abs(usage).max() for usage in (first, second))
    is_mislabelled = (first < 0) & ~is_unused
    labels = make_wide_sample().y
    if any((mask == (labels == label)).all() for mask in (is_unused, is_mislabelled) for label in (0, 1)):
        return None  # what affects exactly one class comes from the coding of the labels, and not from indexing
    evidence = (
        f"Use of each row, beside the most used one: {format_values((first / np.abs(first).max()).round(1), row_count)}"
    )
    if 2 < is_mislabelled.sum() < (~is_unused).sum() - 2:
        cause = f"{is_mislabelled.sum()} of {row_count} rows are trained towards another row's label."
        return [make_finding("minibatch_indexing", cause, evidence, verdict.location)]
    if not is_unused.any() or (is_unused != is_unused_again).any():
        return []
    if verdict.interface.trainer.holds_out_rows:
        return None
    if is_unused[:-1].all():
        return [
            make_finding("loop_indentation", "Only the last row of each epoch is used.", evidence, verdict.location)
        ]
    cause = f"Training never uses {is_unused.sum()} of the {row_count} rows."
    finding = make_finding("minibatch_indexing", cause, evidence, verdict.location)
    # One row at either end, the partial batch, or all that batches miss if they start at their index.
    batch_count, remainder = divmod(row_count, TEST_BATCH_SIZE)
    tail_lengths = [1]
    if verdict.interface.has_role(Role.BATCH_SIZE):
        overlap_end = batch_count + TEST_BATCH_SIZE
        tail_lengths += [remainder, row_count - TEST_BATCH_SIZE, row_count - overlap_end, row_count - overlap_end + 1]
    expected_indices = [[0], *(list(range(row_count - length, row_count)) for length in tail_lengths)]
    if np.flatnonzero(is_unused).tolist() in expected_indices:
        return [finding]
    return [finding.add_doubt("They may be held out on purpose, for validation.")]


def _measure_row_usage(verdict: TrainingVerdict, seed: int, epochs: int) -> np.ndarray | None:
    """Return each row's multiple of its own gradient in the total step of a run at a very small rate.

    At such a rate the order of the updates does not matter, and with more features than rows the sum has one solution.
    """
    interface, sample = verdict.interface, make_wide_sample()
    if verdict.start is None:
        return None
    with suppress(CallError):
        start, end = (
            interface.read_weights(interface.train(sample, rate, count, batch_size=TEST_BATCH_SIZE, seed=seed), sample)
            for rate, count in ((NEGLIGIBLE_RATE, interface.min_epochs), (1e-8, epochs))
        )
        scaled = interface.scale_sample(sample)
        residuals = scaled.y - sigmoid(scaled.design @ start)
        if (np.abs(residuals) > 0.01).all():
            return fit_terms(list(scaled.design * residuals[:, None]), end - start, tolerance=1e-3)
    return None
