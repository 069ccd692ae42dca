import pytest
import streamlit as st

from logreg.config.experiment import Experiment
from logreg.config.links import to_query_parameters
from logreg.config.presets import PRESETS
from tests.component_queries import (
    click_button,
    get_app_experiment,
    get_fields,
    get_scene,
    get_sliders,
    set_field,
)


def expand_more_settings(app):
    app.session_state["more_settings"] = True
    return app.run()


@pytest.mark.parametrize(
    ("data", "task"),
    [("gaussian", "the line between blue dots"), ("iris", "the 3 classes of species apart")],
)
def test_welcome_banner_describes_the_task(visit, data, task):
    banner = visit(data=data).main.markdown[0].value
    assert banner.startswith("**Logistic regression** is learning")
    assert task in banner


@pytest.mark.parametrize(
    ("settings", "status"),
    [({}, "converging"), ({"optimizer": "newton"}, "converged"), ({"learning_rate": 300}, "problem")],
)
def test_only_a_converged_run_has_the_converged_status(visit, settings, status):
    assert get_scene(visit(**settings))["verdict"]["status"] == status


def test_inactive_settings_have_no_control(visit):
    assert list(get_sliders(visit().sidebar)) == ["learning_rate", "epochs", "batch_size", "degree"]
    assert "momentum" in get_sliders(visit(optimizer="momentum").sidebar)
    assert not get_sliders(visit("data").sidebar)
    newton_app = expand_more_settings(visit(optimizer="newton"))
    assert get_sliders(newton_app).keys() & {"learning_rate", "batch_size", "decay", "l2"} == {"l2"}
    assert "family" not in get_fields(newton_app)
    assert "family" in get_fields(expand_more_settings(visit(data="ordered")))


def test_projector_slider_selection_is_stored_in_the_url(visit):
    app = visit(projector="true")
    set_field(app, "projector_sliders", ["Degree", "L2 penalty"])
    linked_app = visit(**app.query_params.copy())
    assert list(get_sliders(linked_app.container(key="main_sliders"))) == ["degree", "l2"]


def get_reset_labels(app):
    return [button.label.replace("\\", "") for button in app.sidebar.button if str(button.key).startswith("reset ")]


def test_default_settings_of_a_data_set_have_no_reset_button(visit):
    assert get_reset_labels(visit(data="anes96", epochs=3)) == []


def test_hidden_settings_of_a_preset_have_reset_buttons(visit):
    labels = get_reset_labels(visit(**to_query_parameters(PRESETS["growing_clouds"].experiment)))
    assert {"Decay: 0.999", "Standardise: off", "Increment: 5"} <= set(labels)


def test_reset_buttons_reset_one_setting_or_all(visit):
    app = visit("compare", data="moons", threshold=0.1, decay=0.9, l2=0.01, epochs=3)
    app.button(key="reset threshold").click().run()
    assert get_reset_labels(app) == ["Decay: 0.9", "L2 penalty: 0.01"]
    click_button(app, "Reset all")
    assert get_app_experiment(app) == Experiment(data="moons")


def test_the_sidebar_precedes_the_page_after_a_run_that_stopped_before_it(visit, monkeypatch):
    app = visit(epochs=5)
    monkeypatch.setattr("logreg.ui.views.render_playground", lambda run: st.stop())  # as a disconnection does
    assert not get_fields(app.run().sidebar)
    assert get_fields(app.run().sidebar)["data"]
