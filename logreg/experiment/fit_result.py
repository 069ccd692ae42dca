"""`FitResult`, a fitted model with its provenance, and the choice between the kinds of exact fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from logreg.analysis.advice import Rows
from logreg.errors import DataError
from logreg.estimator import EXACT_FIT_PARAMETERS, LogisticRegression
from logreg.formatting import format_count
from logreg.progress import track_progress

LIGHT_PENALTY = 0.001
# The estimator parameters that each kind of exact fit overrides.
FIT_KIND_OVERRIDES: dict[str, dict[str, Any]] = {
    "exact": {},
    "firth": {"firth": True},
    "penalised": {"l2": LIGHT_PENALTY},
}
FIT_SETTINGS = ("fit", "estimation")  # select `run.fit_result`


@dataclass(frozen=True, eq=False)
class FitResult:
    model: LogisticRegression
    rows_description: str  # the training data, as in "all 23 rows"
    kind: str  # "run", or a key of FIT_KIND_OVERRIDES
    note: str = ""  # why `kind` differs from the requested kind

    @property
    def is_converged(self) -> bool:
        """Whether the weights have converged, except those of levels with quasi-complete separation."""
        separation = self.model.separation_
        return self.model.converged_ or (self.kind == "exact" and separation is not None and separation.local)

    @property
    def name(self) -> str:
        if self.kind == "run":
            epochs = format_count(int(self.model.history_.epoch[-1]), "epoch")
            return "This run" if self.is_converged else f"This run (unfinished after {epochs})"
        if not self.is_converged:
            return "Exact fit (unfinished)"
        if self.kind == "penalised":
            return f"Lightly penalised fit (L2 = {LIGHT_PENALTY:g})"
        if self.kind == "firth":
            return "Firth's fit"
        settings = self.model.settings_
        modifiers = [
            f"{name} = {strength:.3g}" for name, strength in [("L1", settings.l1), ("L2", settings.l2)] if strength
        ]
        if settings.class_weight:
            modifiers.append("balanced classes" if settings.class_weight == "balanced" else "class weights")
        return f"Exact optimum ({', '.join(modifiers)})" if modifiers else "Exact optimum"

    @property
    def description(self) -> str:
        """The name and the training data, as in "Exact optimum on all 23 rows"."""
        return f"{self.name} on {self.rows_description}"


def supports_firth(model: LogisticRegression) -> bool:
    return len(model.order_) == 2 and not (model.l1 or model.l2 or model.class_weight)


def select_fit_kind(fit_exact: Callable[[str], LogisticRegression], estimation: str) -> str:
    """Select the kind of exact fit to show. `fit_exact` returns the fit of a kind, and should cache it."""
    optimum = fit_exact("exact")
    separation = optimum.separation_
    if estimation == "likelihood":
        return "exact"
    if (separation or estimation == "firth") and supports_firth(optimum) and _is_firth_usable(fit_exact):
        return "firth"
    # If only a rare level is separated, a penalty would remove the confidence intervals of all other terms.
    return "penalised" if separation and not separation.local else "exact"


def _is_firth_usable(fit_exact: Callable[[str], LogisticRegression]) -> bool:
    """Return whether Firth's fit is within the size limit and converges. With nearly one weight per row it may not."""
    try:
        return fit_exact("firth").converged_
    except DataError:
        return False


def fit_finished_models(
    model: LogisticRegression, row_sets: Sequence[Rows], estimation: str
) -> list[LogisticRegression]:
    """Return the exact fit that `Run.fit_result` selects for each (X, y). The later sets are subsets of the first."""
    fits, first_kind = [], None
    for rows in track_progress(row_sets):
        fit_exact = cache(partial(_fit_exact, model, rows))
        # Subsets of separable rows are separable too, and a Firth fit that failed on the whole is slow to fail again.
        kind = "penalised" if first_kind == "penalised" else select_fit_kind(fit_exact, estimation)
        first_kind = first_kind or kind
        fits.append(fit_exact(kind))
    return fits


def _fit_exact(model: LogisticRegression, rows: Rows, kind: str) -> LogisticRegression:
    return model.fit_copy(*rows, **EXACT_FIT_PARAMETERS | FIT_KIND_OVERRIDES[kind])


def explain_fit_kind(kind: str, optimum: LogisticRegression, estimation: str) -> str:
    """Return why `kind` was selected in place of the requested fit, or "" if it is the requested fit."""
    reasons = []
    if kind != "exact" and optimum.separation_:
        reasons.append("The classes are separable, so there is no maximum-likelihood fit.")
    if estimation == "firth" and kind != "firth":
        reasons.append("Firth's fit needs two classes, no penalty or class weights, and not too many terms.")
    return " ".join(reasons)
