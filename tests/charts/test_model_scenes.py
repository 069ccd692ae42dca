import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

from logreg import gaussian_data
from logreg.charts.effect_scenes import build_effects_pane
from logreg.charts.model_scenes import build_model_scene, build_s_curves_scene
from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.reporting.effect_table import get_effect_table


def test_html_tags_in_column_names_levels_and_labels_are_escaped():
    rows = [f"{i % 7},<i>{'ab'[i % 2]}</i>,<a>{'xyz'[i % 3]}</a>" for i in range(60)]
    content = "\n".join(["<b>size</b>,<b>kind</b>,target", *rows]).encode()
    run = Run(Experiment(data=UPLOAD, file=DataFile("tags.csv", content), target="target"))
    X = run.dataset.X_train
    figures = [pane.figure for pane in build_s_curves_scene(run, list(X.columns)).panes.values()]
    serialized = repr([*figures, build_effects_pane(get_effect_table(run)).figure])
    assert "&lt;b&gt;size" in serialized
    assert not any(tag in serialized for tag in ("<a>", "<i>", "<b>size", "<b>kind"))


def test_split_s_curves_have_statsmodels_bands_and_are_shaded_beyond_the_data():
    features = ("body_mass_g", "species")
    run = Run(Experiment(data="penguins", target="sex", features=features, extend=True, split_by="species"))
    X, y = run.dataset.training_rows
    reference = smf.logit("y ~ body_mass_g + species", X.assign(y=y.cat.codes)).fit(disp=0)
    figure = build_s_curves_scene(run, ["body_mass_g"]).panes["curve0"].figure
    for index, species in enumerate(X["species"].cat.categories):
        band, line, observed = figure["data"][3 * index : 3 * index + 3]
        scores = reference.get_prediction(pd.DataFrame({"body_mass_g": line["x"], "species": species}), which="linear")
        low, high = expit(scores.conf_int()).T
        np.testing.assert_allclose(line["y"], expit(scores.predicted), atol=1e-6)
        np.testing.assert_allclose(band["y"], [*low, *high[::-1]], atol=1e-6)
        assert observed["y"] @ observed["customdata"] == pytest.approx(y.cat.codes[X["species"] == species].sum())
    min_mass, max_mass = X["body_mass_g"].min(), X["body_mass_g"].max()
    shaded = [(shape["x0"], shape["x1"]) for shape in figure["layout"]["shapes"]]
    assert shaded == [(0, min_mass), (max_mass, 2 * max_mass - min_mass)]


def test_the_model_page_as_a_scene_has_statsmodels_table_and_names_its_rows():
    X, y = gaussian_data()
    reference = sm.Logit(y, sm.add_constant(X)).fit(disp=0)
    scene = build_model_scene(Run(Experiment()))
    table = scene.panes["table"].blocks[0]
    assert table.header[:3] == ["", "Estimate", "Std. Error"]
    assert table.rows[1][:3] == ["x1", f"{reference.params['x1']:.5g}", f"{reference.bse['x1']:.4g}"]
    assert scene.note == "Exact optimum on all 500 rows."


@pytest.mark.parametrize("other_features", ["average", "typical"])
def test_s_curve_is_the_mean_prediction_of_the_rows_or_that_of_a_typical_row(other_features):
    features = ("body_mass_g", "bill_depth_mm")
    run = Run(Experiment(data="penguins", target="sex", features=features, other_features=other_features))
    X, y = run.dataset.training_rows
    reference = smf.logit("y ~ body_mass_g + bill_depth_mm", X.assign(y=y.cat.codes)).fit(disp=0)
    rows = X if other_features == "average" else X.mean().to_frame().T
    line = build_s_curves_scene(run, ["body_mass_g"]).panes["curve0"].figure["data"][1]
    expected = [reference.predict(rows.assign(body_mass_g=mass)).mean() for mass in line["x"][::30]]
    np.testing.assert_allclose(line["y"][::30], expected, atol=1e-6)


def test_expected_proportions_match_statsmodels_mean_probabilities():
    run = Run(Experiment(data="penguins", target="sex", features=("body_mass_g", "species")))
    X, y = run.dataset.training_rows
    reference = smf.logit("y ~ body_mass_g + species", X.assign(y=y.cat.codes)).fit(disp=0)
    scene = build_s_curves_scene(run, ["species"])
    _, observed, expected = scene.panes["curve0"].figure["data"]
    np.testing.assert_allclose(
        expected["y"], reference.predict(X).groupby(X["species"], observed=True).mean(), atol=1e-6
    )
    np.testing.assert_allclose(expected["y"], observed["y"], atol=1e-6)  # as the likelihood's equations demand
    assert [key["name"].split(":")[0] for key in scene.legend] == ["Lines", "Hollow", "Dots"]
