from tests.component_queries import click_button, get_app_experiment, get_scene, set_field, set_slider


def list_run_names(app):
    scene = get_scene(app)
    return [scene["trajectories"][row["trajectory_index"]]["name"] for row in scene["run_table"]["rows"]]


def rename_run(app, key, name):
    """Type into a field of the run editor. `AppTest` does not keep a popover open between runs."""
    app.session_state["run_editor"] = True
    set_field(app.run(), f"name of {key}", name)


def test_ending_a_race_restores_the_pins_and_their_names(visit):
    app = visit(rows=100, epochs=10, race="optimizer", pin_b="rows=100&epochs=3")
    rename_run(app, "raced run 2", "Mine")
    assert list_run_names(set_slider(app, "epochs", 20)) == ["Gradient descent", "Momentum", "Mine"]
    click_button(app.main, "Best rates")
    assert len(get_app_experiment(app).race_rates) == 3
    click_button(app.main, "End race")
    rename_run(app, "pin 1", "Short")
    assert list_run_names(app)[1:] == ["Short"]
    assert not {"race", "race_rates", "race_names"} & app.query_params.keys()
    assert "run_name=Short" in app.query_params["pin_b"]
