"""The schema of a lesson's TOML file, and the parser that turns the file into a `Lesson`."""

import sys
import tomllib
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta

from logreg.charts.beginner_scenes import BEGINNER_SCENES
from logreg.config.data_settings import UPLOAD
from logreg.config.experiment import DEFAULT_EXPERIMENT, SETTINGS, Experiment, list_setting_names
from logreg.config.presets import PRESETS
from logreg.config.schema_validation import NonEmptyText, Schema, validate_schema
from logreg.config.setting import Stage
from logreg.errors import DataError
from logreg.experiment.control_specs import get_control_stops
from logreg.experiment.loading import get_generator_arguments
from logreg.formatting import format_list, quote_text
from logreg.lessons.claims import MAIN_RUN, Claim, Reference, Text, check_plain_text, check_unfilled_facts
from logreg.lessons.lesson import Choice, Lesson, NumericAnswer, Step, locate_errors

SESSION_SETTINGS = ("lesson", "lesson_step", "revealed", "projector", "projector_sliders")  # a lesson cannot set these
GENERATOR_CONTROLS = ("rows", "n_classes", "separation", "spread", "correlation", "balance", "noise")
# The other settings need a list of the data's columns, or have a control in the view itself.
CONTROLS = [
    *GENERATOR_CONTROLS,
    *("data_seed", "test_share"),
    *(name for name in list_setting_names(Stage.TRAINING, Stage.LEARNING_CURVE) if not SETTINGS[name].is_list),
    *("view", "picture", "measure", "growth", "slide", "steepness"),
    *("race", "count_updates"),
    *("fit", "fitted_on", "estimation", "intervals", "model_tab", "other_features", "extend"),
]
# The settings that a view changes without a control, by a step's `show` or the Playground's `view`.
VIEW_SETTINGS = {
    "threshold": ("threshold", "false_alarm_cost", "miss_cost"),
    "cut": ("threshold",),
    "reading": ("slide",),
    "paint": ("added", "removed"),
}
MAX_FLOAT = sys.float_info.max

type Settings = Mapping[str, Any]  # validated by `Experiment.with_settings`
type ViewName = Literal["playground", "learning_curve", "threshold", "model", *BEGINNER_SCENES]  # type: ignore[valid-type]
type ControlName = Literal[*CONTROLS]  # type: ignore[valid-type]
type PresetName = Literal[*PRESETS]  # type: ignore[valid-type]


class ChoiceSchema(Schema):
    text: NonEmptyText
    right: bool = False
    when: str = ""


class NumberSchema(Schema):
    answer: Annotated[float, Meta(ge=-MAX_FLOAT, le=MAX_FLOAT, description="a number")] | str
    tolerance: Annotated[float, Meta(ge=0, le=MAX_FLOAT, description="a number from 0")]


# Steps, choices and runs are `Any`, and validated one by one, so that an error says "step 1" or names the run.
class StepSchema(Schema):
    title: NonEmptyText
    question: NonEmptyText
    explanation: NonEmptyText
    choices: tuple[Any, ...] = ()
    number: NumberSchema | None = None
    sentence: str = ""
    show: ViewName = "playground"
    settings: Settings = frozendict()
    controls: tuple[ControlName, ...] = ()
    runs: Mapping[str, Any] = frozendict()
    faint: str = ""
    claims: tuple[str, ...] = ()
    explore: str = ""
    explore_runs: Mapping[str, Any] = frozendict()
    explore_claims: tuple[str, ...] = ()


class LessonSchema(Schema):
    title: NonEmptyText
    steps: Annotated[tuple[Any, ...], Meta(min_length=1, description="a list of one or more steps")]
    summary: str = ""
    section: str = ""
    minutes: Annotated[int, Meta(ge=0)] = 0
    conclusion: str = ""
    preset: PresetName | None = None
    settings: Settings = frozendict()


def parse_lesson(name: str, file_name: str, content: bytes) -> Lesson:
    """Parse and validate a lesson file. A `DataError` names the file, the step and the field."""
    with locate_errors(file_name):
        try:
            document = tomllib.loads(content.decode("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise DataError(f"This is not TOML in UTF-8. {error}.") from None
        fields: LessonSchema = validate_schema(document, LessonSchema)
        with locate_errors("settings"):
            preset = PRESETS[fields.preset].experiment if fields.preset else DEFAULT_EXPERIMENT
            base = _apply_settings(preset, fields.settings)
        for field in ("title", "summary", "section"):
            with locate_errors(field):
                check_unfilled_facts(getattr(fields, field))
        with locate_errors("conclusion"):
            check_plain_text(fields.conclusion)
        steps = []
        for number, value in enumerate(fields.steps, 1):
            with locate_errors(f"step {number}"):
                step_fields = validate_schema(value, StepSchema)
                steps.append(_parse_step(step_fields, base, fields.settings.get("fit"), f"{file_name}: step {number}"))
    conclusion = fields.conclusion.strip()
    return Lesson(name, fields.title, fields.summary, fields.section, fields.minutes, conclusion, tuple(steps))


def _parse_step(fields: StepSchema, base: Experiment, lesson_fit: str | None, location: str) -> Step:
    experiments = _parse_runs(fields, base, lesson_fit)
    with locate_errors("faint"):
        _check_faint_run(fields, experiments)
    with locate_errors("controls"):
        _check_generator_controls(fields.controls, experiments[MAIN_RUN])
    for field in ("title", "explore"):
        with locate_errors(field):
            check_plain_text(getattr(fields, field))
    if [bool(fields.choices), bool(fields.number), bool(fields.sentence)].count(True) != 1:
        raise DataError("Give exactly one of choices, number and sentence.")
    explore_experiments = _parse_explore_runs(fields, experiments)
    return Step(
        location,
        title=fields.title,
        question=_parse_text("question", fields.question, experiments),
        choices=_parse_choices(fields.choices, experiments),
        number=_parse_number(fields.number, experiments) if fields.number else None,
        sentence=_parse_text("sentence", fields.sentence, experiments) if fields.sentence else None,
        explanation=_parse_text("explanation", fields.explanation, experiments),
        explore=fields.explore,
        show=fields.show,
        controls=tuple(dict.fromkeys(fields.controls)),
        experiments=experiments,
        faint=fields.faint,
        claims=_parse_claims("claims", fields.claims, experiments),
        explore_experiments=explore_experiments,
        explore_claims=_parse_claims("explore_claims", fields.explore_claims, experiments | explore_experiments),
    )


def _parse_text(field: str, text: str, run_names: Collection[str]) -> Text:
    with locate_errors(field):
        return Text.parse(text, run_names)


def _parse_claims(field: str, texts: tuple[str, ...], run_names: Collection[str]) -> tuple[Claim, ...]:
    with locate_errors(field):
        return tuple(Claim.parse(text, run_names) for text in texts)


def _parse_number(fields: NumberSchema, run_names: Collection[str]) -> NumericAnswer:
    with locate_errors("number.answer"):
        answer = Reference.parse(fields.answer, run_names) if isinstance(fields.answer, str) else fields.answer
    return NumericAnswer(answer, fields.tolerance)


def _parse_choices(values: tuple[Any, ...], run_names: Collection[str]) -> tuple[Choice, ...]:
    choices = []
    for number, value in enumerate(values, 1):
        with locate_errors(f"choice {number}"):
            fields = validate_schema(value, ChoiceSchema)
            with locate_errors("text"):
                check_plain_text(fields.text)
            with locate_errors("when"):
                claim = Claim.parse(fields.when, run_names) if fields.when else None
        choices.append(Choice(fields.text, fields.right, claim))
    are_unique = len({choice.text for choice in choices}) == len(choices)
    if choices and not (are_unique and sum(choice.is_correct for choice in choices) == 1):
        raise DataError("choices: Make each different, and give exactly one of them right = true.")
    return tuple(choices)


def _parse_runs(fields: StepSchema, base: Experiment, lesson_fit: str | None) -> dict[str, Experiment]:
    """Return the step's experiments by run name. `fit` defaults to "exact" on the Model page, and "run" elsewhere."""
    fit = lesson_fit or ("exact" if fields.show == "model" else "run")
    with locate_errors("settings"):
        experiments = {MAIN_RUN: _apply_settings(base, {"fit": fit, **fields.settings})}
    for name, settings in fields.runs.items():
        with locate_errors(f"runs: {name}"):
            experiments[name] = _parse_run(name, settings, experiments[MAIN_RUN])
    return experiments


def _parse_explore_runs(fields: StepSchema, experiments: Mapping[str, Experiment]) -> dict[str, Experiment]:
    """Return the experiments that a student opens during the `explore` task, by run name."""
    explore_experiments, start = {}, experiments[MAIN_RUN]
    for name, settings in fields.explore_runs.items():
        with locate_errors(f"explore_runs: {name}"):
            target = _parse_run(name, settings, start)
            if name in experiments:
                raise DataError("One of the step's runs has this name. Choose another.")
            changes = {setting: getattr(target, setting) for setting in settings}
            _check_reachable(changes, start, fields)
            explore_experiments[name] = start.with_user_changes(changes)
    return explore_experiments


def _parse_run(name: str, settings: Any, base: Experiment) -> Experiment:
    if not name.isidentifier():
        raise DataError("Name a run with letters, digits and underscores.")
    return _apply_settings(base, validate_schema(settings, Settings))


def _apply_settings(experiment: Experiment, settings: Settings) -> Experiment:
    """Return `experiment` with `settings`. TOML has no null, so None is written as its label: "All rows"."""
    if unknown := [name for name in settings if name not in SETTINGS or name in SESSION_SETTINGS]:
        raise DataError(f"{quote_text(min(unknown))} is not a setting that a lesson can make.")
    changes: dict[str, Any] = {
        name: None if value == SETTINGS[name].none_label else value for name, value in settings.items()
    }
    data = changes.pop("data", experiment.source)
    if data == UPLOAD:
        raise DataError('data must be a generator, a sample or a file of the course, as in "course:titanic.csv".')
    return (experiment if data == experiment.source else experiment.with_data(data)).with_settings(changes)


def _check_faint_run(fields: StepSchema, experiments: Mapping[str, Experiment]) -> None:
    if fields.faint not in experiments:
        raise DataError(f"{quote_text(fields.faint)} is not one of this step's runs.")
    if not experiments[fields.faint].has_same_rows(experiments[MAIN_RUN]):
        name = quote_text(fields.faint)
        raise DataError(f"{name} is trained on other rows, so it cannot be drawn behind this step's run.")


def _check_generator_controls(controls: Collection[str], experiment: Experiment) -> None:
    arguments = get_generator_arguments(experiment)
    if missing := [name for name in GENERATOR_CONTROLS if name in controls and name not in arguments]:
        raise DataError(f"The data {quote_text(experiment.data)} has no setting {format_list(missing)}.")


def _check_reachable(changes: Settings, start: Experiment, fields: StepSchema) -> None:
    """Raise a `DataError` unless the step's view and controls let a student make all `changes` to `start`."""
    view = start.view if fields.show == "playground" else fields.show
    for name, value in changes.items():
        is_on_timeline = name == "epochs" and fields.show in ("playground", "training") and value <= start.epochs
        if is_on_timeline or name in VIEW_SETTINGS.get(view or "", ()):
            continue
        if name not in fields.controls:
            raise DataError(f"The step has no control for {name}. Add it to controls.")
        if value not in get_control_stops(name):
            raise DataError(f"The control for {name} has no stop at {SETTINGS[name].format_value(value)}.")
