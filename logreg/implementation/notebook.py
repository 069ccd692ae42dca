"""`check_implementation`, whose report a notebook displays with the player."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

from logreg.checker import api
from logreg.checker.process import MEMORY_LIMIT_MB, TIMEOUT_SECONDS
from logreg.checker.report import CheckReport
from logreg.checker.sources import Source
from logreg.errors import DataError
lazy from logreg.config.experiment import DEFAULT_EXPERIMENT
lazy from logreg.experiment import Run
lazy from logreg.export.replay import render_replay_page
lazy from logreg.export.scene_bundle import build_single_scene_bundle
lazy from logreg.export.watch import Player
lazy from logreg.implementation.comparison import Comparison, compare_source
lazy from logreg.implementation.comparison_scene import build_comparison_scene
lazy from logreg.implementation.report_html import REPORT_CSS, format_report_html

CHANGED_SOURCE_MESSAGE = "The code has changed since this check. Check it again to play its run."


@dataclass(frozen=True, repr=False, eq=False)
class NotebookReport(CheckReport):
    """A report that records the implementation's run when it is first displayed."""

    compare: Callable[[Run], Comparison] = field(kw_only=True)

    def _repr_html_(self) -> str:
        return self._html

    @cached_property
    def _html(self) -> str:
        summary, player = self._build_player() if self.calls else ("", "")
        return f"<style>{REPORT_CSS}</style>{format_report_html(self, summary)}{player}"

    def _build_player(self) -> tuple[str, str]:
        """Return the comparison's summary, and its player's HTML if there is a run."""
        run = Run(DEFAULT_EXPERIMENT)
        try:
            comparison = self.compare(run)
        except DataError as error:
            return str(error), ""
        if [item.code for item in comparison.report.findings] != [item.code for item in self.findings]:
            return CHANGED_SOURCE_MESSAGE, ""
        if (scene := build_comparison_scene(run, comparison)) is None:
            return comparison.summary, ""
        subtitle = f"{scene.subject}, at learning rate {run.experiment.learning_rate:g}"
        page = render_replay_page(self.name, subtitle, *build_single_scene_bundle("run", scene))
        return comparison.summary, Player(page)._repr_html_()


def check_implementation(
    source: Source, *, timeout_seconds: float = TIMEOUT_SECONDS, memory_limit_mb: float = MEMORY_LIMIT_MB
) -> CheckReport:
    """Check an implementation of logistic regression: a path to a .py or .ipynb file, a class or a module.

    A notebook displays the report with the implementation's run playing beside the lab's.
    The code runs with the caller's permissions: the subprocess is not a sandbox.
    """
    limits = {"timeout_seconds": timeout_seconds, "memory_limit_mb": memory_limit_mb}
    report = api.check_implementation(source, **limits)
    return NotebookReport(**vars(report), compare=partial(_compare_source, source, limits))


def _compare_source(source: Source, limits: dict[str, float], run: Run) -> Comparison:
    """Defer the lazy import of `compare_source` until a report is displayed."""
    return compare_source(run, source, **limits)
