from dataclasses import replace

import numpy as np
import pandas as pd

from logreg.charts.data_scenes import build_class_counts_scene, build_rows_scene
from logreg.config.data_settings import DataFile
from logreg.config.experiment import DEFAULT_EXPERIMENT, Experiment
from logreg.experiment import Run


def create_upload_run(text, **settings):
    return Run(Experiment(data="upload", file=DataFile("table.csv", text.encode()), test_share=0, **settings))


def get_traces(scene, pane):
    return scene.panes[pane].figure["data"]


def get_points(scene, pane="Training"):
    return scene.panes[pane].renderer_data["points"]


def test_each_split_plots_its_rows_on_the_same_axes():
    run = Run(replace(DEFAULT_EXPERIMENT, picture="scores"))
    scene = build_rows_scene(run)
    for split, (X, y) in run.dataset.splits.items():
        assert np.array_equal(np.transpose(get_points(scene, split)["coordinates"]), X)
        assert np.array_equal(get_points(scene, split)["label"], y.astype(int))
    assert scene.panes["Training"].figure["layout"] == scene.panes["Test"].figure["layout"]


def test_a_sample_of_many_rows_is_labelled_so_and_the_legend_counts_them_all():
    scene = build_rows_scene(Run(replace(DEFAULT_EXPERIMENT, rows=10_000, test_share=0)))
    assert list(scene.panes) == ["Training"]
    assert scene.panes["Training"].title == "Training: 10,000 rows, 3,000 of them drawn"
    assert [key["name"] for key in scene.legend] == ["0 (5,000 rows)", "1 (5,000 rows)"]


def test_one_numeric_feature_gives_a_strip_plot():
    plotted = get_points(build_rows_scene(create_upload_run("hours,passed\n1,no\n2,yes\n3,no\n5,yes\n")))
    assert [values.tolist() for values in plotted["coordinates"]] == [[1, 2, 3, 5], [0, 1, 0, 1]]
    assert np.abs(plotted["jitter"][1]).max() < 0.5


def test_the_largest_numbers_still_give_finite_axes():
    scene = build_rows_scene(create_upload_run("size,passed\n1.7e308,no\n-1.7e308,yes\n3,no\n5,yes\n"))
    assert np.isfinite(scene.panes["Training"].figure["layout"]["xaxis"]["range"]).all()


def test_ties_are_jittered_and_keep_their_original_values():
    text = "deck,cabins,passed\n" + "".join(f"{i % 3},{i % 5},{i % 2}\n" for i in range(60))
    scene = build_rows_scene(create_upload_run(text))
    coordinates = np.array(get_points(scene)["coordinates"])
    plotted = coordinates + get_points(scene)["jitter"]
    assert coordinates[0].tolist() == [0, 1, 2] * 20
    assert np.unique(plotted, axis=1).shape == (2, 60)
    assert np.array_equal(plotted.round(), coordinates)
    assert "nudged" in scene.panes["Training"].title


def test_categorical_features_give_a_bar_chart():
    scene = build_rows_scene(create_upload_run("town,passed\nYork,no\nYork,no\nYork,yes\nBath,yes\nBath,yes\n"))
    assert scene.panes["Training"].figure["layout"]["xaxis"]["ticktext"] == ["York", "Bath"]
    assert [trace["y"].tolist() for trace in get_traces(scene, "Training")] == [[2, 0], [1, 2]]


def test_class_counts_are_those_of_the_first_rows():
    scene = build_class_counts_scene(pd.Series(list("aabab"), dtype="category", name="y"), row_count=3)
    assert get_traces(scene, "among")[0]["y"].tolist() == [2, 1]
    a, b = get_traces(scene, "growing")[:2]
    assert (a["y"].tolist(), b["y"].tolist()) == ([0, 1, 2, 2, 3, 3], [0, 0, 0, 1, 1, 2])


def test_every_row_of_a_rare_class_is_drawn_and_on_top():
    scene = build_rows_scene(Run(replace(DEFAULT_EXPERIMENT, rows=10_000, balance=0.03)))
    label = get_points(scene, "Test")["label"]
    assert (label.sum(), label[-60:].sum()) == (60, 60)
    assert len(label) + len(get_points(scene)["label"]) == 3_000
    assert scene.panes["Test"].title.endswith("with every “1”")
