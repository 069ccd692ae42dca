import random

import pytest

from logreg.paths import APP_DIRECTORY
from tests.component_queries import get_fields, get_sliders, set_field, set_slider

DATA_PAGES = ["playground", "data", "learning_curve", "threshold", "compare", "model"]
PAGE_SCRIPTS = sorted(path.name for path in (APP_DIRECTORY / "pages").glob("*.py"))
MAX_STOP_COUNT = 25  # later stops have many rows or epochs


@pytest.mark.parametrize("page", DATA_PAGES)
def test_every_page_names_the_data_in_use(visit, page):
    app = visit(page, data="iris")
    assert any("Iris" in text.value and "120 training and 30 test rows" in text.value for text in app.markdown)


def set_random_slider(app, rng):
    """Set a random slider to one of its stops, and return its name."""
    sliders = get_sliders(app)
    if not sliders:
        return None
    name = rng.choice(list(sliders))
    set_slider(app, name, rng.choice(sliders[name]["stops"][:MAX_STOP_COUNT]))
    return name


def set_random_widget(app, rng):
    """Click a random button or set a random field, and return its label. Only one dialog can be open, so not Join."""
    buttons = [button for button in app.button if not button.disabled and button.label != "Join"]
    widget = rng.choice([*buttons, *get_fields(app).values()])
    if widget in buttons:
        widget.click().run()
    elif widget.kind == "text":
        set_field(app, widget.key, rng.choice(["0", "1", "7"]))
    elif isinstance(widget.value, bool):
        set_field(app, widget.key, not widget.value)
    else:
        option = rng.choice(widget.options)
        set_field(app, widget.key, [option] if isinstance(widget.value, list) else option)
    return widget.label


@pytest.mark.parametrize("seed", range(2))
def test_no_page_raises_on_a_random_walk_over_the_controls(visit, seed):
    rng, app, actions = random.Random(seed), visit(rows=50, epochs=10), []
    for _ in range(45):
        app.session_state["more_settings"] = True
        if rng.random() < 0.25:
            actions.append(rng.choice(PAGE_SCRIPTS))
            app.switch_page(str(APP_DIRECTORY / "pages" / actions[-1])).run()
        elif rng.random() < 0.3:
            actions.append(set_random_slider(app, rng))
        else:
            actions.append(set_random_widget(app, rng))
        assert not app.exception, actions
    assert len(set(actions)) > 15
