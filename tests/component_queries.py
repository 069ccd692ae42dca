"""Queries and actions on an `AppTest`, which has no API for custom components."""

import json
from types import SimpleNamespace

from logreg.paths import APP_DIRECTORY


def get_app_session(app):
    return app.session_state["session"]


def get_app_run(app):
    return get_app_session(app).run


def get_app_experiment(app):
    return get_app_run(app).experiment


def find_components(block, name):
    """Return the element ID and data of each component of type `name`, by key."""
    protos = {element.key: element.proto for element in block.get("bidi_component")}
    return {
        key: (proto.id, json.loads(proto.json or proto.mixed.json))
        for key, proto in protos.items()
        if proto.component_name == f"logreg_{name}"
    }


def get_sliders(block):
    """Return the spec of each slider in an app or a block such as `app.main`, by setting name."""
    return {name: spec for name, (_, spec) in find_components(block, "slider").items()}


def get_fields(block):
    """Return the spec of each field in an app or a block, by key."""
    return {key: SimpleNamespace(**spec) for key, (_, spec) in find_components(block, "field").items()}


def set_field(app, key, value):
    """Submit `value` in the field with this key, and rerun the app."""
    component = find_components(app, "field")[key]
    if isinstance(value, str) and "options" in component[1]:
        assert value in component[1]["options"]
    assert not send_change(app, component, event={"component": key, "type": "submit", "value": value}).exception
    return app


def parse_scene(scene_json):
    """Parse the output of `Scene.to_json`. A trajectory whose chunk was omitted is None."""
    payload = json.loads(scene_json)
    trajectories = [payload["chunks"].get(chunk_id) for chunk_id in payload["scene"]["trajectories"]]
    return payload["scene"] | {"trajectories": trajectories}


def get_scene(app, key="player"):
    """Return the parsed scene of the player with this key."""
    return parse_scene(find_components(app, "player")[key][1]["scene"])


def set_slider(app, name, value):
    """Commit a slider's value, and rerun the app."""
    return send_change(app, find_components(app, "slider")[name], settings={name: value})


def apply_advice(app):
    """Apply the settings that the diagnosis suggests, and rerun the app."""
    return send_change(
        app, find_components(app, "player")["player"], settings=get_scene(app)["verdict"]["suggested_settings"]
    )


def send_change(app, component, **change):
    """Send the next numbered change, which has `settings` or an `event`, and rerun the app."""
    element_id, data = component
    widget_states = app._tree.get_widget_states()
    changes = [{"number": data["acknowledged"] + 1, **change}]
    widget_states.widgets.add(id=element_id, json_value=json.dumps({"changes": changes}))
    return app._run(widget_states)


def find_button(block, label):
    return next(button for button in block.button if button.label == label)


def click_button(block, label):
    """Click the button with `label` in an app or a block, and rerun the app."""
    app = find_button(block, label).click().run()
    assert not app.exception
    return app


def set_pending_settings(app, **settings):
    """Change settings directly, whether or not the page has a control for them, and rerun the app."""
    session = get_app_session(app)
    session.pending_experiment = session.pending_experiment.with_settings(settings)
    assert not app.run().exception
    return app


def switch_page(app, name):
    assert not app.switch_page(str(APP_DIRECTORY / "pages" / f"{name}.py")).run().exception
    return app
