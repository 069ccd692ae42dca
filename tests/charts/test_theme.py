import pytest

from logreg.charts.theme import build_log_axis


@pytest.mark.parametrize(
    ("low", "high", "labels"),
    [
        (0.15, 12, ["0.2", "0.5", "1", "2", "5", "10"]),
        (0.05, 3_000, ["0.1", "1", "10", "100", "1,000"]),
        (0.5, 1e20, ["1e0", "1e4", "1e8", "1e12", "1e16", "1e20"]),
    ],
)
def test_a_log_axis_has_a_few_round_labels(low, high, labels):
    assert build_log_axis("Cost", low, high)["ticktext"] == labels
