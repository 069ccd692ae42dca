"""Binds parameter names to roles: by alias, and by trial for the names that have none."""

import inspect
import re
from annotationlib import Format
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from enum import StrEnum
from functools import cache, lru_cache
from itertools import islice, permutations
from typing import Any

MAX_GUESSED_BINDINGS = 120


class Role(StrEnum):
    X = "X"
    Y = "y"
    WEIGHTS = "weights"
    BIAS = "intercept"
    RATE = "learning rate"
    EPOCHS = "epochs"
    PENALTY = "penalty"
    INVERSE_PENALTY = "C"
    BATCH_SIZE = "batch size"
    TOLERANCE = "tolerance"
    THRESHOLD = "threshold"
    MOMENTUM = "momentum"
    ROW_COUNT = "row count"
    FEATURE_COUNT = "feature count"
    PROBABILITIES = "probabilities"
    SCORES = "scores"
    FIT_INTERCEPT = "True"
    VERBOSE = "False"
    COST_FUNCTION = "cost function"
    GRADIENT_FUNCTION = "gradient function"


type Binding = dict[str, Role]

_SPLIT = "(train(ing)?|tr|test(ing)?|val(id(ation)?)?|dev|batch|input|all|new)?"
_CONTAINER = "(data|set|mat(rix)?|arr(ay)?|vec(tor)?|list|values?)?(in)?"
_COUNT = "(param)?(n|nb|no|nr|num(ber)?|max(imum)?|total)?(num)?(of)?"
_START = "(init(ial)?|start(ing)?|current|old|final|opt(imal)?|best|learned|trained|in|new)?"
# Each pattern matches a whole name in lower case, without its underscores and trailing digits.
ALIASES = {
    Role.X: f"{_SPLIT}(xs?|tx|features?|inputs?|data|samples|design|phi){_SPLIT}{_CONTAINER}"
    "(b|bias|aug|norm|scaled|raw)?",
    Role.Y: f"{_SPLIT}(true|actual|class)?(ys?|t|labels?|targets?|classes|truth)(true|actual|real)?"
    f"{_SPLIT}{_CONTAINER}|actual",
    Role.WEIGHTS: f"{_START}(ws?|wts?|weights?|th?etas?|θ|betas?|coeff?(icient)?s?|param(eter)?s){_START}{_CONTAINER}",
    Role.BIAS: f"{_START}(b|bias(es)?|intercept){_START}",
    Role.RATE: f"{_START}(l(earn(ing)?)?r(ate)?|rate|eta|η|step(size|length)?|alpha|alfa|α|gamma){_START}",
    Role.EPOCHS: f"{_COUNT}(train(ing)?)?(epoch?e?s?|iter(a[a-z]{{3,5}})?s?|itr?s?|steps|cycles?|loops?|passes|rounds)"
    "(count|num(ber)?|max)?|(n|num|max)step",
    Role.PENALTY: "(reg|l2)?(lamb?d?a?|lmbda?|lmd|lbda?|λ)(reg|param|val(ue)?|l2)?|l2(penalty|reg)?|weightdecay"
    "|reg(ulari[sz]ation)?(param(eter)?|strength|rate|coeff?|term|factor)?",
    Role.INVERSE_PENALTY: "c",
    Role.BATCH_SIZE: "(mini)?batch(size)?|bs",
    Role.TOLERANCE: "(convergence)?tol(erance)?|eps(ilon)?|precision|convergechange",
    Role.THRESHOLD: "thresh(old)?|cutoff",
    Role.MOMENTUM: "momentum",
    Role.ROW_COUNT: "(n|num)(of)?(samples|rows|examples)",
    Role.FEATURE_COUNT: "(n|num)(of)?(features?|inputs?|dims?|cols)|(input)?dim(ension)?s?|inputsize",
    Role.PROBABILITIES: "y?(hat|pred(ict(ed|ion)?)?s?|prob(a|abilit(y|ies))?s?)(y|probs?|proba)?"
    "|h|hx|p|a|al|hypothesis",
    Role.SCORES: "z|scores?|logits?",
    Role.FIT_INTERCEPT: "(fit|add|use|include|with|has)(intercept|bias)",
    Role.VERBOSE: "verbose|debug|(print|plot|show).*",
    Role.COST_FUNCTION: "(compute)?(cost|loss)(f|fn|func(tion)?)",
    Role.GRADIENT_FUNCTION: "(compute)?grad(ient)?(f|fn|func(tion)?)",
}
# Beside a clearer name for the learning rate, these mean something else.
WEAK_RATE_ALIASES = {"alpha": Role.PENALTY, "gamma": None, "step": None, "rate": None}
SETTING_ROLES = (Role.RATE, Role.EPOCHS, Role.BATCH_SIZE)


@cache
def find_role(name: str) -> Role | None:
    normalized = name.lower().replace("_", "")
    for candidate in (normalized, normalized.rstrip("0123456789")):
        for role, pattern in ALIASES.items():
            if re.fullmatch(pattern, candidate):
                return role
    return None


def assign_roles(names: Iterable[str]) -> Binding:
    """Return the role of each name that has an alias."""
    binding = {name: role for name in names if (role := find_role(name))}
    rate_names = [name for name, role in binding.items() if role == Role.RATE]
    for name in sorted(rate_names, key=lambda name: name.lower() in WEAK_RATE_ALIASES)[1:]:
        del binding[name]
        if role := WEAK_RATE_ALIASES.get(name.lower()):
            binding[name] = role
    return binding


def is_setting_value(role: Role | None, value: object) -> bool:
    """Return whether a constant is plausible for `role`, which a counter such as `epoch = 0` is not."""
    if role not in SETTING_ROLES or isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return value > (0 if role == Role.RATE else 1)


@lru_cache(maxsize=256)
def list_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Return the named parameters of `function`, or of a class's constructor."""
    try:
        parameters = inspect.signature(function, annotation_format=Format.STRING).parameters.values()
    except ValueError:  # a constructor inherited from a built-in type
        return []
    return [item for item in parameters if item.kind not in (item.VAR_POSITIONAL, item.VAR_KEYWORD)]


def list_bindings(
    parameters: Sequence[inspect.Parameter], available: Collection[Role], guesses: Sequence[Role]
) -> Iterator[Binding]:
    """Yield bindings of `parameters` to `available` roles. Required names with no alias take `guesses` in turn."""
    roles = assign_roles(parameter.name for parameter in parameters)
    binding: Binding = {}
    unknown_names = []
    for parameter in parameters:
        role = roles.get(parameter.name)
        if role and role in available and _should_pass(parameter, role, binding):
            binding[parameter.name] = role
        elif parameter.default is parameter.empty:
            unknown_names.append(parameter.name)
    unused_roles = [role for role in guesses if role not in binding.values()]
    # Guesses are in order of likelihood, so the assignments that need only the first ones are tried first.
    assignments = sorted(
        islice(permutations(range(len(unused_roles)), len(unknown_names)), 100_000),
        key=lambda item: max(item, default=0),
    )
    for assignment in assignments[:MAX_GUESSED_BINDINGS]:
        yield binding | {name: unused_roles[index] for name, index in zip(unknown_names, assignment, strict=True)}


def _should_pass(parameter: inspect.Parameter, role: Role, binding: Binding) -> bool:
    """Return whether to pass a value for `parameter`, or else to leave its default."""
    default = parameter.default
    if default is parameter.empty:
        return True
    if role == Role.FIT_INTERCEPT:
        return default is False
    if role in binding.values() or isinstance(default, str | bool):
        return False
    if role == Role.TOLERANCE:
        return "tol" in parameter.name.lower() and default is not None
    if role in (Role.X, Role.Y):
        return default is None and not re.search("val|test|dev", parameter.name.lower())
    return role in (
        *SETTING_ROLES,
        Role.FEATURE_COUNT,
        Role.PENALTY,
        Role.INVERSE_PENALTY,
        Role.COST_FUNCTION,
        Role.GRADIENT_FUNCTION,
    )


def call_with_roles(function: Callable[..., Any], binding: Binding, values: dict[Role, Any]) -> Any:
    """Call `function` with the value of each parameter's role."""
    parameters = [parameter for parameter in list_parameters(function) if parameter.name in binding]
    positional = [values[binding[item.name]] for item in parameters if item.kind == item.POSITIONAL_ONLY]
    named = {item.name: values[binding[item.name]] for item in parameters if item.kind != item.POSITIONAL_ONLY}
    return function(*positional, **named)


def format_call(function: Callable[..., Any], name: str, binding: Binding) -> str:
    """Return a call such as `fit(X, y, eta=learning rate)`."""
    names = [parameter.name for parameter in list_parameters(function) if parameter.name in binding]
    arguments = [
        name if name.lower().replace("_", " ") == binding[name].lower() else f"{name}=<{binding[name]}>"
        for name in names
    ]
    return f"{name}({', '.join(arguments)})"
