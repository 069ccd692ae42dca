import pytest

from logreg.config.experiment import SETTINGS
from logreg.errors import DataError
from logreg.paths import APP_DIRECTORY
from tests.component_queries import (
    find_button,
    get_app_experiment,
    get_app_run,
    get_fields,
    set_field,
    set_pending_settings,
    set_slider,
    switch_page,
)


def select_tab(app, tab):
    return set_pending_settings(app, compare_tab=tab)


def test_use_it_applies_the_best_degree_for_circles(visit):
    app = visit("compare", data="circles", optimizer="newton", noise=0.05)
    assert get_fields(app)["swept"].value == "L2 penalty"
    assert "Learning rate" not in get_fields(app)["swept"].options
    set_field(app, "swept", "Degree")
    set_field(app, "swept_values", ["1", "2"])
    assert any(markdown.value.startswith("**Degree 2** does best. In 5-fold") for markdown in app.markdown)
    find_button(app.main, "Use it").click()
    assert get_app_experiment(app.run()).degree == 2


def test_a_pin_keeps_its_settings_until_it_is_removed(visit):
    app = select_tab(visit("compare", epochs=30), "pinned")
    find_button(app.main, "Pin").click()
    set_slider(select_tab(app, "pinned"), "epochs", 5)
    assert select_tab(app, "pinned").table[0].value.loc["Epochs"].tolist() == ["5", "30"]
    find_button(app.main, "Load its settings").click()
    assert get_app_experiment(select_tab(app, "pinned")).epochs == 30
    find_button(app.main, "Remove it").click()
    assert list(select_tab(app, "pinned").table[0].value.columns) == ["In use"]


def test_loading_a_pin_preserves_view_settings(visit):
    app = select_tab(visit("compare", epochs=5, projector=1), "pinned")
    find_button(app.main, "Pin").click()
    find_button(select_tab(app, "pinned").main, "Load its settings").click()
    assert get_app_experiment(select_tab(app, "pinned")).projector


def test_a_run_that_cannot_be_trained_is_not_pinned(visit):
    app = visit(data="breast_cancer", degree=8)
    find_button(app.main, "Pin").click()
    assert app.run().error
    assert not app.exception


@pytest.mark.parametrize("settings", [{"rows": 20, "test_share": 0, "epochs": 1}, {"data": "iris", "batch_size": 16}])
@pytest.mark.parametrize("tab_settings", [{"swept": "epochs"}, {"compare_tab": "grid"}, {"swept": "l2"}])
def test_every_choice_is_cross_validated(visit, settings, tab_settings):
    assert any(
        "5-fold cross-validation" in markdown.value
        for markdown in visit("compare", **settings, **tab_settings).markdown
    )


def test_applying_the_elbow_does_not_change_the_advice(visit):
    def get_advice(app):
        return next(markdown.value for markdown in app.markdown if "elbow" in markdown.value)

    app = visit("compare", swept="epochs")
    initial_advice = get_advice(app)
    find_button(app.main, "Use it").click()
    assert get_advice(app.run()) == initial_advice
    assert f"**epoch {get_app_experiment(app).epochs}**" in initial_advice


def test_the_tab_and_the_swept_setting_are_in_the_link(visit):
    app = visit("compare")
    set_field(app, "swept", "Degree")
    parameters = dict(select_tab(app, "grid").query_params)
    reloaded_app = visit("compare", **parameters)
    assert any("best steady run" in markdown.value for markdown in reloaded_app.markdown)
    assert get_fields(select_tab(reloaded_app, "sweep"))["swept"].value == "Degree"


def test_loading_a_pin_of_a_replaced_upload_applies_only_its_training_settings(visit):
    def upload_sample(name):
        switch_page(app, "data")
        app.file_uploader[0].upload(name, (APP_DIRECTORY / "data" / name).read_bytes()).run()
        switch_page(app, "compare")
        return select_tab(app, "pinned")

    app = visit(epochs=30)
    find_button(upload_sample("iris.csv").main, "Pin").click()
    set_slider(select_tab(app, "pinned"), "epochs", 5)
    find_button(upload_sample("wine.csv").main, "Load its settings").click()
    loaded = get_app_experiment(select_tab(app, "pinned"))
    assert (loaded.file.name, loaded.epochs) == ("wine.csv", 30)


def test_a_sweep_value_is_parsed_as_a_fraction_and_validated():
    assert SETTINGS["l2"].parse_number("l2", "1 / 118") == 1 / 118
    assert SETTINGS["epochs"].parse_number("epochs", "1e3") == 1000
    for name, text in [("l2", "1/0"), ("l2", "much"), ("l2", "nan"), ("l2", "-1"), ("epochs", "2.5")]:
        with pytest.raises(DataError):
            SETTINGS[name].parse_number(name, text)


def get_verdict(app):
    return next(markdown.value for markdown in app.main.markdown if markdown.help)


def format_test_accuracy(run, model):
    return f"{model.score(*run.dataset.splits['Test']):.1%}"


def test_use_it_loads_a_run_with_the_reported_accuracy(visit):
    app = visit("compare", data="moons", swept="degree")
    verdict = get_verdict(app)
    find_button(app.main, "Use it").click()
    run = get_app_run(app.run())
    assert f"gets {format_test_accuracy(run, run.model)} of the test rows" in verdict
    assert "In use" in [button.label for button in app.main.button]


def test_on_separable_rows_the_verdict_gives_both_the_judged_fit_and_the_run_that_opens(visit):
    app = visit("compare", data="wine", swept="degree")
    verdict = get_verdict(app)
    run = get_app_run(app)
    assert "classes are separable" in verdict
    assert f"gets {format_test_accuracy(run, run.fit_result.model)} of the test rows" in verdict
    assert f"does not end there, and gets {format_test_accuracy(run, run.model)}" in verdict


def test_optimizers_are_compared_by_epochs_and_not_by_cross_validation(visit):
    app = visit("compare", swept="optimizer")
    assert get_verdict(app).startswith("**Newton (exact)** reaches the optimum in")
    assert "validation" not in get_verdict(app)
    find_button(app.main, "Use it").click()
    assert get_app_experiment(app.run()).optimizer == "newton"


def test_no_optimizer_is_chosen_where_there_is_no_optimum(visit):
    app = visit("compare", data="wine", swept="optimizer")
    assert "no optimum to reach" in get_verdict(app)
    assert not {"Use it", "In use"} & {button.label for button in app.main.button}
