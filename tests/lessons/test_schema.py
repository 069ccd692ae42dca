import math
import re
from hashlib import sha256

import pytest

from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import DEFAULT_EXPERIMENT, SETTINGS, Experiment
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.lessons import VALUE_DELIMITER, check_lessons, load_catalog, load_lesson_directory, run_step
from logreg.lessons.claims import Reference
from logreg.lessons.facts import FACTS, compute_fact
from logreg.lessons.presentation import serialize_outline
from logreg.paths import APP_DIRECTORY

LESSON = """
title = "Mine"
settings = { rows = 100, batch_size = 10, epochs = 3 }

[[steps]]
title = "Start"
controls = ["epochs"]
runs.whole = { batch_size = "All rows" }
question = "Where does the cost of {training_rows} rows start?"
choices = [
  { text = "At ln 2", when = "0.693 < start_cost < 0.694", right = true },
  { text = "At 0", when = "start_cost = 0" },
]
explanation = "At {start_cost}, for {updates} or {whole.updates} updates."
claims = ["whole.updates < updates"]
"""
CHOICES = LESSON[LESSON.index("choices") : LESSON.index("\nexplanation")]


@pytest.fixture
def write_lesson(tmp_path):
    def write_file(old="", new=""):
        assert old in LESSON
        (tmp_path / "mine.toml").write_text(LESSON.replace(old, new, 1), "utf-8")
        return tmp_path

    return write_file


def test_placeholders_are_filled_from_the_runs(write_lesson):
    result = run_step(load_lesson_directory(write_lesson()).lessons["mine"].steps[0])
    assert result.question == "Where does the cost of 80 rows start?"
    assert (
        result.explanation.replace(VALUE_DELIMITER, "") == "At 0.693, for 24 or 3 updates."
    )  # 3 epochs of 80 / 10 batches
    assert result.errors == ()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "whole.updates < updates",
            "updates < whole.updates",
            "claims: “updates < whole.updates” is false. The run gives 24 < 3.",
        ),
        ("whole.updates < updates", "1 < updates < 2", "claims: “1 < updates < 2” is false"),
        ("whole.updates < updates", "optimizer = 'adam'", "claims: “optimizer = 'adam'” is false"),
        ("0.693 < start_cost < 0.694", "start_cost = 1", "choice 1: when: “start_cost = 1” is false"),
        ("start_cost = 0", "start_cost > 0", "choice 2: when: “start_cost > 0” is true of a wrong answer"),
    ],
)
def test_a_false_claim_or_a_wrong_answer_is_reported(write_lesson, old, new, expected):
    [error] = check_lessons(write_lesson(old, new))
    assert error.startswith(f"mine.toml: step 1: {expected}")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('title = "Mine"', "title = Mine", "This is not TOML"),
        ('title = "Mine"', "", "title is missing"),
        ('title = "Mine"', "title = 3", "title must be text"),
        ('title = "Mine"', 'title = "Mine"\npreset = "x"', "preset must be one of"),
        ('title = "Mine"', 'title = ""', "title must be text that is not empty"),
        ('title = "Mine"', 'title = "Mine"\nminutes = -1', "minutes must be a whole number from 0, not -1"),
        ('title = "Mine"', "title = 2027-01-08", "title must be text"),
        ("rows = 100", "rows = -1", "settings: rows must be a whole number"),
        ("rows = 100", "rate = 1", "settings: “rate” is not a setting"),
        ("rows = 100", "projector = true", "settings: “projector” is not a setting"),
        ("rows = 100", 'data = "upload"', "settings: data must be"),
        ("rows = 100", 'target = "absent"', "step 1: settings: "),
        ("controls", "control", "step 1: 'control' is not a field. Choose from title"),
        ('["epochs"]', '["features"]', "step 1: controls[0] must be one of"),
        ('["epochs"]', "[[1]]", "step 1: controls[0] must be one of"),
        ('["epochs"]', '[]\nshow = "data"', "step 1: show must be one of"),
        ('["epochs"]', '[]\nfaint = "half"', "step 1: faint: “half” is not one of this step's runs"),
        ('"All rows"', '"all"', "step 1: runs: whole: batch_size must be"),
        ('{ batch_size = "All rows" }', "1", "step 1: runs: whole: It must be a record"),
        ('["epochs"]', '["separation"]\nsettings = { data = "moons" }', "step 1: controls: The data “moons” has no"),
        ('["epochs"]', '["rows"]\nsettings = { data = "iris" }', "step 1: controls: The data “iris” has no"),
        ('"All rows" }', '"All rows", data_seed = 2 }\nfaint = "whole"', "step 1: faint: “whole” is trained on other"),
        ('"At 0"', '"At {cost}"', "step 1: choice 2: text: “{cost}” would not be filled in"),
        ('["epochs"]', '[]\nexplore = "Beat {cost}."', "step 1: explore: “{cost}” would not be filled in"),
        ("start_cost = 0", "diagnosis = 'seperable'", "step 1: choice 2: when: “seperable” is not a value of"),
        ("start_cost = 0", "optimizer = 'sgd'", "step 1: choice 2: when: “sgd” is not a value of optimizer"),
        (", right = true", "", "step 1: choices: "),
        ('"At 0"', '"At ln 2"', "step 1: choices: "),
        ("right = true", 'right = "yes"', "step 1: choice 1: right must be true or false, not 'yes'"),
        ("{training_rows}", "{half.cost}", "step 1: question: “half” is not one of this step's runs"),
        ("{updates}", "{cost.__class__}", "step 1: explanation: “cost” is not one of"),
        ("{updates}", "{cost!r:>9999}", "step 1: explanation: “{cost!r:>9999}” has a format specifier"),
        ("{updates}", "{whole.cost:.2f}", "step 1: explanation: “{whole.cost:.2f}” has a format specifier"),
        ("{updates}", "{cost * 0.5}", "step 1: explanation: “{cost * 0.5}” is not a placeholder"),
        ("{updates}", "{0.5}", "step 1: explanation: “{0.5}” is not a placeholder"),
        ("{updates}", "{}", "step 1: explanation: “{}” is not a placeholder"),
        ("{updates}", "{cost, in", "step 1: explanation: “{cost” has no closing brace. Write {cost}."),
        ("{updates}", "{ cost", "step 1: explanation: “{ cost” has no closing brace"),
        ("{updates}", "{cots", "step 1: explanation: “{cots” has no closing brace"),
        ("{updates}", "whole.cost}", "step 1: explanation: “whole.cost}” has no opening brace"),
        ("{training_rows}", "{training_rows)", "step 1: question: “{training_rows” has no closing brace"),
        ('"At 0"', '"At {cost"', "step 1: choice 2: text: “{cost” has no closing brace"),
        ('title = "Mine"', 'title = "Mine"\nsummary = "At {cost}"', "summary: “{cost}” would not be filled in"),
        ('"All rows" }', '"All rows", test_share = 0 }\nexplore = 1', "step 1: explore must be text, not 1"),
        ("whole.updates < updates", "cost", "step 1: claims: “cost” is not a comparison"),
        ("whole.updates < updates", "cost == 1", "step 1: claims: “cost == 1” is not a comparison"),
        ("whole.updates < updates", "abs(cost) < 1", "step 1: claims: “abs(cost)” is not a fact"),
        ("whole.updates < updates", "diagnosis < 1", "step 1: claims: “diagnosis < 1” puts in order"),
    ],
)
def test_an_invalid_file_gets_a_message_that_names_the_field(write_lesson, old, new, expected):
    [error] = check_lessons(write_lesson(old, new))
    assert error.startswith(f"mine.toml: {expected}")


@pytest.mark.parametrize(
    ("settings", "absent"),
    [
        ({"test_share": 0}, "test_cost"),
        ({"data": "penguins"}, "unavoidable_error"),
        ({"threshold": 0.999, "epochs": 1, "fit": "run"}, "precision"),
    ],
)
def test_every_fact_is_formatted_or_reported_as_missing(settings, absent):
    runs, errors = {"": Run(DEFAULT_EXPERIMENT.with_settings(settings | {"repeats": 1}))}, []
    for name in FACTS:
        try:
            assert "nan%" not in Reference("", name).format_value(runs) != "nan"
        except DataError as error:
            errors.append(str(error))
    assert f"{absent} has no value in this experiment." in errors
    assert len(errors) < 24


def test_braces_that_name_no_fact_stay_plain_text(write_lesson):
    assert check_lessons(write_lesson('title = "Mine"', 'title = "Mine"\nsummary = "Labels in {0, 1}"')) == []
    [step] = load_lesson_directory(write_lesson("{updates}", "{{updates}} :-{ and")).lessons["mine"].steps
    assert "for {24} :-{ and or" in run_step(step).explanation.replace(VALUE_DELIMITER, "")


@pytest.mark.parametrize(
    ("settings", "claim", "expected"),
    [
        ("epochs = 10", "tried.updates = 80", None),
        ("epochs = 10", "tried.updates < whole.updates", "explore_claims: “tried.updates < whole.updates” is false"),
        ("epochs = 10", "other.updates = 80", "explore_claims: “other” is not one of this step's runs"),
        ("epochs = 1_234", "tried.updates > 0", "explore_runs: tried: The control for epochs has no stop at 1,234."),
        ("l2 = 0.1", "tried.updates > 0", "explore_runs: tried: The step has no control for l2."),
    ],
)
def test_a_task_is_checked_against_the_controls_and_its_claims(write_lesson, settings, claim, expected):
    task = f'["epochs"]\nexplore_runs.tried = {{ {settings} }}\nexplore_claims = ["{claim}"]'
    errors = check_lessons(write_lesson('["epochs"]', task))
    assert [error.startswith(f"mine.toml: step 1: {expected}") for error in errors] == ([True] if expected else [])


def test_a_teachers_lessons_follow_the_built_in_ones_and_an_invalid_one_leaves_the_rest(write_lesson, monkeypatch):
    directory = write_lesson()
    (directory / "01-sigmoid.toml").write_text(LESSON, "utf-8-sig")
    (directory / "broken.toml").write_bytes(b"\xff\xfe")
    (directory / "directory.toml").mkdir()
    monkeypatch.setenv("LOGREG_LESSONS", str(directory))
    catalog = load_catalog()
    assert list(catalog.lessons) == [
        *load_lesson_directory(APP_DIRECTORY / "lessons").lessons,
        "local-01-sigmoid",
        "local-mine",
    ]
    assert [error.split(":")[0] for error in catalog.errors] == ["broken.toml", "directory.toml"]


@pytest.mark.parametrize(
    ("question", "answer", "value"),
    [
        ('number = { answer = "start_cost", tolerance = 0.01 }', "0.693", math.log(2)),
        ('number = { answer = "whole.updates", tolerance = 0 }', "3", 3),
        ("number = { answer = 1_500, tolerance = 5 }", "1,500", 1500),
        ('sentence = "It is ln 2, or {start_cost}."', "It is ln 2, or 0.693.", None),
    ],
)
def test_a_question_may_ask_for_a_number_or_a_sentence(write_lesson, question, answer, value):
    result = run_step(load_lesson_directory(write_lesson(CHOICES, question)).lessons["mine"].steps[0])
    assert (result.answer, result.value) == (answer, pytest.approx(value))


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("", "Give exactly one of choices, number and sentence."),
        (f'{CHOICES}\nsentence = "So."', "Give exactly one of choices, number and sentence."),
        ('number = { answer = "cost" }', "number.tolerance is missing"),
        ('number = { answer = "cost", tolerance = -1 }', "number.tolerance must be a number from 0, not -1"),
        ("number = { answer = nan, tolerance = 1 }", "number.answer must be a number or text"),
        ("number = { answer = true, tolerance = 1 }", "number.answer must be a number or text"),
        ('number = { answer = "diagnosis", tolerance = 1 }', "number.answer: diagnosis is not a number"),
        ('sentence = "{price}"', "sentence: “price” is not a fact"),
    ],
)
def test_an_invalid_question_is_named(write_lesson, question, expected):
    [error] = check_lessons(write_lesson(CHOICES, question))
    assert error.startswith(f"mine.toml: step 1: {expected}")


@pytest.mark.parametrize(("show", "fit"), [("model", "exact"), ("threshold", "run")])
def test_the_model_page_shows_the_exact_fit_and_the_others_the_steps_run(write_lesson, show, fit):
    [step] = load_lesson_directory(write_lesson('["epochs"]', f'[]\nshow = "{show}"')).lessons["mine"].steps
    assert step.experiment.fit == fit


def test_a_lesson_on_a_courses_file_follows_an_edit_to_it(write_lesson, monkeypatch):
    lessons = write_lesson("rows = 100", 'data = "course:marks.csv", test_share = 0')
    monkeypatch.setenv("LOGREG_DATA", str(lessons))
    assert "no course file “marks.csv”" in check_lessons(lessons)[0]
    for rows in (20, 30):
        (lessons / "marks.csv").write_text("hours,passed\n" + "".join(f"{n % 7}.5,{n % 2}\n" for n in range(rows)))
        assert f"of {rows} rows" in run_step(load_lesson_directory(lessons).lessons["mine"].steps[0]).question


def test_a_missing_directory_is_reported(tmp_path, monkeypatch):
    monkeypatch.setenv("LOGREG_LESSONS", str(tmp_path / "absent"))
    catalog = load_catalog()
    assert catalog.lessons.keys() == load_lesson_directory(APP_DIRECTORY / "lessons").lessons.keys()
    assert catalog.errors == ["No .toml file was found in the directory absent. Check LOGREG_LESSONS."]


def test_the_storage_key_of_a_step_is_stable_across_releases(write_lesson):
    identity = (
        "(('mine', 'Start', Text(pieces=('Where does the cost of ', Reference(run='', fact='training_rows'), "
        "' rows start?')), ['At ln 2', 'At 0']), {'rows': 100, 'epochs': 3, 'batch_size': 10, 'fit': 'run'})"
    )
    catalog = load_lesson_directory(write_lesson())
    [step] = serialize_outline(catalog, catalog.lessons["mine"])["steps"]
    assert step["id"] == sha256(identity.encode()).hexdigest()[:12]


def test_the_deviance_fact_of_a_count_table_is_measured_from_the_saturated_model():
    file = DataFile("doses.csv", b"dose,n,killed\n1,10,2\n2,10,8\n")  # two groups and two weights: a saturated fit
    run = Run(Experiment(data=UPLOAD, file=file, target="killed", trials="n"))
    assert compute_fact("deviance", run) == pytest.approx(0, abs=1e-6)
    assert compute_fact("log_likelihood", run) == pytest.approx(2 * math.log(45 * 0.2**2 * 0.8**8))


def test_an_edited_file_is_read_again(write_lesson):
    assert load_lesson_directory(write_lesson()).lessons["mine"].title == "Mine"
    assert load_lesson_directory(write_lesson("Mine", "Ours")).lessons["mine"].title == "Ours"


def test_the_manuals_example_is_true_and_it_names_every_fact(tmp_path):
    manual = (APP_DIRECTORY / "docs" / "lessons.md").read_text("utf-8")
    (tmp_path / "example.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1], "utf-8")
    assert check_lessons(tmp_path) == []
    assert [name for name in FACTS.keys() - SETTINGS.keys() if f"`{name}`" not in manual] == []
