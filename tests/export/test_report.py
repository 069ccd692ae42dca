import re
from html.parser import HTMLParser

import numpy as np
import pytest
import statsmodels.api as sm

from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.export.report import build_report_html
from logreg.export.report_sections import build_evaluation_section
from tests.exam_data import PASSED, X


class ReportParser(HTMLParser):
    """Collects the report's tags, and its visible text with `|` between the texts of elements."""

    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        if self.tags[-1:] not in (["script"], ["style"]):
            self.text += f"{data}|"


def test_report_names_both_fits_and_has_statsmodels_numbers():
    run = Run(Experiment(rows=200))
    text = ReportParser(build_report_html(run)).text
    (X_train, y_train), (X_test, y_test) = run.dataset.splits.values()
    X_all, y_all = run.report_run.dataset.training_rows
    reported = sm.Logit(y_all.cat.codes, sm.add_constant(X_all)).fit(disp=0)
    evaluated = sm.Logit(y_train.cat.codes, sm.add_constant(X_train)).fit(disp=0)
    accuracy = np.mean((evaluated.predict(sm.add_constant(X_test)) > 0.5) == y_test.cat.codes)
    assert "Exact optimum on all 200 rows" in text
    assert f"x1|{reported.params['x1']:#.3g}|{reported.bse['x1']:#.3g}|" in text
    assert "Exact optimum on the 160 training rows" in text
    assert re.search(rf"Accuracy\|[\d.]+%\|{accuracy:.1%}\|", text)
    assert all(f"{title}|" in text for title in ("Calibration", "Linearity", "Influence", "Collinearity"))


def test_user_text_creates_no_element():
    table = X[:80].rename(columns={"hours": "</script><img src=x>"})
    table = table.assign(sex=table["sex"].replace({"male": '"><iframe>$css'}), y=PASSED[:80].map("<video>{}".format))
    file = DataFile("<svg>.csv", table.to_csv(index=False).encode())
    report = ReportParser(build_report_html(Run(Experiment(data=UPLOAD, file=file, target="y"))))
    assert {"img", "iframe", "video", "svg"}.isdisjoint(report.tags)
    assert report.tags.count("script") == 3
    assert all(text in report.text for text in ("</script><img src=x>", '"><iframe>$css', "<svg>.csv"))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"data": "iris"}, "Odds of virginica rather than setosa"),
        ({"rows": 40, "separation": 12, "estimation": "likelihood"}, "are withheld"),
        ({"rows": 40, "test_share": 0, "fit": "run", "epochs": 2}, "There are no test rows"),
    ],
)
def test_report_explains_a_fit_without_standard_errors(settings, expected):
    text = ReportParser(build_report_html(Run(Experiment().with_settings(settings)))).text
    assert expected in text
    assert "Std. error" not in text


def test_the_confusion_matrix_has_the_positive_class_first_as_on_the_threshold_page():
    run = Run(Experiment(rows=40))
    *_, scene = build_evaluation_section(run)
    assert [row[0] for row in scene.panes["matrix"].blocks[0].rows] == [f"Is\xa0{c}" for c in run.dataset.classes[::-1]]
