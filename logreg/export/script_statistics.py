"""The sections of an exported script that reproduce the Model page.

`model_variable` and `data_variable` are the script's variables for a fitted model and for a `Dataset`.
"""

from collections.abc import Sequence
from dataclasses import replace

from logreg.analysis.effects import build_curve_grid, build_typical_row, list_groups
from logreg.analysis.likelihood import LikelihoodRatioTest
from logreg.config.setting import Stage
from logreg.estimator import LogisticRegression
from logreg.experiment import Run
from logreg.experiment.fit_result import FIT_KIND_OVERRIDES, FitResult
from logreg.experiment.pins import Pin
from logreg.export.script_sections import Section, build_dataset_section, format_call, get_non_default_parameters
from logreg.reporting.model_comparison import compare_likelihoods, summarize_model, summarize_pinned_model
from logreg.reporting.model_report import get_fill_values, get_reference_optimum, has_term_tests, uses_profile_intervals
from logreg.reporting.r_call import build_r_call

CURVE_POINT_COUNT = 7
CLONE_IMPORT = "from sklearn.base import clone"
NUMPY_IMPORT = "import numpy as np"


def get_fit_variable(run: Run) -> str:
    """Return the script's variable for `run.fit_result.model`."""
    return "model" if run.fit_result.kind == "run" else "exact"


def build_exact_fit_section(run: Run, model_variable: str, data_variable: str) -> Section:
    """Return the section that assigns the run's exact fit to `model_variable`."""
    overrides = FIT_KIND_OVERRIDES[run.fit_result.kind]
    estimator = format_call("clone(model).set_params", **overrides) if overrides else "model"
    code = f"{model_variable} = {estimator}.optimum({_format_training_rows(data_variable)})"
    return Section(run.fit_result.description, code, imports=(CLONE_IMPORT,) if overrides else ())


def build_statistics_sections(run: Run, pins: Sequence[Pin]) -> list[Section]:
    """Return the sections for the coefficients, tests and S-curve, and for the `pins` on the run's rows."""
    report_run, sections = run.report_run, []
    model_variable, data_variable = get_fit_variable(run), "data"
    if report_run is not run:
        model_variable, data_variable = "reported", "everything"
        sections += _build_refit_sections(report_run, model_variable, data_variable)
    sections.append(_build_summary_section(report_run, model_variable, data_variable))
    training_rows = _format_training_rows(data_variable)
    if optimum := get_reference_optimum(run):
        heading = FitResult(optimum, run.dataset.rows_description, "exact").description
        section = Section(heading, f"exact = model.optimum({training_rows})")
        sections.append(_add_coefficients(section, optimum, run, "exact", data_variable))
    if run.dataset.is_binary:
        code = f"effects = compute_marginal_effects({model_variable}, {data_variable}.X_train)"
        heading = "Average marginal effects on the probability, per unit"
        sections.append(Section(heading, code, ("compute_marginal_effects",), "effects"))
    if has_term_tests(report_run):
        heading = "A likelihood-ratio test for each column, as R's drop1"
        sections.append(Section(heading, f"tests = {model_variable}.term_tests({training_rows})", table="tests"))
        if run.dataset.is_binary:
            sections.append(_build_s_curve_section(report_run, model_variable))
    if run.dataset.is_binary and run.experiment.other_features == "average":
        sections.append(_build_average_curve_section(report_run, model_variable, data_variable))
    for pin in pins:
        if pin.experiment.equals_up_to(run.experiment, Stage.ROWS):
            sections.append(_build_pin_section(pin, run, model_variable, data_variable))
    if run.dataset.rows_to_predict is not None:
        sections.append(_build_prediction_section(report_run, model_variable, data_variable))
    return sections


def _format_training_rows(data_variable: str) -> str:
    return f"{data_variable}.X_train, {data_variable}.y_train"


def _build_refit_sections(run: Run, model_variable: str, data_variable: str) -> list[Section]:
    """Return the sections that fit the model again on all rows."""
    dataset_section = build_dataset_section(run, data_variable)
    if run.fit_result.kind == "run":
        code = f"{model_variable} = clone(model).fit({_format_training_rows(data_variable)})"
        fit_section = Section("There is no exact fit, so train on them", code, imports=(CLONE_IMPORT,))
    else:
        fit_section = build_exact_fit_section(run, model_variable, data_variable)
    return [replace(dataset_section, heading="Statistics need no test rows: take every row"), fit_section]


def _format_statistics(run: Run, model_variable: str, data_variable: str) -> tuple[str, tuple[str, ...]]:
    """Return the expression for the Model page's fit statistics, and the names that it needs from `logreg`."""
    if run.dataset.is_grouped or run.fit_result.model.firth:
        return f"compute_glm_statistics({model_variable}, {data_variable}.y_train).fit", ("compute_glm_statistics",)
    return f"{model_variable}.statistics()", ()


def _build_summary_section(run: Run, model_variable: str, data_variable: str) -> Section:
    statistics, logreg_names = _format_statistics(run, model_variable, data_variable)
    code = (
        f"print({run.fit_result.description!r})\n"
        f"print('In R:', {build_r_call(run)!r})\n"
        f"print({statistics})\n"
        f"for note in {model_variable}.notes_:\n"
        "    print(note)"
    )
    heading = "The coefficients, and the same model as an R formula"
    return _add_coefficients(
        Section(heading, code, logreg_names), run.fit_result.model, run, model_variable, data_variable
    )


def _add_coefficients(
    section: Section, model: LogisticRegression, run: Run, model_variable: str, data_variable: str
) -> Section:
    """Return `section` with the coefficients of `model` as its table, and the intervals that `run` selects."""
    if not uses_profile_intervals(run, model):
        return replace(section, table=f"{model_variable}.summary()")
    code = (
        f"{section.code}\n"
        "# Profile likelihood intervals replace Wald's, and lr_p is the test that agrees with them.\n"
        f"profiles = compute_profile_contrasts({model_variable}, {_format_training_rows(data_variable)})\n"
        f"coefficients = {model_variable}.summary().assign(\n"
        "    ci_low=np.exp(profiles['low']), ci_high=np.exp(profiles['high']), lr_p=profiles['p']\n"
        ")"
    )
    logreg_names = (*section.logreg_names, "compute_profile_contrasts")
    return Section(section.heading, code, logreg_names, "coefficients", (*section.imports, NUMPY_IMPORT))


def _format_curve_grid(run: Run) -> tuple[str, str]:
    """Return the column of the script's S-curves, which is the first that does not split them, and its values' code."""
    model, X, split_by = run.fit_result.model, run.dataset.X_train, run.experiment.split_by
    x_column = next((column for column in build_typical_row(model, X) if column != split_by), str(split_by))
    values = build_curve_grid(model, X[x_column], run.experiment.extend)
    is_numeric = x_column in model.encoder_.numeric_columns
    return x_column, f"np.linspace({values[0]}, {values[-1]}, {CURVE_POINT_COUNT})" if is_numeric else repr(values)


def _build_average_curve_section(run: Run, model_variable: str, data_variable: str) -> Section:
    """Return the section that tabulates the rows' mean probability as one column varies."""
    (x_column, grid), X, split_by = _format_curve_grid(run), run.dataset.X_train, run.experiment.split_by
    is_split = split_by in X and split_by != x_column and list_groups(X[split_by])
    rows = f"{data_variable}.X_train"
    mean = f"groupby({rows}[{split_by!r}].to_numpy()).mean()" if is_split else "agg(['mean'])"
    code = (
        "averages = {}\n"
        f"for value in {grid}:\n"
        f"    changed = {rows}.copy()\n"
        f"    changed[{x_column!r}] = value\n"
        f"    averages[value] = pd.Series({model_variable}.probabilities(changed)[:, 1]).{mean}"
    )
    heading = "The average probability, were every row to have each value of one column"
    return Section(heading, code, table="pd.DataFrame(averages).T", imports=(NUMPY_IMPORT,))


def _build_s_curve_section(run: Run, model_variable: str) -> Section:
    """Return the section that tabulates probabilities along the first column, with the others at typical values."""
    model, X = run.fit_result.model, run.dataset.X_train
    typical_row = build_typical_row(model, X).to_dict("records")[0]
    split_by = run.experiment.split_by
    x_column, grid = _format_curve_grid(run)
    code = format_call("rows = pd.DataFrame", f"{{{x_column!r}: {grid}}}")
    for column, value in typical_row.items():
        if column == split_by != x_column:
            code += f"\nrows = rows.merge(pd.DataFrame({{{column!r}: {list_groups(X[column])!r}}}), how='cross')"
        elif column != x_column:
            code += f"\nrows[{column!r}] = {value!r}"
    if model.firth:  # Wald intervals can contradict its tests
        code += f"\ns_curve = rows.assign(probability={model_variable}.probabilities(rows)[:, 1])"
    else:
        code += f"\ns_curve = pd.concat([rows, {model_variable}.predict_interval(rows)], axis='columns')"
    heading = (
        f"Probabilities{'' if model.firth else ' with 95% Wald intervals'} along one column, the others held still"
    )
    return Section(heading, code, table="s_curve", imports=(NUMPY_IMPORT,))


def _build_prediction_section(run: Run, model_variable: str, data_variable: str) -> Section:
    """Return the section that scores the second file, with missing values imputed as in `predict_file`."""
    code = (
        format_call(f"unlabelled = new_rows(test, {data_variable}).fillna", value=get_fill_values(run.dataset))
        + f"\nunlabelled = unlabelled[{model_variable}.encoder_.scorable(unlabelled)]"
        + f"\npredictions = pd.Series({model_variable}.predict(unlabelled), unlabelled.index)"
    )
    heading = "Predict the second file's rows, with gaps filled from the training rows"
    return Section(heading, code, ("new_rows",), "predictions.value_counts()")


def _build_pin_section(pin: Pin, run: Run, model_variable: str, data_variable: str) -> Section:
    summary, pin_variable = summarize_pinned_model(pin, run), f"pin_{1 + pin.index}"
    fit = summary.fit_result
    statistics, logreg_names = _format_statistics(run, pin_variable, data_variable)
    code = format_call(f"{pin_variable} = LogisticRegression", **get_non_default_parameters(fit.model))
    code += f"\n{pin_variable}.fit({_format_training_rows(data_variable)})\nprint({statistics})"
    if isinstance(compare_likelihoods(summary, summarize_model(run)), LikelihoodRatioTest):
        code += (
            f"\nfirst, second = {pin_variable}.statistics(), {model_variable}.statistics()"
            "\nstatistic = abs(first.deviance - second.deviance)"
            "\np = chi2.sf(statistic, abs(first.lr_df - second.lr_df))"
            "\nprint(f'Likelihood-ratio test {statistic:.2f}, p = {p:.2g}')"
        )
    heading = f"Pinned model {1 + pin.index}: {fit.description}"
    section = Section(heading, code, logreg_names, imports=("from scipy.stats import chi2",))
    return _add_coefficients(section, fit.model, run, pin_variable, data_variable)
