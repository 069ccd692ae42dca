"""Dragging of the sliders, and the cost that the readout must then show."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
from playwright.sync_api import expect

from logreg import LogisticRegression, gaussian_data, prepare


def format_training_cost(generator_settings=None, **settings):
    """Return the training cost from the public API, in the readout's format."""
    X, y = gaussian_data(**generator_settings or {})
    data = prepare(X.assign(y=y))
    model = LogisticRegression(**{"optimizer": "gd", "learning_rate": 0.5} | settings).fit(data.X_train, data.y_train)
    margins = np.where(data.y_train == "1", 1, -1) * model.decision_function(data.X_train)
    return f"{np.logaddexp(0, -margins).mean():#.4g}"


def get_slider_pixel(page, name, fraction):
    box = page.get_by_role("slider", name=name).bounding_box()
    return box["x"] + fraction * box["width"], box["y"] + box["height"] / 2


def start_slider_drag(page, name, *fractions):
    """Press a slider at `fractions[0]` of its width, drag through the rest without releasing, and return its value."""
    page.mouse.move(*get_slider_pixel(page, name, fractions[0]))
    page.mouse.down()
    for fraction in fractions[1:]:
        page.mouse.move(*get_slider_pixel(page, name, fraction), steps=3)
    return get_slider_value(page, name)


def get_slider_value(page, name):
    return float(page.get_by_role("slider", name=name).get_attribute("aria-valuetext").replace(",", ""))


def get_query_value(page, name):
    expect(page).to_have_url(re.compile(f"{name}="))
    return json.loads(parse_qs(urlsplit(page.url).query)[name][0])
