"""Number fields for the mean, spread and correlation of each Gaussian cloud, which its handles also change."""

from functools import partial

import streamlit as st

from logreg.config.experiment import SETTINGS, Experiment
from logreg.datasets.generators import make_generator_mixture
from logreg.experiment import Run
from logreg.experiment.loading import get_generator_arguments
from logreg.ui.session import get_session, update_settings
from logreg.ui.widgets.fields import render_number_input

# Each field's label, its setting, and its offset among the setting's values for one cloud.
CLOUD_FIELDS = (
    ("Mean x1", "means", 0),
    ("Mean x2", "means", 1),
    ("Spread", "spreads", 0),
    ("Correlation", "correlations", 0),
)


def render_cloud_form(run: Run) -> None:
    """Render the fields of each cloud. The data must be "gaussian"."""
    values = _get_cloud_settings(run.experiment)
    cloud_count = len(values["spreads"])
    for cloud in range(cloud_count):
        with st.container(horizontal=True, gap="xsmall", key=f"cloud_fields_{cloud}"):
            st.markdown(f"**Cloud {cloud}**", width="stretch")
            for label, name, offset in CLOUD_FIELDS:
                setting, index = SETTINGS[name], cloud * len(values[name]) // cloud_count + offset
                on_change = partial(_set_cloud_value, name, index)
                limits = setting.low, setting.high
                render_number_input(label, values[name][index], on_change, key=f"{name} {index}", limits=limits)


def _get_cloud_settings(experiment: Experiment) -> dict[str, list[float]]:
    """Return `means`, `spreads` and `correlations`, derived from the sliders for all clouds if they are unset."""
    mixture = make_generator_mixture("gaussian", **get_generator_arguments(experiment))
    assert mixture
    derived = {"means": mixture.means.round(3), "spreads": mixture.spreads, "correlations": mixture.correlations}
    return {name: list(getattr(experiment, name) or (derived[name].ravel() + 0.0).tolist()) for name in derived}


def _set_cloud_value(name: str, index: int, value: float) -> None:
    """Set one value of setting `name`. The others are read now, since a drag may have changed them after rendering."""
    experiment = get_session().pending_experiment
    if experiment.data == "gaussian" and index < len(values := _get_cloud_settings(experiment)[name]):
        values[index] = value
        update_settings(**{name: values})
