import pytest

from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.reporting.r_call import build_r_call

LINES = [f"{row % 7 + 0.5},{row % 3 + 1},{row % 4},{5 + row % 2},{row * row % 3 % 2}" for row in range(60)]
TABLE = DataFile("a.csv", "\n".join(["dose `x`,rank,dead,tried,won", *LINES]).encode())


def write_call(settings, file=TABLE):
    return build_r_call(
        Run(Experiment(data=UPLOAD, file=file, features=("rank",), test_share=0).with_settings(settings))
    )


def test_numeric_model_needs_no_data_conversion():
    call = write_call({"target": "won", "features": ["dose `x`"], "interactions": [["dose `x`", "dose `x`"]]})
    assert call == r"glm(won ~ `dose \`x\`` + I(`dose \`x\``^2), family = binomial, data = rows)"


def test_levels_are_written_out_with_the_baseline_first():
    call = write_call({"target": "dead", "trials": "tried", "as_text": ["rank"], "baselines": [["rank", "3"]]})
    assert call.splitlines() == [
        "glm(cbind(dead, tried - dead) ~ rank, family = binomial, data = within(rows, {",
        '    rank <- factor(rank, c("3", "1", "2"))',
        "  }))",
    ]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"l2": 0.1}, "without the penalty"),
        ({"fit": "run", "epochs": 1}, "this run has not reached"),
        ({"test_share": 0.2}, "just the 48 cases"),
        ({"features": ["rank"], "estimation": "likelihood"}, "separable"),
    ],
)
def test_comment_explains_why_r_results_differ(settings, reason):
    comment = write_call({"target": "won", "features": ["dose `x`"]} | settings).splitlines()[0]
    assert comment.startswith("# ")
    assert reason in comment


def test_a_comment_warns_of_scales_that_multinom_cannot_invert():
    content = "\n".join(["grams,y", *(f"{4000 + 37 * row % 900},{'abc'[row % 3]}" for row in range(60))]).encode()
    assert "understates" in write_call({"target": "y", "features": ["grams"]}, DataFile("b.csv", content))
