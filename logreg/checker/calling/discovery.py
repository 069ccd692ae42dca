"""Finds the trainer and the other functions of an implementation, by their names and parameters."""

import dis
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from logreg.checker.calling.loading import Submission
from logreg.checker.calling.outputs import COST_NAME
from logreg.checker.calling.roles import Role, assign_roles, list_parameters

MODEL_NAME = re.compile(r"logi|log_?reg|^lr", re.IGNORECASE)
OTHER_MODEL_NAME = re.compile(
    r"linear_?reg|lin_?reg|least_?sq|ridge|softmax|multi|svm|tree|forest|knn|bayes|perceptron|scaler|encoder|pca|neural",
    re.IGNORECASE,
)
SCRIPT_NAME = re.compile(r"plot|draw|show|visuali|split|load|^test|_test$|cross|tune|search|main|check", re.IGNORECASE)
HOLDOUT_NAME = re.compile(r"test_split|holdout|valid(ation)?_(frac|split|size|ratio)|val_(frac|split|size|ratio)")
# The best match comes first.
TRAINER_NAMES = [
    r"^fit$",
    r"^train$",
    r"desc?ent|ascent|(^|_)[sb]?gd",
    r"fit|train|learn|optimi[sz]e|newton|update|regress|model|^run",
]
PART_NAMES = {
    "sigmoid": re.compile(
        r"^_*(stable_?|compute_?|calc\w*)?(sigmoid|sigmod|logistic|expit)_?(f|fn|func|function|activation)?_*$", re.I
    ),
    "cost": re.compile(f"{COST_NAME.pattern}|propagat", re.IGNORECASE),
    "gradient": re.compile(r"grad|derivative|propagat", re.IGNORECASE),
    "predict": re.compile(r"^_*(predict|classify)", re.IGNORECASE),
}
NOT_PART_NAME = re.compile(r"step|update|numeric|approx|hess|sigmoid|mse|squared|hinge|hist|penalty|l[12]", re.I)


@dataclass(frozen=True)
class Trainer:
    """A function that trains, or a class and the name of its method that does."""

    name: str
    function: Callable[..., Any]
    model_class: type | None = None

    @property
    def parameters(self) -> list[inspect.Parameter]:
        if self.model_class is None:
            return list_parameters(self.function)
        takes_self = inspect.isfunction(inspect.getattr_static(self.model_class, self.name))
        return list_parameters(self.model_class) + list_parameters(self.function)[int(takes_self) :]

    @property
    def holds_out_rows(self) -> bool:
        """Whether its names suggest that it trains on a part of the rows, and validates on the rest."""
        functions = [self.function, getattr(self.model_class, "__init__", None)]
        codes = [function.__code__ for function in functions if inspect.isfunction(function)]
        return any(HOLDOUT_NAME.search(name) for code in codes for name in code.co_varnames + code.co_names)


@dataclass(frozen=True)
class Part:
    """A sigmoid, cost, gradient or predict function."""

    name: str
    is_method: bool
    function: Callable[..., Any]

    def get_callable(self, instance: Any) -> Callable[..., Any]:
        return getattr(instance, self.name) if self.is_method else self.function


def list_methods(model_class: type) -> dict[str, Callable[..., Any]]:
    """Return the methods of a class that the student wrote, including inherited ones."""
    methods = inspect.getmembers(model_class, lambda member: inspect.isfunction(member) or inspect.ismethod(member))
    return {name: method for name, method in methods if not method.__module__.startswith("sklearn")}


def _rank_trainer_name(name: str) -> int | None:
    if SCRIPT_NAME.search(name):
        return None
    return next((rank for rank, pattern in enumerate(TRAINER_NAMES) if re.search(pattern, name, re.IGNORECASE)), None)


def _rank_trainer(name: str, function: Callable[..., Any]) -> int | None:
    """Return how likely `function` is to train, with 0 the most likely, or None if it does not."""
    roles = set(assign_roles(parameter.name for parameter in list_parameters(function)).values())
    name_rank = _rank_trainer_name(name)
    if Role.EPOCHS in roles and not SCRIPT_NAME.search(name):
        return len(TRAINER_NAMES) if name_rank is None else name_rank
    if name_rank is None or re.search("predict|cost|loss|accura|eval|score|init|step", name, re.IGNORECASE):
        return None
    if name_rank < 2:
        return name_rank
    is_single_step = name_rank == 2 and not _has_loop(function)  # `gradient_descent` often names just the gradient
    return None if is_single_step else name_rank + len(TRAINER_NAMES)


def _has_loop(function: Callable[..., Any]) -> bool:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code is None or any(item.opname == "JUMP_BACKWARD" for item in dis.get_instructions(code))


def _is_abstract(function: Callable[..., Any]) -> bool:
    return "NotImplementedError" in function.__code__.co_names or getattr(function, "__isabstractmethod__", False)


def list_trainers(submission: Submission) -> list[Trainer]:
    """Return the possible trainers, the most likely first."""
    ranked = []
    for name, definition in submission.definitions.items():
        if not inspect.isclass(definition):
            if (rank := _rank_trainer(name, definition)) is not None and len(list_parameters(definition)) > 1:
                ranked.append((bool(OTHER_MODEL_NAME.search(name)), 2, rank, Trainer(name, definition)))
            continue
        is_named = bool(MODEL_NAME.search(name))
        subclasses = [
            item for item in submission.definitions.values() if definition in getattr(item, "__mro__", ())[1:]
        ]
        for method_name, method in list_methods(definition).items():
            if _is_abstract(method) and subclasses:
                continue
            if not method_name.startswith("__") and (rank := _rank_trainer(method_name, method)) is not None:
                is_other_model = bool(OTHER_MODEL_NAME.search(name)) and not is_named
                ranked.append((is_other_model, 1 - is_named, rank, Trainer(method_name, method, definition)))
    ranked.sort(key=lambda entry: entry[:3])
    return [trainer for is_other_model, _, _, trainer in ranked if not is_other_model]


def list_parts(kind: str, submission: Submission, trainer: Trainer | None) -> list[Part]:
    """Return the functions whose names say that they are of `kind`: the trainer's methods, or else free functions."""
    functions = [Part(name, False, item) for name, item in submission.definitions.items() if not inspect.isclass(item)]
    methods = []
    if trainer and trainer.model_class:
        methods = [Part(name, True, method) for name, method in list_methods(trainer.model_class).items()]

    def is_match(part: Part) -> bool:
        if kind != "sigmoid" and (NOT_PART_NAME.search(part.name) or OTHER_MODEL_NAME.search(part.name)):
            return False
        if SCRIPT_NAME.search(part.name) or (kind == "cost" and re.search("deriv|prime|^_*d_|^_*grad", part.name)):
            return False
        if re.search("desc?ent|ascent", part.name, re.IGNORECASE) and _has_loop(part.function):
            return False
        roles = assign_roles(parameter.name for parameter in list_parameters(part.function)).values()
        return bool(PART_NAMES[kind].search(part.name)) and Role.EPOCHS not in roles and Role.RATE not in roles

    return list(filter(is_match, methods)) or list(filter(is_match, functions))


def locate_function(submission: Submission, function: Callable[..., Any]) -> str:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return submission.format_location(code.co_name, code.co_firstlineno) if code else ""
