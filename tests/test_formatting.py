import pytest

from logreg.formatting import format_probability, format_probability_range


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.9996, 0.999999, "over 99.9%"),
        (1e-9, 1e-5, "under 0.01%"),
        (0.996, 0.9999, "99.6% to over 99.9%"),
        (1e-7, 0.3, "under 0.01% to 30%"),
        (0.498, 0.503, "49.8% to 50.3%"),
    ],
)
def test_interval_ends_are_distinct_and_never_0_or_100_percent(low, high, expected):
    assert format_probability_range(low, high) == expected


def test_a_probability_is_never_rounded_to_certainty():
    actual = [format_probability(p) for p in (0.9996, 0.25, 0.0014, 1e-9)]
    assert actual == ["over 99.9%", "25.0%", "0.14%", "under 0.01%"]
    assert format_probability_range(0.4816, 0.9999998) == "48% to over 99.9%"
    assert format_probability_range(0.00091, 0.0022) == "0.091% to 0.22%"
