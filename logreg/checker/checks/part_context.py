"""The state that the checks of a sigmoid, cost, gradient and predict function share."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from logreg.checker.calling.call_guard import CallError
from logreg.checker.calling.conventions import Convention
from logreg.checker.calling.discovery import Part, Trainer
from logreg.checker.calling.loading import Submission
from logreg.checker.calling.outputs import Outputs
from logreg.checker.calling.part_calls import PartCall, Point, list_part_calls
from logreg.checker.checks.training_checks import TrainingVerdict
from logreg.checker.cost_matching import CostMatch
from logreg.checker.reference import TEST_PENALTY, Sample, make_sample
from logreg.checker.report import Finding, Severity
from logreg.checker.update_rule import UpdateRule

POINT_EPOCHS = (1, 2, 4, 7, 12, 20)
MAX_POINT_SCORE = 10  # beyond it, clipping changes a correct cost


@dataclass
class PartContext:
    """The data and the weights at which to call the functions, and the calls that have been understood so far."""

    submission: Submission
    trainer: Trainer | None
    verdict: TrainingVerdict | None
    calls: list[str] = field(default_factory=list)
    costs: list[tuple[PartCall, CostMatch]] = field(default_factory=list)
    gradients: list[tuple[PartCall, UpdateRule | None, np.ndarray]] = field(default_factory=list)

    @property
    def has_likelihood_gradient(self) -> bool:
        """Whether the gradient function returns the log-likelihood's gradient, which is minus the log loss's."""
        expected = self.sample.compute_gradient(self.free_points[0].weights)
        return any(not call.part.is_method and gradient @ expected < 0 for call, _, gradient in self.gradients)

    @cached_property
    def sample(self) -> Sample:
        return self.verdict.interface.sample if self.verdict else make_sample(4)

    @cached_property
    def free_points(self) -> list[Point]:
        generator = np.random.default_rng(0)
        return [Point(generator.normal(scale=0.6, size=1 + self.sample.X.shape[1])) for _ in POINT_EPOCHS]

    @cached_property
    def fitted_points(self) -> list[Point]:
        """Models at several stages of training, or none if their weights cannot be trusted."""
        if self.verdict is None or not self.verdict.confirmed_codes.issuperset(self.verdict.error_codes):
            return []
        interface, points = self.verdict.interface, []
        for epochs in POINT_EPOCHS:
            with suppress(CallError):
                result = interface.get_result(self.verdict.rate, interface.min_epochs + epochs, penalty=TEST_PENALTY)
                weights = interface.read_weights(result, self.sample)
                if np.abs(weights[1:]).max() > 1e-6 and (np.abs(self.sample.design @ weights) < MAX_POINT_SCORE).all():
                    points.append(Point(weights, result.instance))
        return points

    def get_points(self, part: Part) -> list[Point]:
        return self.fitted_points if part.is_method else self.free_points

    def list_calls(
        self, part: Part, sample: Sample, point: Point, errors: list[CallError]
    ) -> Iterator[tuple[PartCall, Outputs]]:
        convention = self.verdict.interface.convention if self.verdict else Convention()
        return list_part_calls(self.submission, part, sample, point, convention, errors)


def count_errors(findings: Sequence[Finding]) -> int:
    """Return a rank for a reading of a function: 0 if it is right, and the highest if its mismatch has no name."""
    return sum(10 if item.code == "unexplained_mismatch" else 1 for item in findings if item.severity == Severity.ERROR)


def rank_reading(findings: Sequence[Finding]) -> tuple[int, bool]:
    """Rank a broadcast below other named mistakes, since the checker's own choice of shapes may have caused it."""
    return count_errors(findings), any(item.code == "shape_broadcast" for item in findings)
