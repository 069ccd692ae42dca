from logreg.ui.widgets.markdown import escape_markdown
from tests.component_queries import (
    get_app_experiment,
    get_fields,
    set_field,
    set_slider,
)


def test_invalid_link_parameters_are_reported_as_text_until_the_next_change(visit):
    app = visit(learning_rate="![x](y)", epochs=100001, pin_a="data=moons&degree=9")
    for _ in range(2):
        (warning,) = app.warning
        for parameter in ("learning_rate=![x](y)", "epochs=100001", "pin_a: degree=9"):
            assert escape_markdown(parameter) in warning.value
        app.run()
    assert not set_slider(app, "epochs", 5).warning


def test_selecting_an_init_option_replaces_a_dragged_start(visit):
    app = visit(start="[0,4,-2]", epochs=5, projector="true")
    assert get_fields(app)["init"].value == "By hand"
    set_field(app, "init", "Zeros")
    assert get_app_experiment(app).start == ()
    assert get_fields(app)["init"].options == ["Zeros", "Random, 0 to 1"]


def test_manual_edits_are_restored_after_switching_data_sets(visit):
    app = visit(means="[1,4,4,1]", epochs=5)
    set_field(app, "data", "Moons")
    assert "are kept" in app.toast[0].value
    set_field(app, "data", "Gaussian clouds")
    assert get_app_experiment(app).means == (1, 4, 4, 1)
