import pytest

from logreg.config.setting import parse_typed_number
from logreg.errors import DataError
from tests.component_queries import get_app_experiment, get_fields, set_field


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(("2,500", 2500), ("2 500", 2500), ("2,500.5", 2500.5), ("2.500,5", 2500.5), ("-1,000,000", -1e6)),
        *(("0,5", 0.5), ("2,5", 2.5), ("0,125", 0.125), ("2.500", 2.5), ("−0,25", -0.25), (".5", 0.5)),
        *(("1e-3", 0.001), ("1 / 4", 0.25), ("1/2,500", 0.0004), ("25%", 0.25)),
    ],
)
def test_commas_group_thousands_or_mark_decimals(text, expected):
    assert parse_typed_number(text) == expected


@pytest.mark.parametrize("text", ["", "abc", "1,2,3", "1/0", "1/", "nan", "inf", "1e999", "5k"])
def test_other_text_is_rejected(text):
    with pytest.raises(DataError, match="is not a number"):
        parse_typed_number(text)


def test_field_accepts_commas_and_restores_its_value_after_invalid_text(visit):
    app = visit("threshold")
    for text, expected in [("2,500", "2500"), ("0,5", "0.5"), ("-1", "0.5"), ("many", "0.5")]:
        set_field(app, "miss_cost", text)
        assert get_fields(app)["miss_cost"].value == expected
        assert get_app_experiment(app).miss_cost == float(expected)
    assert "is not a number" in app.toast[-1].value


def test_integer_field_rejects_a_fraction_under_its_own_label(visit):
    app = visit("data")
    set_field(app, "data_seed", "2.5")
    assert app.toast[-1].value.startswith("**Data seed**: Type a whole number from 0 to")
    assert get_app_experiment(app).data_seed == 0


def test_typed_cloud_value_leaves_the_other_values_unchanged(visit):
    app = visit(spread=2)
    for key, text in [("spreads 1", "0,3"), ("correlations 0", "-0.5"), ("means 2", "4"), ("correlations 1", "1")]:
        app.session_state["clouds"] = True
        app.run().session_state["clouds"] = True
        set_field(app, key, text)
    experiment = get_app_experiment(app)
    assert (experiment.spreads, experiment.correlations) == ((2, 0.3), (-0.5, 0.8))
    assert experiment.means == (-0.966, -0.259, 4, 0.259)  # ∓(cos 15°, sin 15°)
