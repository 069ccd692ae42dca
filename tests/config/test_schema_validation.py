from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Meta

from logreg import DataError
from logreg.config.experiment import SETTINGS
from logreg.config.schema_validation import NonEmptyText, Schema, validate_schema


class Item(Schema):
    name: NonEmptyText
    count: Annotated[int, Meta(ge=1, le=2_000)] = 1
    color: Literal["red", "blue"] | None = None


class Order(Schema):
    items: tuple[Item, ...] = ()
    gift: Item | None = None


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda children: (
        st.lists(children, max_size=3)
        | st.dictionaries(st.sampled_from(["items", "gift", "name", "count", "color", "x"]), children, max_size=3)
    ),
    max_leaves=6,
)


def test_valid_value_is_converted_and_gets_defaults():
    assert validate_schema({"items": [{"name": "a"}]}, Order) == Order(items=(Item(name="a", count=1),))


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ({}, "order.items[1].name is missing."),
        ({"name": ""}, "order.items[1].name must be text that is not empty, not ''."),
        ({"name": "b", "count": 0}, "order.items[1].count must be a whole number from 1 to 2,000, not 0."),
        ({"name": "b", "color": "x"}, "order.items[1].color must be one of blue, red, not 'x'."),
        ({"nmae": "b"}, "'nmae' is not a field of order.items[1]. Choose from name, count, color."),
        (3, "order.items[1] must be a record with the fields name, count, color, not 3."),
    ],
)
def test_error_names_the_path_the_constraint_and_the_value(item, expected):
    with pytest.raises(DataError) as error:
        validate_schema({"items": [{"name": "a"}, item]}, Order, "order")
    assert str(error.value) == expected


def test_field_name_that_resembles_an_error_path_is_reported_as_unknown():
    with pytest.raises(DataError, match="is not a field"):
        validate_schema({"x - at `$.gift": 1}, Order)


@given(JSON_VALUES, st.sampled_from([Order, *(setting.schema for setting in SETTINGS.values())]))
def test_any_json_value_is_accepted_or_raises_a_data_error_with_the_name(value, schema):
    message = "input"
    try:
        validate_schema(value, schema, "input")
    except DataError as error:
        message = str(error)
    assert "input" in message
