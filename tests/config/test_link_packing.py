import base64
import zlib
from urllib.parse import urlencode

import numpy as np
import pytest

from logreg.config.data_settings import MAX_PAINTED_POINTS
from logreg.config.experiment import Experiment
from logreg.config.link_packing import describe_omitted_parameters, pack_parameters, unpack_parameters
from logreg.config.links import to_query_parameters
from logreg.config.view_settings import MAX_PINS
from logreg.experiment import Run
from logreg.experiment.link_loading import to_pin_parameters
from logreg.experiment.pins import Pin
from tests.component_queries import get_app_session

NGINX_LIMIT_BYTES = 8 * 1024


def test_a_full_painting_with_five_pins_fits_nginx_and_survives_a_reload(visit):
    generator = np.random.default_rng(0)
    points = np.column_stack(
        [generator.uniform(-5, 5, (MAX_PAINTED_POINTS, 2)).round(3), generator.integers(2, size=300)]
    )
    experiment = Experiment(added=tuple(points.ravel().tolist()), epochs=3)
    pinned = [experiment.with_settings({"added": experiment.added[: -3 * (1 + index)]}) for index in range(MAX_PINS)]
    pins = [Pin.from_index(index, Run(pinned[index])) for index in range(MAX_PINS)]
    plain_parameters = to_query_parameters(experiment) | to_pin_parameters(pins)
    assert len(urlencode(plain_parameters)) > NGINX_LIMIT_BYTES

    written_parameters = dict(visit(**plain_parameters).query_params)
    assert len(urlencode(written_parameters)) < NGINX_LIMIT_BYTES / 2
    session = get_app_session(visit(**written_parameters))
    assert (session.run.experiment, [pin.experiment for pin in session.pins]) == (experiment, pinned)


def test_a_short_link_stays_readable():
    parameters = {"added": str([1.5] * 90), "epochs": "7"}
    assert pack_parameters(parameters) == parameters


def encode_content(content):
    return base64.urlsafe_b64encode(zlib.compress(content)).decode().rstrip("=")


@pytest.mark.parametrize(
    "packed",
    [
        "é",
        "",
        pack_parameters({"added": str(list(range(900)))})["packed"][:-40],
        encode_content(b'{"epochs": 7}'),
        encode_content(b'{"run_name": "' + b"a" * 10**6 + b'"}'),
    ],
    ids=["not base64", "empty", "truncated", "not text", "oversized"],
)
def test_a_corrupt_packed_value_is_reported_and_the_other_parameters_apply(packed):
    errors = []
    assert unpack_parameters({"packed": packed, "seed": "4"}, errors.append) == {"seed": "4"}
    assert [error.name for error in errors] == ["packed"]


def test_pins_that_exceed_the_limit_are_omitted_and_reported_to_the_author_and_the_reader(visit):
    generator = np.random.default_rng(0)
    points = [generator.uniform([-5, -5, 0], [5, 5, 1], (MAX_PAINTED_POINTS, 3)).round(3) for _ in range(1 + MAX_PINS)]
    for painting in points:
        painting[:, 2] = painting[:, 2].round()
    experiment, *pinned = [Experiment(added=tuple(painting.ravel().tolist()), epochs=1) for painting in points]
    pins = [Pin.from_index(index, Run(pinned[index])) for index in range(MAX_PINS)]
    plain_parameters = to_query_parameters(experiment) | to_pin_parameters(pins)

    app = visit(**plain_parameters)
    written_parameters, errors = dict(app.query_params), []
    assert len(urlencode(written_parameters)) < NGINX_LIMIT_BYTES
    assert len(get_app_session(app).pins) == MAX_PINS
    unpacked = unpack_parameters(written_parameters, errors.append)
    omitted_names = [name for name in plain_parameters if unpacked.get(name) != plain_parameters[name]]
    assert [error.name for error in errors] == omitted_names
    assert {name[:4] for name in omitted_names} == {"pin_"}
    assert all(f"pin {name[-1].upper()}" in app.toast[0].value for name in omitted_names)


def test_a_setting_that_exceeds_the_limit_by_itself_is_omitted_and_reported():
    packed = pack_parameters({"start": str(np.random.default_rng(0).random(2_000).tolist()), "epochs": "7"})
    assert packed == {"epochs": "7", "omitted": "start"}
    assert "Starting point" in describe_omitted_parameters(packed)
