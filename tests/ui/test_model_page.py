import html
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from logreg import gaussian_data
from logreg.config.experiment import SETTINGS
from tests.component_queries import (
    click_button,
    get_app_experiment,
    get_fields,
    set_field,
    switch_page,
)

X, y = gaussian_data()
REFERENCE_MODEL = sm.Logit(y, sm.add_constant(X)).fit(disp=0)


def get_page_text(app):
    """Return all the text of the main area, with Markdown escapes removed."""
    elements = [*app.main.markdown, *app.main.caption, *app.main.warning, *app.main.info, *app.main.code]
    return "\n".join(element.value for element in elements).replace("\\", "").replace(":red[]", "")


def get_table_cells(app, term):
    """Return the cells of `term` in the table beside the picture, by heading."""
    table = next(element.proto.body for element in app.main.get("html") if "<table" in element.proto.body)
    cell_pattern = re.compile(">([^<]*)(?:</span>)?</t[hd]>")
    header, *rows = ([*map(html.unescape, cell_pattern.findall(row))] for row in table.split("</tr>"))
    return next(dict(zip(header, row, strict=True)) for row in rows if row[0] == term)


def get_table_row(app, term):
    return next(line.split() for line in app.main.code[1].value.splitlines() if line.startswith(term))


def get_number_fields(app):
    return [field for field in get_fields(app.main).values() if field.kind == "text"]


def get_typed_numbers(app):
    return [float(field.value) for field in get_number_fields(app)]


def open_with_upload(visit, table, **settings):
    app = visit("data", **settings)
    app.file_uploader[0].upload("table.csv", table.to_csv(index=False).encode()).run()
    return switch_page(app, "model")


def test_the_page_opens_on_statsmodels_fit_of_all_the_rows(visit):
    app = visit("model", epochs=1)
    assert "**Exact optimum** on all 500 rows" in get_page_text(app)
    assert get_table_row(app, "x1")[1:3] == [f"{REFERENCE_MODEL.params['x1']:.5g}", f"{REFERENCE_MODEL.bse['x1']:.4g}"]
    assert f"AIC: {REFERENCE_MODEL.aic:.6g}   BIC: {REFERENCE_MODEL.bic:.6g}" in get_page_text(app)
    assert f"by {np.exp(REFERENCE_MODEL.params['x1']):.3g}" in get_page_text(app)
    set_field(app, "fitted_on", "Training rows")
    assert "**Exact optimum** on the 400 training rows" in get_page_text(app)


def test_profile_intervals_are_offered_and_firths_fit_always_has_them(visit):
    app = visit("model")
    low, high = np.exp(REFERENCE_MODEL.conf_int().loc["x2"])
    assert get_table_cells(app, "x2")["95% interval"] == f"{low:#.3g} to {high:#.3g}"
    set_field(app, "intervals", "Profile likelihood")
    assert get_table_cells(app, "x2")["95% interval"] != f"{low:#.3g} to {high:#.3g}"
    assert "exp(confint(" in get_page_text(app)
    app = visit("model", estimation="firth")
    assert (get_fields(app)["intervals"].value, get_fields(app)["intervals"].disabled) == ("Profile likelihood", True)


def test_what_if_gives_every_score_of_a_softmax_model(visit):
    app = visit("model", model_tab="what_if", n_classes=3)
    X, y = gaussian_data(n_classes=3)
    scores = [1, *get_typed_numbers(app)] @ sm.MNLogit(y, sm.add_constant(X)).fit(disp=0).params
    assert f"**0** for 0, **{scores[0]:.3g}** for 1 and **{scores[1]:.3g}** for 2" in get_page_text(app)


def test_an_unfinished_run_is_labelled_and_shown_beside_the_optimum(visit):
    app = visit("model", epochs=1, test_share=0, fit="run")
    assert "unfinished after 1 epoch" in get_page_text(app)
    estimate, exact = get_table_row(app, "x1")[1:3]
    assert exact == f"{REFERENCE_MODEL.params['x1']:.5g}" != estimate


@pytest.mark.parametrize("settings", [{"fit": "run"}, {"estimation": "likelihood"}])
def test_separable_classes_get_no_odds_ratios_or_aic_until_a_penalty_is_added(visit, settings):
    app = visit("model", data="iris", **settings)
    assert "withheld" in app.warning[0].value
    assert not any(text in get_page_text(app) for text in ("multiplies the odds", "AIC:"))
    click_button(app.main, "Add a small penalty")
    assert "multiplies the odds" in get_page_text(app)


@pytest.mark.parametrize(
    ("settings", "fit_name"), [({"separation": 12}, "Firth's fit"), ({"data": "iris"}, "penalised")]
)
def test_separable_classes_default_to_a_finite_fit(visit, settings, fit_name):
    for name in ("model", "threshold"):
        assert all(text in get_page_text(visit(name, **settings)) for text in (fit_name, "separable"))


def test_a_separating_level_withholds_only_its_own_odds_ratio(visit):
    town = np.where(X.index.isin(y[y == 1].index[:6]), "York", "Bath")
    app = open_with_upload(visit, X.assign(town=town, y=y), estimation="likelihood")
    exact = sm.Logit(y[town == "Bath"], sm.add_constant(X[town == "Bath"])).fit(disp=False)
    low, high = np.exp(exact.conf_int().loc["x2"])
    assert f"by {np.exp(exact.params['x2']):.3g} (95% interval {low:.3g} to {high:.3g})" in get_page_text(app)
    assert "Having town" not in get_page_text(app)
    click_button(app.main, "Use Firth's fit")
    assert "Having town = York" in get_page_text(app)


def test_a_typed_row_gets_statsmodels_probability_and_a_warning_beyond_the_data(visit):
    app = visit("model", model_tab="what_if")
    assert np.isclose(X, get_typed_numbers(app), atol=1e-3).all(axis=1).any()  # a real row
    for field, value in zip(get_number_fields(app), ["9", "4,5"], strict=True):
        set_field(app, field.key, value)
    score = REFERENCE_MODEL.get_prediction([[1, 9, 4.5]], which="linear")
    metrics = {metric.label: metric.value for metric in app.run().metric}
    assert f"The score is **{score.predicted[0]:.3g}**, and the model predicts **y = 1**" in get_page_text(app)
    assert expit(score.conf_int()[0, 0]) > 0.999
    assert metrics["95% Wald interval"] == "over 99.9%"
    assert "Beyond" in app.warning[0].value


def test_what_if_warns_of_a_combination_that_no_row_has(visit):
    rng = np.random.default_rng(0)
    who = rng.choice(["man", "woman", "child"], 300, p=[0.6, 0.3, 0.1])
    sex = np.where(who == "child", rng.choice(["male", "female"], 300), np.where(who == "man", "male", "female"))
    lived = rng.random(300) < np.where(who == "man", 0.2, 0.7)
    app = open_with_upload(visit, pd.DataFrame({"sex": sex, "who": who, "lived": lived * 1}), model_tab="what_if")
    fields = {field.label: field for field in get_fields(app.main).values()}
    assert (fields["sex"].value, fields["who"].value, len(app.warning)) == ("male", "man", 0)
    set_field(app, fields["sex"].key, "female")
    assert "No row has sex = female and who = man together" in get_page_text(app)
    click_button(app.main, "Go to the nearest real row")
    assert get_fields(app)[fields["sex"].key].value == "female"
    assert not app.warning


def test_terms_are_switched_added_and_given_baselines(visit):
    table = X.assign(rank=np.resize([1, 2, 3, 4], 500), y=y)
    app = open_with_upload(visit, table)
    click_button(app.main, "Read rank as categories")
    set_field(app, "Add a product or square", "x1 × rank")
    set_field(app, "Change a baseline", "rank = 4")
    set_field(app, "term_switches", ["x1", "rank", "x1 × rank"])
    reference_model = sm.formula.logit("y ~ x1 * C(rank, Treatment(4))", table).fit(disp=0)
    assert float(get_table_row(app, "x1*rank=2")[1]) == pytest.approx(reference_model.params.iloc[-2], rel=1e-4)
    set_field(app, "term_switches", [])
    assert get_app_experiment(app).dropped == ("x2",)


@pytest.mark.parametrize("tab", SETTINGS["model_tab"].choices)
@pytest.mark.parametrize(
    "settings",
    [
        {"data": "penguins", "degree": 2, "l1": 0.01},
        {"data": "penguins", "target": "sex", "split_by": "species", "extend": 1},
        {"data": "anes96", "family": "ordinal", "optimizer": "newton", "fit": "run"},
        {"rows": 20, "features": '["x1"]', "test_share": 0, "learning_rate": 30, "l2": 1, "fit": "run"},
        {"data": "circles", "dropped": '["x1","x2"]', "interactions": '[["x1","x1"],["x2","x2"]]'},
    ],
)
def test_every_tab_works_for_every_family(visit, settings, tab):
    app = visit("model", model_tab=tab, **settings)
    assert not app.error
    expected_texts = {"coefficients": "Estimate", "tests": "ikelihood-ratio", "curves": "One feature changes"}
    expected_texts |= {"diagnostics": "Calibration|two classes", "what_if": "real row", "pinned": "Pin this model"}
    assert re.search(expected_texts[tab], get_page_text(app))


def test_the_class_against_the_rest_is_in_the_link_and_survives_a_reload(visit):
    app = visit("threshold", data="iris")
    set_field(app, "against", "versicolor")
    assert get_fields(visit("threshold", **app.query_params))["against"].value == "versicolor"


def test_what_if_keeps_a_typed_value_while_terms_change_but_not_for_another_table(visit):
    app = visit("model", model_tab="what_if")
    set_field(app, get_number_fields(app)[0].key, "9")
    set_field(app, "term_switches", ["x1"])
    assert get_typed_numbers(app) == [9.0]
    set_field(app, "data", "Moons")
    assert get_typed_numbers(app)[0] < 9


def test_the_narrow_table_fits_a_phone_and_has_every_value(visit):
    wide, narrow = (code.value for code in visit("model").main.code[1:3])
    assert max(map(len, narrow.splitlines())) < 46
    assert set(narrow.split()) == set(wide.split("\n\n")[0].split())


@pytest.mark.parametrize(
    ("settings", "is_shown"), [({"l1": 0.01}, True), ({"l2": 0.01}, False), ({"fit": "run"}, False)]
)
def test_aic_is_shown_only_where_the_free_weights_of_an_optimum_can_be_counted(visit, settings, is_shown):
    text = get_page_text(visit("model", **settings))
    assert "Residual deviance" in text
    assert ("AIC:" in text) == is_shown
