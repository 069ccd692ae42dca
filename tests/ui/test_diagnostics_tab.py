import pytest
import statsmodels.api as sm

from logreg import gaussian_data
from tests.component_queries import (
    click_button,
    find_components,
    get_app_experiment,
    get_fields,
    get_scene,
    send_change,
    set_field,
)


def get_deletion_block(app):
    return get_scene(app, "diagnostic_influence")["panes"]["without"]["blocks"][0]


def test_one_click_adds_a_missing_square(visit):
    app = visit("model", data="circles", model_tab="diagnostics")
    assert any("The log odds bend along" in element.value for element in app.main.markdown)
    click_button(click_button(app, "Add x1²"), "Add x2²")
    assert get_app_experiment(app).interactions == (("x1", "x1"), ("x2", "x2"))
    assert any("No sign of a missing curve" in element.value for element in app.main.markdown)
    assert not [button for button in app.main.button if button.label.endswith("²")]


def test_a_point_or_the_menu_selects_the_row_to_leave_out(visit):
    app, (X, y) = visit("model", model_tab="diagnostics"), gaussian_data()
    default_label = get_fields(app)["Row to leave out"].value
    event = {"component": "diagnostic_influence", "type": "select", "value": 6}
    send_change(app, find_components(app, "player")["diagnostic_influence"], event=event)
    expected = sm.Logit(y.drop(6), sm.add_constant(X.drop(6))).fit(disp=0).params
    assert [float(row[2]) for row in get_deletion_block(app)["rows"]] == pytest.approx(list(expected), rel=5e-3)
    assert get_fields(app)["Row to leave out"].value == "Without row 7"
    set_field(app, "Row to leave out", default_label)
    assert get_deletion_block(app)["caption"].startswith(f"Row {default_label.split()[-1]}:")
