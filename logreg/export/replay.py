"""Export of a run as a self-contained HTML file with the player and up to two sliders."""

from base64 import b64encode
from collections.abc import Sequence
from functools import partial
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from logreg.charts.playground_scenes import build_playground_scene
from logreg.config.experiment import DEFAULT_EXPERIMENT, SETTINGS, list_setting_names
from logreg.config.setting import Stage
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.control_specs import explain_inactive_setting
from logreg.experiment.named_runs import list_named_runs
from logreg.experiment.pins import Pin
from logreg.export.scene_bundle import FIXED_STOPS, MAX_SCENES, Files, SceneBundle, choose_stops
from logreg.frontend.assets import (
    SITE_STYLE_SHEETS,
    build_import_map,
    compress_plotly,
    read_style_sheets,
    to_script_json,
)
from logreg.progress import track_progress

PAGE_TEMPLATE = Template(Path(__file__).with_suffix(".html").read_text("utf-8"))
REPLAY_SLIDERS = ("learning_rate", "epochs", "batch_size", "momentum", "decay", "degree", "l2", "l1")
MAX_REPLAY_SLIDERS = 2
MAX_OPERATION_COUNT = 5e9  # rows × weights × passes, summed over all runs


def build_replay_html(run: Run, sliders: Sequence[str] = (), pins: Sequence[Pin] = ()) -> str:
    """Return the replay of `run`, with its race or else the `pins` on its rows."""
    view = run.view if run.view in FIXED_STOPS["view"] else "curves"
    bundle = SceneBundle(
        "run",
        run.experiment.with_settings({"view": view}),
        partial(build_playground_scene, pins=pins),
        _choose_replay_stops(run, sliders),
        cache=run.cache,
    )
    files: Files = {}
    for batch in track_progress(bundle.list_batches()):
        files |= bundle.build_files(batch)
    return render_replay_page(
        f"{run.experiment.title} → {run.dataset.target}", _describe_run(run, sliders), bundle.build_manifest(), files
    )


def list_replay_sliders(run: Run) -> list[str]:
    return [name for name in REPLAY_SLIDERS if not explain_inactive_setting(name, run)]


def render_replay_page(title: str, settings: str, manifest: dict[str, Any], files: Files) -> str:
    encoded_files = {
        name: b64encode(file).decode() for name, file in (files | {"plotly.bin": compress_plotly()}).items()
    }
    return PAGE_TEMPLATE.substitute(
        title=escape(title),
        settings=escape(settings),
        manifest=to_script_json({"bundle": manifest, "files": encoded_files}),
        css=read_style_sheets(*SITE_STYLE_SHEETS),
        import_map=to_script_json(build_import_map("hosts/site/replay.js")),
    )


def _choose_replay_stops(run: Run, sliders: Sequence[str]) -> dict[str, list[Any]]:
    """Return each slider's stops, as many as `MAX_OPERATION_COUNT` allows."""
    if len(sliders) > MAX_REPLAY_SLIDERS or not set(sliders) <= set(list_replay_sliders(run)):
        raise DataError(f"Choose up to {MAX_REPLAY_SLIDERS} sliders from {', '.join(list_replay_sliders(run))}.")
    pass_count = run.model.history_.epoch[-1] + len(run.model.history_.epoch)  # training, and the metrics of each step
    pass_count *= len(list_named_runs(run)) or 1  # a race trains all its runs at each stop
    max_scenes = int(MAX_OPERATION_COUNT / (run.model.n_rows_ * len(run.model.weights_) * pass_count))
    stops = choose_stops(sliders, run, max(min(max_scenes, MAX_SCENES), 1))
    if len(stops) < len(sliders):
        raise DataError("Training every stop of these sliders would take too long on this data. Choose fewer.")
    return stops


def _describe_run(run: Run, sliders: Sequence[str]) -> str:
    """Return the subtitle: the row count, the main settings, and other non-default settings without a slider."""
    race = run.experiment.race and f"A race of {SETTINGS['race'].format_value(run.experiment.race).lower()}"
    items = [
        f"{race or 'The training run'}, on {run.dataset.rows_description}",
        SETTINGS["optimizer"].format_value(run.experiment.optimizer),
    ]
    if run.experiment.race == "optimizer":
        items.pop()
    for name in list_setting_names(Stage.TRAINING):
        value = getattr(run.experiment, name)
        is_notable = name in ("learning_rate", "epochs") or value != getattr(DEFAULT_EXPERIMENT, name)
        if (
            is_notable
            and name not in ("optimizer", run.experiment.race, *sliders)
            and not explain_inactive_setting(name, run)
        ):
            items.append(f"{SETTINGS[name].label}: {SETTINGS[name].format_value(value)}")
    return " · ".join(items)
