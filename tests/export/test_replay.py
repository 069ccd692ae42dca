import gzip
import json
from base64 import b64decode
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from logreg import DataError, LogisticRegression, gaussian_data, watch
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.export import replay
from logreg.export.replay import build_replay_html
from logreg.export.watch import VIEWS


class ParsedPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags.append(tag)

    def handle_data(self, text):
        self.texts.append(text)

    @property
    def manifest(self):
        return json.loads(next(text for text in self.texts if text.startswith('{"bundle"')))

    @property
    def scene(self):
        header = gzip.decompress(b64decode(self.manifest["files"]["run/scene.bin"])).split(b"\n", 1)[0]
        return json.loads(header)["scenes"][""]["scene"]


def build_page(experiment, *sliders):
    return ParsedPage(build_replay_html(Run(experiment), sliders))


def test_user_text_adds_no_markup(upload):
    text = "</script></title><b>$css<!--"
    page = build_page(upload(text, hours=text, labels=("no", text), target="passed"))
    assert page.tags == build_page(upload()).tags
    assert f"{text} → passed " in page.texts
    assert text in "".join(page.scene["equation"]["literals"])


def test_the_title_names_the_data_and_the_settings_that_matter():
    title = "".join(build_page(Experiment(data="moons", rows=100, optimizer="newton", degree=3)).texts)
    assert "Moons → y · The training run, on the 80 training rows · Newton (exact) · Epochs: 100 · Degree: 3\n" in title


def test_a_run_exported_while_painting_plays_from_the_start():
    assert build_page(Experiment(rows=50, view="paint")).scene["timeline"]["initial_step"] is None


def test_a_slider_has_a_file_for_each_stop_and_its_setting_leaves_the_title():
    page = build_page(Experiment(rows=50, epochs=5, degree=2), "degree")
    assert [control["stops"] for control in page.manifest["bundle"]["controls"]] == [[1, 2, 3, 4, 5, 6, 7, 8]]
    assert sum(name.startswith("run/") for name in page.manifest["files"]) == 8
    assert "Degree: 2" not in "".join(page.texts)


def test_sliders_that_are_inactive_or_too_expensive_are_rejected(monkeypatch):
    with pytest.raises(DataError, match="Choose up to 2 sliders from epochs"):
        build_page(Experiment(rows=50, optimizer="newton"), "learning_rate")
    monkeypatch.setattr(replay, "MAX_OPERATION_COUNT", 1e5)
    with pytest.raises(DataError, match="too long"):
        build_page(Experiment(rows=50), "learning_rate", "epochs")


def make_mixed_type_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "<b>": [np.nan, *rng.normal(size=89)],
            "when": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 400, 90), "D"),
            "rank": rng.choice(["high", "low"], 90),
        }
    )
    return X, pd.Series(rng.choice([2.0, 10.0, 30.0], 90), name="<i>")


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(
    ("rows", "settings", "count"),
    [
        (make_mixed_type_rows(), {"family": "ordinal"}, 89),
        (
            make_mixed_type_rows(),
            {"optimizer": "gd", "baselines": {"rank": "low"}, "interactions": [("<b>", "rank")]},
            89,
        ),
        ((np.arange(40.0)[:, None] % 7, np.arange(40) % 3 == 0), {"classes": [True, False], "threshold": 0.333}, 40),
    ],
)
def test_watch_accepts_the_arguments_of_fit_and_does_not_mutate_the_model(rows, settings, count, view):
    model = LogisticRegression(**settings).fit(*rows)
    before = model.get_params(), model.order_.tolist()
    result = watch(model, *rows, view=view)
    assert f" all {count} rows" in "".join(ParsedPage(result.html).texts)
    assert ParsedPage(result.html).scene["panes"]
    assert ParsedPage(result._repr_html_()).tags == ["iframe"]
    assert not {"b", "i"} & set(ParsedPage(result.html).tags)
    assert (model.get_params(), model.order_.tolist()) == before


@pytest.mark.parametrize("view", VIEWS)
def test_watch_shows_a_model_whose_settings_name_a_column_that_it_does_not_use(view):
    X, y = gaussian_data(rows=60)
    X = X.assign(same="a")
    model = LogisticRegression(dropped=["x2"], baselines={"same": "a"}, interactions=[("x1", "same")]).fit(X, y)
    assert "60 rows" in watch(model, X, y, view=view).html


def test_watch_accepts_numpy_scalars_as_curve_arguments():
    X, y = gaussian_data(rows=40)
    model = LogisticRegression(optimizer="gd", epochs=2).fit(X, y)
    expected = watch(model, X, y, view="learning_curve", increment=20, shuffle=False)
    assert watch(model, X, y, view="learning_curve", increment=np.int64(20), shuffle=np.False_) == expected


def test_watch_reports_invalid_arguments():
    X, y = gaussian_data(rows=40)
    model = LogisticRegression().fit(X, y)
    for args, kwargs, message in [
        ((LogisticRegression(), X, y), {}, "Call fit first"),
        ((model, X, y), {"test": X}, "must be a pair"),
        ((model, X, y), {"view": "paint"}, "view must be one of"),
        ((model, X, y), {"epochs": 3}, "no argument 'epochs'"),
        ((model, X[["x1"]], y), {}, "x2"),
    ]:
        with pytest.raises(DataError, match=message):
            watch(*args, **kwargs)
