"""`Lesson` and `Step`, and the evaluation of a step's text and claims against its runs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real

from logreg.charts.beginner_scenes import BEGINNER_SCENES, validate_beginner_run
from logreg.config.experiment import Experiment
from logreg.config.setting import Stage
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.pins import Pin
from logreg.formatting import format_number, quote_text
from logreg.lessons.claims import MAIN_RUN, Claim, Reference, Runs, Text

VALUE_DELIMITER = "\0"  # surrounds each substituted value in `StepResult.explanation`


@dataclass(frozen=True)
class Choice:
    text: str
    is_correct: bool
    claim: Claim | None  # true if and only if this is the correct answer


@dataclass(frozen=True)
class NumericAnswer:
    value: float | Reference
    tolerance: float


@dataclass(frozen=True, eq=False)
class Step:
    location: str  # the file's name and the step's number, for error messages
    title: str
    question: Text
    choices: tuple[Choice, ...]  # exactly one of `choices`, `number` and `sentence` is set
    number: NumericAnswer | None
    sentence: Text | None  # a model answer
    explanation: Text
    explore: str
    show: str
    controls: tuple[str, ...]
    experiments: Mapping[str, Experiment]  # by run name: `MAIN_RUN`, and the runs that it is compared with
    faint: str  # the name of the run that is drawn behind the live one, or ""
    claims: tuple[Claim, ...]
    explore_experiments: Mapping[str, Experiment]  # those that a student opens during the `explore` task
    explore_claims: tuple[Claim, ...]  # verify the `explore` task

    @property
    def experiment(self) -> Experiment:
        return self.experiments[MAIN_RUN]

    def is_same_experiment(self, experiment: Experiment) -> bool:
        """Return whether `experiment` equals the step's, ignoring view settings."""
        return experiment.equals_up_to(self.experiment, Stage.LEARNING_CURVE)

    def is_same_data(self, experiment: Experiment) -> bool:
        """Return whether `experiment` has the step's data, ignoring the step's controls and painted points."""
        changes = {name: getattr(experiment, name) for name in (*self.controls, "added", "removed")}
        expected = self.experiment.with_settings(changes)
        return experiment.equals_up_to(expected, Stage.ROWS)


@dataclass(frozen=True)
class Lesson:
    name: str  # its identifier in links
    title: str
    summary: str
    section: str  # its heading in the list
    minutes: int  # 0 if unspecified
    conclusion: str
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class StepResult:
    """A step evaluated on its own settings, independent of the student's changes to the controls."""

    question: str
    answer: str  # the correct answer, formatted
    value: float | None  # the correct answer of a numeric question
    explanation: str
    pins: tuple[Pin, ...]  # the faint run, if any
    errors: tuple[str, ...]  # one message for each claim that the runs contradict


@contextmanager
def locate_errors(location: str) -> Iterator[None]:
    """Prefix the message of a `DataError` with `location`."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{location}: {error}") from None


@lru_cache(maxsize=256)
def run_step(step: Step) -> StepResult:
    """Train the step's runs, render its text, and check its claims and choices."""
    runs = {name: Run(experiment) for name, experiment in step.experiments.items()}
    with locate_errors(step.location):
        for name, run in runs.items():
            with locate_errors("settings" if name == MAIN_RUN else f"runs: {name}"):
                _ = run.model  # raises DataError if it cannot be trained
        if step.show in BEGINNER_SCENES:
            with locate_errors("show"):
                validate_beginner_run(runs[MAIN_RUN])
        with locate_errors("question"):
            question = step.question.render(runs)
        with locate_errors("explanation"):
            explanation = step.explanation.render(runs, VALUE_DELIMITER)
        answer, value = _compute_answer(step, runs)
    checks = [("claims", claim, True) for claim in step.claims]
    for number, choice in enumerate(step.choices, 1):
        if choice.claim:
            checks.append((f"choice {number}: when", choice.claim, choice.is_correct))
    errors = tuple(_iter_claim_errors(step, checks, runs))
    pins = (_create_pin(step.faint, runs[step.faint]),) if step.faint else ()
    return StepResult(question, answer, value, explanation, pins, errors)


def _create_pin(run_name: str, run: Run) -> Pin:
    """Return a pin whose name is the identifier `run_name` as a phrase."""
    name = run_name.replace("_", " ").capitalize()
    return Pin.from_run(name, Run(run.experiment.with_settings({"run_name": name}), run.cache))


def list_explore_errors(step: Step) -> list[str]:
    """Return a message for each false `explore_claims` item. They need extra runs, so `run_step` skips them."""
    runs = {name: Run(experiment) for name, experiment in {**step.experiments, **step.explore_experiments}.items()}
    return list(_iter_claim_errors(step, [("explore_claims", claim, True) for claim in step.explore_claims], runs))


def _compute_answer(step: Step, runs: Runs) -> tuple[str, float | None]:
    """Return the correct answer as text and, for a numeric question, as a number."""
    if step.sentence:
        with locate_errors("sentence"):
            return step.sentence.render(runs), None
    if step.number is None:
        return next(choice.text for choice in step.choices if choice.is_correct), None
    answer = step.number.value
    if not isinstance(answer, Reference):
        return format_number(answer, 10), answer
    with locate_errors("number.answer"):
        value = answer.evaluate(runs)
        if not isinstance(value, Real):
            raise DataError(f"{answer.fact} is not a number.")
        return answer.format_value(runs), float(value)


def _iter_claim_errors(step: Step, checks: list[tuple[str, Claim, bool]], runs: Runs) -> Iterator[str]:
    """Yield a message for each (field, claim, expected truth value) in `checks` that `runs` contradict."""
    for field, claim, expected in checks:
        with locate_errors(location := f"{step.location}: {field}"):
            if claim.evaluate(runs) != expected:
                verdict = "is false" if expected else "is true of a wrong answer"
                yield f"{location}: {quote_text(claim.text)} {verdict}. The run gives {claim.render(runs)}."
