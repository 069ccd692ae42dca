"""A lesson's settings apply to its own data only."""

import pytest

from logreg.config.experiment import DEFAULT_EXPERIMENT
from logreg.paths import APP_DIRECTORY
from tests.component_queries import get_app_experiment, set_field
from tests.ui.test_lessons_page import navigate_to_step, send_settings

CONTENT = ("dose,y\n" + "".join(f"{row % 7}.5,{row % 2}\n" for row in range(40))).encode()


def get_settings(app):
    experiment = get_app_experiment(app)
    return experiment.test_share, experiment.learning_rate, experiment.epochs


@pytest.mark.parametrize("is_reloaded", [False, True])
def test_other_data_resets_a_lessons_settings_and_keeps_the_users(visit, is_reloaded):
    app = visit("lessons")
    navigate_to_step(app, "00-start", revealed=True)
    send_settings(app, epochs=7)
    app = (
        visit(**app.query_params) if is_reloaded else app.switch_page(str(APP_DIRECTORY / "pages/playground.py")).run()
    )
    assert get_settings(app) == (0, 1, 7)
    set_field(app, "data", "Gaussian clouds")
    assert get_settings(app) == (0.2, DEFAULT_EXPERIMENT.learning_rate, 7)


def test_an_upload_has_neither_a_lessons_settings_nor_the_welcome_banner(visit):
    app = visit("data", lesson="00-start", revealed="true", data="exam", test_share=0, learning_rate=1, epochs=200)
    app.file_uploader[0].set_value(("doses.csv", CONTENT, "text/csv")).run()
    assert get_settings(app) == (0.2, DEFAULT_EXPERIMENT.learning_rate, DEFAULT_EXPERIMENT.epochs)
    app.switch_page(str(APP_DIRECTORY / "pages/playground.py")).run()
    assert not any("is learning to" in text.value for text in app.markdown)
