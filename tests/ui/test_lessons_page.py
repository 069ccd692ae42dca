from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment
from logreg.lessons import load_catalog
from logreg.lessons.schema import CONTROLS
from tests.component_queries import (
    click_button,
    find_components,
    get_app_experiment,
    get_app_session,
    get_scene,
    send_change,
)

RATE_LESSON = "02-learning-rate"


def get_lesson_props(app, kind="card"):
    return find_components(app, "lesson")[f"lesson_{kind}"][1]["props"]


def navigate_to_step(app, lesson, step=1, revealed=False):
    """Send the event that a lesson's links and buttons emit."""
    key, component = next(iter(find_components(app, "lesson").items()))
    event = {"component": key, "type": "go", "value": {"lesson": lesson, "step": step, "revealed": revealed}}
    assert not send_change(app, component, event=event).exception


def send_settings(app, **settings):
    assert not send_change(app, find_components(app, "lesson")["lesson_card"], settings=settings).exception


def test_a_steps_experiment_and_controls_load_only_when_revealed(visit):
    app = visit("lessons")
    navigate_to_step(app, RATE_LESSON)
    assert get_app_experiment(app).learning_rate != 0.01
    assert get_lesson_props(app)["running"] is None
    navigate_to_step(app, RATE_LESSON, revealed=True)
    assert get_app_experiment(app).learning_rate == 0.01
    assert [control["label"] for control in get_lesson_props(app)["running"]["controls"]] == ["Learning rate", "Epochs"]


def test_an_unrevealed_landscape_step_shows_no_run(visit):
    scene = get_scene(visit("lessons", lesson=RATE_LESSON, lesson_step=3), "lesson_rows")
    assert "stronger violet" in scene["panes"]["stage"]["title"]
    assert (scene["panes"]["stage"]["renderer_data"], scene["trajectories"][0]["series"], scene["verdict"]) == (
        {},
        {},
        None,
    )


def test_changing_a_control_does_not_change_the_explanation(visit):
    app = visit("lessons")
    navigate_to_step(app, RATE_LESSON, revealed=True)
    initial_props = get_lesson_props(app)
    send_settings(app, learning_rate=3)
    assert get_lesson_props(app)["step"] == initial_props["step"]
    assert (initial_props["running"]["changed"], get_lesson_props(app)["running"]["changed"]) == (False, True)
    assert "Converged" in get_scene(app)["verdict"]["message"]
    navigate_to_step(app, RATE_LESSON, revealed=True)
    assert get_app_experiment(app).learning_rate == 0.01


def test_the_url_stores_the_step_and_modified_settings(visit):
    app = visit("lessons", projector="true")
    navigate_to_step(app, RATE_LESSON, 2, revealed=True)
    send_settings(app, learning_rate=5)
    parameters = {name: value[0] if isinstance(value, list) else value for name, value in app.query_params.items()}
    linked_app = visit("lessons", **parameters)
    assert get_lesson_props(linked_app)["step"]["title"] == "About right"
    assert get_lesson_props(linked_app)["running"]
    assert (get_app_experiment(linked_app).learning_rate, get_app_experiment(linked_app).projector) == (5, True)


def test_an_explanation_is_never_shown_beside_other_data(visit):
    assert get_lesson_props(visit("lessons", lesson=RATE_LESSON, revealed="true", data="moons"))["running"] is None


def test_an_invalid_link_falls_back_to_the_first_step_or_the_list(visit):
    assert get_lesson_props(visit("lessons", lesson=RATE_LESSON, lesson_step=99))["step"]["title"] == "Too small"
    assert "is not here" in visit("lessons", lesson="absent").info[0].value


def test_an_upload_and_its_settings_are_restored_after_a_lesson(visit):
    rows = "".join(f"{index},{index % 2},{index % 3}\n" for index in range(40))
    upload_experiment = Experiment(
        data=UPLOAD, file=DataFile("own.csv", f"a,b,c\n{rows}".encode()), target="b", epochs=7
    )
    app = visit("lessons")
    get_app_session(app).pending_experiment = upload_experiment
    navigate_to_step(app, RATE_LESSON)
    navigate_to_step(app, RATE_LESSON, revealed=True)
    assert (get_app_experiment(app).data, get_app_experiment(app).file) == ("gaussian", upload_experiment.file)
    click_button(app, "Back to your file")
    assert get_app_experiment(app) == upload_experiment


def test_every_lesson_has_a_thumbnail_and_renders_every_step_and_its_summary(visit):
    app = visit("lessons")
    assert list(get_lesson_props(app, "list")["thumbnails"]) == list(load_catalog().lessons)
    for name, lesson in load_catalog().lessons.items():
        for step_number, step in enumerate(lesson.steps, 1):
            for revealed in (False, True):
                navigate_to_step(app, name, step_number, revealed)
                assert [error.value for error in app.error] == [], step.location
                assert (get_lesson_props(app)["step"]["title"], bool(get_lesson_props(app)["running"])) == (
                    step.title,
                    revealed,
                )
        navigate_to_step(app, name, len(lesson.steps) + 1)
        assert len(get_lesson_props(app, "summary")["steps"]) == len(lesson.steps)


def test_a_local_lesson_supports_every_control_and_reports_its_errors(visit, tmp_path, monkeypatch):
    (tmp_path / "broken.toml").write_text("title = 1")
    (tmp_path / "mine.toml").write_text(f"""
        title = "Mine"
        [[steps]]
        title = "All"
        question = "Why?"
        sentence = "Because."
        explanation = "So."
        controls = {CONTROLS}
        claims = ["cost > 5"]""")
    monkeypatch.setenv("LOGREG_LESSONS", str(tmp_path))
    app = visit("lessons")
    assert "broken.toml: title" in get_lesson_props(app, "list")["errors"][0]
    navigate_to_step(app, "local-mine", revealed=True)
    assert [control["name"] for control in get_lesson_props(app)["running"]["controls"]] == CONTROLS
    assert "mine.toml: step 1: claims" in get_lesson_props(app)["step"]["errors"][0]


def test_a_lessons_link_never_asks_for_an_upload(visit):
    assert not visit("lessons", lesson=RATE_LESSON, data="upload").info


def test_an_unrevealed_step_shares_its_own_experiment(visit):
    app = visit("lessons", lesson=RATE_LESSON, data="moons", degree=3)
    click_button(app, "Share and save")
    [(_, url)] = find_components(app, "copy_link").values()
    assert "learning_rate=0.01" in url
    assert not any(fragment in url for fragment in ("moons", "degree", "revealed"))
