"""The notes that explain the Model page's table and R's printout, as plain text."""

from logreg.experiment.fit_result import FitResult
from logreg.experiment.run import Run
from logreg.formatting import format_list
from logreg.reporting.effect_table import EffectTable
from logreg.reporting.equation import describe_penalty
from logreg.reporting.model_report import uses_profile_intervals
from logreg.reporting.odds import find_polynomial_columns


def list_table_notes(run: Run, table: EffectTable) -> list[str]:
    model, rows = run.fit_result.model, table.rows
    notes = ["An estimate is the change in the log odds per unit of its term."]
    if table.plots_weights:
        notes.append("A standardised weight is that change per standard deviation, so that terms can be compared.")
    if rows["log_odds"].notna().any():
        change = "one more unit" if rows["change"].dropna().eq("+1").all() else "the change beside it"
        notes.append(f"An odds ratio is for {change}, with any other features held still.")
    if rows["points"].notna().any():
        notes.append("The effect is the average marginal effect on the probability, in percentage points.")
    if rows["low"].notna().any():
        notes.append(describe_interval_method(run))
        notes.append("A hollow mark's interval includes 1.")
    if polynomial_columns := sorted(find_polynomial_columns(model.encoder_)):
        names = format_list(polynomial_columns, 3)
        notes.append(f"A number with powers has no single odds ratio: see the S-curves of {names}.")
    if model.family_ == "ordinal":
        lowest_class, next_class = model.order_[:2]
        notes.append(
            f"{lowest_class}|{next_class} is a cut point: the score at which a row is as likely to be above "
            f"{lowest_class} as not."
        )
    if run.fit_result.kind == "firth":
        notes.append("Firth's fit pulls the estimates towards 0, which keeps them finite and lessens their bias.")
    if run.fit_result.kind == "penalised":
        return [*notes, "The odds ratios depend on the strength of the penalty, and have no standard errors."]
    separation_note = model.separation_.note if model.separation_ else None  # displayed as a warning
    return [*notes, *filter(None, [describe_penalty(run)]), *(note for note in model.notes_ if note != separation_note)]


def describe_interval_method(run: Run) -> str:
    if not uses_profile_intervals(run):
        return "Intervals and p-values are Wald's."
    return f"Intervals and p-values come from {describe_profile(run)}."


def describe_profile(run: Run) -> str:
    return f"the profile of the {'penalised likelihood' if run.fit_result.model.firth else 'likelihood'}"


def explain_deviance(run: Run) -> str:
    recipe = run.dataset.recipe
    if recipe.trials or recipe.failures:
        return (
            "As in R, each row of counts is one observation, and deviance is twice the summed log loss beyond that "
            "of a model that matches every row's share."
        )
    if recipe.counts and run.dataset.is_binary:
        return "Deviance is twice the summed log loss. As in R, degrees of freedom and BIC count rows, not cases."
    return "Deviance is twice the summed log loss."


def describe_separation(fit_result: FitResult) -> str:
    """Return which statistics separation withholds, or "" if it withholds none."""
    separation = fit_result.model.separation_
    if separation is None or fit_result.kind == "firth":
        return ""
    features = format_list(separation.features, max_items=3)
    if separation.local:
        return f"{features} rules a class out in some rows, so it has no odds ratio. The other terms have theirs."
    rows = "every row" if separation.complete else "some rows"
    return (
        f"Separable: the class of {rows} is certain from {features}, so the weights grow for as long as training "
        "goes on. Odds ratios and AIC would only say where it stopped, and are withheld."
    )
