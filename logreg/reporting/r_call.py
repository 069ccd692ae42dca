"""Generates the R call that reproduces a run's reported model."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from math import prod

import numpy as np

from logreg.datasets.categoricals import to_categorical
from logreg.datasets.decisions import Action
from logreg.estimator.encoder import Encoder
from logreg.estimator.terms import Term
from logreg.experiment.run import Run
from logreg.reporting.equation import count_required_digits
from logreg.reporting.model_report import get_fill_values, uses_profile_intervals

LINE_WIDTH = 100
MAX_CONDITION_NUMBER = 6.7e7  # multinom and polr invert the Hessian with MASS::ginv, which truncates beyond it
SYNTACTIC_NAME = re.compile(r"[A-Za-z][A-Za-z0-9._]*")
RESERVED_WORDS = {"if", "else", "repeat", "while", "function", "for", "in", "next", "break"}
RESERVED_WORDS |= {"TRUE", "FALSE", "NULL", "Inf", "NaN", "NA", "NA_integer_", "NA_real_", "NA_character_"}
R_NUMBER_PATTERN = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
PROFILE_COMMENTS = {  # for the fits that confint cannot profile
    "softmax": "# The page has profile intervals. R's confint has only Wald's for this fit, so its ends differ.",
    "firth": "# The page has profile intervals, as logistf::logistf gives. For this fit, confint gives Wald's.",
}
LOGICALS = dict.fromkeys(["T", "TRUE", "True", "true"], "TRUE")
LOGICALS |= dict.fromkeys(["F", "FALSE", "False", "false"], "FALSE")


def build_r_call(run: Run) -> str:
    """Return R code whose value is the same model, fitted to `rows`, the data frame of the user's file."""
    model = run.fit_result.model
    formula_terms = _group_terms(model.encoder_)
    arguments = [f"{_write_response(run)} ~ {' + '.join(formula_terms)}"]
    # The default iteration limits and tolerances of multinom and polr stop them short of the optimum.
    if model.family_ == "binary":
        function, options = "glm", ["family = binomial"]
    elif model.family_ == "ordinal":
        function, options = "MASS::polr", ["Hess = TRUE", "control = list(maxit = 10000, reltol = 1e-14)"]
    else:
        function, options = "nnet::multinom", ["maxit = 10000", "reltol = 1e-14", "MaxNWts = 10000"]
    arguments += options
    if counts := run.dataset.recipe.counts:
        arguments.append(f"weights = {_quote_name(counts)}")
    if conditions := _list_row_conditions(run):
        arguments.append(f"subset = {' & '.join(conditions)}")
    if model.firth:
        terms = [term for group in formula_terms.values() for term in group]
        arguments += ["method = brglm2::brglmFit", f"start = {_write_start(run, terms)}"]
    arguments.append(f"data = {_write_data(run)}")
    call = f"{function}({_join_arguments(arguments)})"
    if uses_profile_intervals(run):
        if comment := PROFILE_COMMENTS.get("firth" if model.firth else model.family_):
            call = f"{comment}\n{call}"
        else:
            call = f"fit <- {call}\nprint(exp(confint(fit)))  # profile intervals of the odds ratios\nfit"
    return "\n".join([*_list_caveats(run), call])


def _join_arguments(arguments: list[str]) -> str:
    """Join with commas, starting a new line before an argument that would pass `LINE_WIDTH`."""
    lines = arguments[:1]
    for argument in arguments[1:]:
        if len(lines[-1]) + len(argument.partition("\n")[0]) > LINE_WIDTH:
            lines.append(argument)
        else:
            lines[-1] += f", {argument}"
    return ",\n  ".join(lines)


def _list_caveats(run: Run) -> list[str]:
    """Return an R comment for each reason why the call, run on the whole file, gives another table."""
    model, caveats = run.fit_result.model, []
    if model.l1 or model.l2 or model.class_weight:
        caveats.append("# R fits this without the penalty or class weights, so its numbers differ.")
    elif run.fit_result.kind == "run" and not run.fit_result.is_converged:
        caveats.append("# R fits the exact optimum, which this run has not reached.")
    elif model.family_ != "binary" and _is_ill_conditioned(model.covariance()):
        caveats.append("# On columns of these scales, R understates the standard errors and may stop short.")
    if model.separation_ and not model.l2:
        caveats.append("# The classes are separable, so R's numbers for the unbounded terms depend on where it stops.")
    if run.dataset.is_split or run.experiment.added or run.experiment.removed:
        caveats.append(f"# rows must hold just the {len(run.dataset.y_train):,} cases that this model was fitted to.")
    return caveats


def _is_ill_conditioned(covariance: np.ndarray) -> bool:
    return bool(np.isfinite(covariance).all() and np.linalg.cond(covariance) > MAX_CONDITION_NUMBER)


def _write_response(run: Run) -> str:
    data = run.dataset
    target, recipe = _quote_name(data.target), data.recipe
    if recipe.trials:
        successes, failures = target, f"{_quote_name(recipe.trials)} - {target}"
    elif recipe.failures:
        successes, failures = target, _quote_name(recipe.failures)
    elif recipe.cutoff is not None:
        return f"I({target} {'<=' if data.classes[1].startswith('≤') else '>'} {float(recipe.cutoff)!r})"
    elif data.classes[0] == f"not {data.classes[1]}":
        return f"I({target} == {_quote_string(data.classes[1])})"
    else:
        return target
    return f"cbind({successes}, {failures})" if data.classes[1] == data.target else f"cbind({failures}, {successes})"


def _group_terms(encoder: Encoder) -> dict[str, list[Term]]:
    """Map each term of the R formula to the model's terms that it expands to, both in the order of R's table."""
    effects: dict[tuple[str, ...], list[Term]] = defaultdict(list)
    for term in encoder.terms:
        effects[term.columns].append(term)
    complete = {
        frozenset(columns)
        for columns, terms in effects.items()
        if len(terms) == prod(len(encoder.levels[name]) - 1 for name in columns if name in encoder.levels)
    }

    def get_level_indices(term: Term) -> list[int]:
        """R varies the levels of the earlier column fastest."""
        factors = sorted(term.factors, key=lambda factor: -encoder.columns.index(factor[0]))
        return [encoder.levels[name].index(level) for name, level in factors if level is not None]

    groups = []  # (order of interaction, formula term, terms)
    for columns, terms in effects.items():
        margins = (frozenset(margin) for size in (1, 2) for margin in combinations(columns, size))
        if encoder.levels.keys().isdisjoint(columns) or complete.issuperset(margins):
            groups.append((len(set(columns)), _write_effect(columns), sorted(terms, key=get_level_indices)))
        else:  # R would restore the levels that were left out as collinear, and may then drop others
            groups += [(1, _write_indicator(term), [term]) for term in terms]
    return {text: terms for _, text, terms in sorted(groups, key=lambda group: group[0])}


def _write_effect(columns: tuple[str, ...]) -> str:
    powers = Counter(map(_quote_name, columns)).items()
    return ":".join(f"I({name}^{power})" if power > 1 else name for name, power in powers)


def _write_indicator(term: Term) -> str:
    if term.level is not None:
        return f"I({_quote_name(term.columns[0])} == {_quote_string(term.level)})"
    factors = [
        _quote_name(name) if level is None else f"({_quote_name(name)} == {_quote_string(level)})"
        for name, level in term.factors
    ]
    return f"I({' * '.join(factors)})"


def _write_start(run: Run, terms: list[Term]) -> str:
    """Return R's `start` vector: the reported coefficients, because Firth's objective has local optima."""
    model = run.fit_result.model
    intercept, *slopes = model.summary()["coef"]
    slopes_by_term = dict(zip(model.encoder_.terms, slopes, strict=True))
    digits = count_required_digits(model, run.dataset.X_train)
    return f"c({', '.join(f'{value:.{digits}g}' for value in [intercept, *map(slopes_by_term.get, terms)])})"


def _quote_name(name: str) -> str:
    if SYNTACTIC_NAME.fullmatch(name) and name not in RESERVED_WORDS:
        return name
    return "`" + _quote_string(name)[1:-1].replace("`", "\\`") + "`"


def _quote_string(text: str) -> str:
    """Return an R string literal. R accepts JSON's escapes."""
    return json.dumps(text, ensure_ascii=False)


def _write_strings(texts: Sequence[str]) -> str:
    return f"c({', '.join(map(_quote_string, texts))})"


def _write_factor(values: str, levels: Sequence[str]) -> str:
    """Return code that makes the expression `values` a factor with these `levels`, and any other value NA.

    read.csv converts T and F to logicals and 01 to the number 1, so such levels are matched by value.
    """
    labels = _write_strings(levels)
    if len(levels) == 2 and {LOGICALS.get(level) for level in levels} == {"TRUE", "FALSE"}:
        return f"factor(as.logical({values}), c({', '.join(LOGICALS[level] for level in levels)}), {labels})"
    are_numbers = all(map(R_NUMBER_PATTERN.fullmatch, levels)) and len(set(map(float, levels))) == len(levels)
    if are_numbers and any(level != f"{float(level):.5g}" for level in levels):  # R may spell them differently
        return f"factor(as.numeric({values}), c({', '.join(levels)}), {labels})"
    return f"factor({values}, {labels})"


def _write_data(run: Run) -> str:
    """Return the `data` argument: `rows`, with levels written out, missing codes as NA, and missing values imputed."""
    encoder, data = run.fit_result.model.encoder_, run.dataset
    conversions, fill_values = {data.target: _convert_target(run)}, {}
    if data.recipe.fill_missing:
        fill_values = {name: value for name, value in get_fill_values(data).items() if _has_missing_values(run, name)}
    for name in [*encoder.used_columns, *_list_incomplete_unused_columns(run)]:
        column = data.X_train[name]
        if column.dtype == "category":
            levels = encoder.levels.get(name) or column.cat.categories.tolist()
            conversions[name] = _write_factor(_quote_name(name), levels)
        else:
            conversions[name] = _convert_numbers(run, name)
    statements = [f"{_quote_name(name)} <- {code}" for name, code in conversions.items() if code != _quote_name(name)]
    for name in filter(fill_values.__contains__, encoder.used_columns):
        value = fill_values[name]
        literal = _quote_string(value) if isinstance(value, str) else repr(value)
        statements.append(f"{_quote_name(name)}[is.na({_quote_name(name)})] <- {literal}")
    if not statements:
        return "rows"
    return "within(rows, {\n" + "".join(f"    {statement}\n" for statement in statements) + "  })"


def _list_row_conditions(run: Run) -> list[str]:
    """Return the conditions of the `subset` argument, for rows that are left out here and that R would keep."""
    recipe, frame = run.dataset.recipe, run.tables[0].frame
    conditions = [f"!is.na({_quote_name(name)})" for name in _list_incomplete_unused_columns(run)]
    size_columns = [recipe.target, recipe.failures] if recipe.failures else [recipe.counts or recipe.trials]
    size_columns = [name for name in size_columns if name]
    if size_columns and (frame[size_columns] == 0).all(axis="columns").any():  # R's BIC would count empty groups
        conditions.append(f"{' + '.join(_quote_name(str(name)) for name in size_columns)} > 0")
    return conditions


def _convert_target(run: Run) -> str:
    data = run.dataset
    target, recipe = _quote_name(data.target), data.recipe
    if recipe.trials or recipe.failures or recipe.cutoff is not None:
        return _convert_numbers(run, data.target, recipe.leave_out or ())
    if data.classes == ("0", "1") and not data.left_out:
        return target
    if data.classes[0] == f"not {data.classes[1]}":  # the formula compares one of these values with the rest
        indices = np.unique(data.y_train.index[data.y_train.index >= 0])
        return _write_factor(target, to_categorical(run.tables[0].frame[data.target].iloc[indices]).categories.tolist())
    return _write_factor(target, data.classes)


def _convert_numbers(run: Run, name: str, left_out_values: tuple[str, ...] = ()) -> str:
    """Return code for a number column in which missing codes, `left_out_values` and stray text are NA."""
    table, code = run.tables[0], _quote_name(name)
    codes = [cell for decision in table.find_decisions(Action.MISSING_CODE, column=name) for cell in decision.cells]
    if codes := [*codes, *left_out_values]:
        code = f"replace({code}, {code} %in% {_write_strings(codes)}, NA)"
    has_text = name in run.dataset.recipe.as_number or table.find_decisions(Action.MISSING, column=name)
    return f"as.numeric({code})" if has_text else code


def _list_incomplete_unused_columns(run: Run) -> list[str]:
    """Return the dropped or collinear columns that have missing values. Their incomplete rows are still excluded."""
    encoder, data = run.fit_result.model.encoder_, run.dataset
    if data.recipe.fill_missing:
        return []
    unused = [str(name) for name in data.X_train if name not in encoder.used_columns]
    return [name for name in unused if _has_missing_values(run, name)]


def _has_missing_values(run: Run, name: str) -> bool:
    return name in run.dataset.recipe.as_number or run.tables[0].frame[name].hasnans
