"""Parsing and evaluation of a lesson's expressions: {placeholders} in text, and claims such as `cost < slow.cost`."""

import operator
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

from logreg.errors import DataError
from logreg.experiment import Run
from logreg.formatting import quote_text
from logreg.lessons.facts import FACTS, compute_fact

type Runs = Mapping[str, Run]  # by name
type Operand = float | str | Reference

MAIN_RUN = ""  # the name of a step's own run
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
REFERENCE = re.compile(r"[^\W\d]\w*(\.\w+)?")
# In text outside the placeholders: the name after an opening brace, or before a closing one.
NAME_BY_BRACE = re.compile(r"\{\s*([\w.]*\w)|(?<![\w.])([\w.]*\w)\s*\}")
OPERATOR = re.compile(r"(<=|>=|!=|<|>|=)")
NUMBER_LITERAL = re.compile(r"-?\d+(\.\d+)?(e-?\d+)?")
STRING_LITERAL = re.compile(r"'[^']*'")
OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


# The repr of `Reference` and `Text` is hashed into a step's key in browser storage: do not rename them or their fields.
@dataclass(frozen=True)
class Reference:
    """A fact of a named run, written `run.fact`, or `fact` for the main run."""

    run: str
    fact: str

    @classmethod
    def parse(cls, text: str, run_names: Collection[str]) -> Self:
        run_name, _, fact = text.rpartition(".")
        if run_name not in run_names:
            raise DataError(f"{quote_text(run_name)} is not one of this step's runs.")
        if fact not in FACTS:
            raise DataError(f"{quote_text(fact)} is not a fact or a setting.")
        return cls(run_name, fact)

    def evaluate(self, runs: Runs) -> Any:
        return compute_fact(self.fact, runs[self.run])

    def format_value(self, runs: Runs) -> str:
        return FACTS[self.fact].format(self.evaluate(runs))


@dataclass(frozen=True)
class Text:
    """A template: literal text that alternates with references."""

    pieces: tuple[str | Reference, ...]

    @classmethod
    def parse(cls, text: str, run_names: Collection[str]) -> Self:
        _check_braces(text)
        pieces = enumerate(PLACEHOLDER.split(text.strip()))
        return cls(tuple(_parse_placeholder(piece, run_names) if index % 2 else piece for index, piece in pieces))

    def render(self, runs: Runs, delimiter: str = "") -> str:
        """Return the text with each reference replaced by its value, which `delimiter` surrounds."""
        return "".join(
            piece if isinstance(piece, str) else delimiter + piece.format_value(runs) + delimiter
            for piece in self.pieces
        )


@dataclass(frozen=True)
class Claim:
    """A chained comparison."""

    text: str
    operands: tuple[Operand, ...]
    operators: tuple[str, ...]  # one between each two operands

    @classmethod
    def parse(cls, text: str, run_names: Collection[str]) -> Self:
        tokens = [token.strip() for token in OPERATOR.split(text)]
        if len(tokens) < 3 or not all(tokens):
            raise DataError(f"{quote_text(text)} is not a comparison. Write one like “0.2 < cost < start_cost”.")
        operands = tuple(_parse_operand(token, run_names) for token in tokens[::2])
        _check_string_literals(operands)
        return cls(text, operands, tuple(tokens[1::2]))

    def evaluate(self, runs: Runs) -> bool:
        values = [operand.evaluate(runs) if isinstance(operand, Reference) else operand for operand in self.operands]
        try:
            return all(OPERATORS[symbol](*pair) for symbol, pair in zip(self.operators, pairwise(values), strict=True))
        except TypeError:
            raise DataError(f"{quote_text(self.text)} puts in order something that is not a number.") from None

    def render(self, runs: Runs) -> str:
        """Return the claim with each reference replaced by its value."""
        first, *others = (
            operand.format_value(runs) if isinstance(operand, Reference) else str(operand) for operand in self.operands
        )
        return first + "".join(f" {symbol} {value}" for symbol, value in zip(self.operators, others, strict=True))


def check_plain_text(text: str) -> None:
    """Raise a `DataError` if `text`, which is not a template, has a placeholder."""
    if match := PLACEHOLDER.search(text):
        raise DataError(
            f"{quote_text(match[0])} would not be filled in. Only a question, a sentence and an explanation are."
        )
    _check_braces(text)


def check_unfilled_facts(text: str) -> None:
    """Apply `check_plain_text` only if `text` has a fact in braces, so that "{0, 1}" is allowed."""
    if any(map(_is_fact, PLACEHOLDER.findall(text))):
        check_plain_text(text)


def _check_braces(text: str) -> None:
    """Raise a `DataError` for a placeholder that lacks a brace. Any other unpaired brace is plain text."""
    for piece in PLACEHOLDER.split(text)[::2]:
        for match in NAME_BY_BRACE.finditer(piece):
            name = match[1] or match[2]
            is_spaced = len(match[0]) > len(name) + 1
            if REFERENCE.fullmatch(name) and (_is_fact(name) or not is_spaced):
                side = "closing" if match[1] else "opening"
                raise DataError(f"{quote_text(match[0])} has no {side} brace. Write {{{name}}}.")


def _is_fact(reference: str) -> bool:
    return reference.rpartition(".")[2] in FACTS


def _parse_placeholder(content: str, run_names: Collection[str]) -> Reference:
    """Parse the `content` between a placeholder's braces."""
    if REFERENCE.fullmatch(content):
        return Reference.parse(content, run_names)
    placeholder = quote_text(f"{{{content}}}")
    if (match := REFERENCE.match(content)) and content[match.end()] in ":!":
        raise DataError(f"{placeholder} has a format specifier, which a fact does not take. Write {{{match[0]}}}.")
    raise DataError(f"{placeholder} is not a placeholder. Put only a fact's name in braces, as in {{cost}}.")


def _parse_operand(token: str, run_names: Collection[str]) -> Operand:
    if NUMBER_LITERAL.fullmatch(token):
        return float(token)
    return token[1:-1] if STRING_LITERAL.fullmatch(token) else Reference.parse(token, run_names)


def _check_string_literals(operands: tuple[Operand, ...]) -> None:
    """Reject a string that a compared fact cannot equal. Otherwise a misspelled wrong answer's claim would pass."""
    literals = [operand for operand in operands if isinstance(operand, str)]
    for fact in (operand.fact for operand in operands if isinstance(operand, Reference)):
        choices = FACTS[fact].choices
        if choices and (unknown := [literal for literal in literals if literal not in choices]):
            raise DataError(f"{quote_text(unknown[0])} is not a value of {fact}. Choose from {', '.join(choices)}.")
