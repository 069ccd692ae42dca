"""Scene bundles: a precomputed scene for every combination of a few controls' stops.

Each run has one file. Scenes that differ only in view settings, such as Curves or Landscape, share that file.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from typing import Any
from zlib import crc32

from logreg.charts.scene import Scene
from logreg.config.experiment import SETTINGS, Experiment
from logreg.config.setting import DECADE_STOPS, Stage
from logreg.errors import DataError
from logreg.experiment.control_specs import (
    build_control_spec,
    explain_inactive_setting,
    get_control_stops,
    get_effective_value,
)
from logreg.experiment.rate_map import classify_rate_outcome, group_into_zones
from logreg.experiment.run import Resolution, Run
from logreg.export.scene_encoding import encode_scene, reduce_precision
from logreg.lessons.presentation import remove_handles
from logreg.runtime.cache import ResultCache

type Settings = dict[str, Any]
type Files = dict[str, bytes]  # by name

RATE = "learning_rate"
SHARED_KEYS = ("points", "surface")  # renderer data that depends on the rows and not on training
MAX_TIMELINE_STEPS = 110  # for every run but the initial one
MAX_SCENES = 500  # per bundle
MAX_STOPS = 55  # per slider
MAX_ROWS = 5_000
MAX_CELL_EPOCHS = 2e8  # cells × epochs of one run
RATE_DECADES = 5
# Fixed stops: the other views and tabs need a server, and the costs have no slider in the app.
FIXED_STOPS: dict[str, list[Any]] = {
    "view": ["curves", "landscape", "weights"],
    "model_tab": ["coefficients", "tests", "curves"],
    "false_alarm_cost": [1.0, 2.0, 3.0, 4.0, 6.0, 9.0, 19.0],
    "miss_cost": [1.0, 2.0, 3.0, 4.0, 6.0, 9.0, 19.0],
}


@dataclass(frozen=True, eq=False)
class SceneBundle:
    name: str  # of its directory
    experiment: Experiment  # the initial state
    build_scene: Callable[[Run], Scene]
    stops: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # by setting; each includes the initial value
    threshold_step: int = 1  # in hundredths
    cache: ResultCache | None = None  # a session's, to reuse its private results

    @property
    def view_settings(self) -> list[str]:
        return [name for name in self.stops if SETTINGS[name].stage == Stage.VIEW]

    @property
    def run_settings(self) -> list[str]:
        return [name for name in self.stops if name not in self.view_settings]

    @property
    def run_count(self) -> int:
        return prod(len(self.stops[name]) for name in self.run_settings)

    def build_manifest(self) -> dict[str, Any]:
        """Return the manifest from which the browser builds the controls and the file names."""
        run = Run(self.experiment, self.cache or ResultCache())
        controls = [build_control_spec(name, run, stops) for name, stops in self.stops.items()]
        threshold = {"value": self.experiment.threshold, "step": self.threshold_step / 100}
        return {"name": self.name, "controls": controls, "view_controls": self.view_settings, "threshold": threshold}

    def list_batches(self) -> list[Settings]:
        """Return the arguments for `build_files`. A batch covers all learning rates, which form one rate map."""
        return list(self._iterate_combinations([name for name in self.run_settings if name != RATE]))

    def build_files(self, batch: Settings) -> Files:
        """Compute and encode the runs of `batch`."""
        initial_run = Run(self.experiment, self.cache or ResultCache())
        runs = [batch | rate for rate in self._iterate_combinations([RATE] if RATE in self.stops else [])]
        contents = [self._build_content(settings, initial_run) for settings in runs]
        zones = [vars(zone) for zone in group_into_zones([content.pop("outcome") for content in contents])]
        files: Files = {}
        for settings, content in zip(runs, contents, strict=True):
            content["map"] = {"number": crc32(repr(zones).encode()), "zones": zones}
            _add_run_file(files, f"{self.name}/scene{self._format_key(settings, self.run_settings)}.bin", content)
        return files

    def _build_content(self, settings: Settings, initial_run: Run) -> dict[str, Any]:
        """Return one run's scenes and their arrays, its inactive controls, and its rate map outcome."""
        content: dict[str, Any] = {"scenes": {}, "chunks": {}, "inactive_reasons": {}, "outcome": ""}
        initial_values = {name: get_effective_value(name, initial_run) for name in self.stops}
        is_initial = all(initial_values[name] == value for name, value in settings.items())
        resolution = Resolution(self.threshold_step, None if is_initial else MAX_TIMELINE_STEPS)
        for view in self._iterate_combinations(self.view_settings):
            changes = {name: value for name, value in (settings | view).items() if value != initial_values[name]}
            experiment = self.experiment.with_user_changes(changes)
            # Advice would lead to settings that have no file.
            run = Run(experiment, initial_run.cache, advise=False, resolution=resolution)
            try:
                payload = _serialize_scene(self.build_scene(run), f"{self.name} {settings}", exact=not self.stops)
                content["chunks"] |= payload.pop("chunks")
                content["inactive_reasons"] = {name: explain_inactive_setting(name, run) for name in self.stops}
            except DataError as error:
                payload = {"refused": str(error)}
            content["scenes"][self._format_key(view, self.view_settings)] = payload
        if RATE in self.stops:
            content["outcome"] = classify_rate_outcome(run)
        return content

    def _iterate_combinations(self, names: Sequence[str]) -> Iterator[Settings]:
        for values in product(*(self.stops[name] for name in names)):
            yield dict(zip(names, values, strict=True))

    def _format_key(self, settings: Settings, names: Sequence[str]) -> str:
        return "".join(f"-{self.stops[name].index(settings[name])}" for name in names)


def build_single_scene_bundle(name: str, scene: Scene) -> tuple[dict[str, Any], Files]:
    """Return the manifest and the files of a bundle with one scene and no controls."""
    payload = _serialize_scene(scene, name, exact=True)
    content = {"chunks": payload.pop("chunks"), "scenes": {"": payload}, "inactive_reasons": {}, "map": None}
    threshold = {"value": scene.threshold.value if scene.threshold else 0.5, "step": 0.01}
    files: Files = {}
    _add_run_file(files, f"{name}/scene.bin", content)
    return {"name": name, "controls": [], "view_controls": [], "threshold": threshold}, files


def _add_run_file(files: Files, name: str, content: dict[str, Any]) -> None:
    """Encode `content` as `files[name]`. Arrays that runs share get separate files, which a browser fetches once."""
    scenes = [payload["scene"] for payload in content["scenes"].values() if "scene" in payload]
    panes = [pane for scene in scenes for pane in scene["panes"].values()]
    digests = sorted({digest for pane in panes for key, digest in pane["renderer_data"].items() if key in SHARED_KEYS})
    for digest in digests:
        value = content["chunks"].pop(digest)
        if f"chunks/{digest}.bin" not in files:
            files[f"chunks/{digest}.bin"] = encode_scene(value)
    files[name] = encode_scene(content | {"shared": digests})


def _serialize_scene(scene: Scene, run_name: str, exact: bool) -> dict[str, Any]:
    """Return the JSON payload of `scene`, without drag handles, which would lead to settings that have no file."""
    panes = {name: remove_handles(pane) for name, pane in scene.panes.items()}
    if (landscape := panes.get("landscape")) and landscape.figure:  # it keeps its axes only for the same cost surface
        panes["landscape"] = replace(
            landscape, coordinate_system=str(crc32(landscape.figure["data"][0]["z"].tobytes()))
        )
    scene = replace(scene, panes=panes, run_id=crc32(run_name.encode()))
    return json.loads((scene if exact else reduce_precision(scene)).to_json())


def choose_stops(names: Sequence[str], run: Run, max_scenes: int = MAX_SCENES) -> dict[str, list[Any]]:
    """Return stops for `names` with at most `max_scenes` combinations.

    The finest slider is coarsened first, and the learning rate last. If that is not enough, the last name is dropped.
    """
    candidates = {name: list(_iterate_stop_candidates(name, run)) for name in names}
    while math.prod(len(stop_lists[0]) for stop_lists in candidates.values()) > max_scenes:
        if not (reducible_names := [name for name, stop_lists in candidates.items() if len(stop_lists) > 1]):
            return choose_stops(names[:-1], run, max_scenes)
        del candidates[max(reducible_names, key=lambda name: (name != "learning_rate", len(candidates[name][0])))][0]
    return {name: stop_lists[0] for name, stop_lists in candidates.items()}


def select_ten_per_decade(stops: Sequence[Any]) -> list[Any]:
    """Return every second stop of a logarithmic slider, which has twenty per decade."""
    return [stop for stop in stops if stop and float(f"{stop:e}".split("e")[0]) in DECADE_STOPS[::2]]


def _iterate_stop_candidates(name: str, run: Run) -> Iterator[list[Any]]:
    """Yield candidate lists of stops for the setting `name`, from finest to coarsest."""
    setting, initial_value = SETTINGS[name], get_effective_value(name, run)
    stops = FIXED_STOPS.get(name) or get_control_stops(name)
    if setting.choices or setting.kind is bool:
        yield stops
        return
    if name in FIXED_STOPS:
        levels = [stops]
    elif setting.stops:
        powers = [stop for stop in setting.stops if stop and math.log10(stop) % 1 == 0]
        levels = [[*setting.stops, *select_ten_per_decade(stops)], list(setting.stops), [*setting.stops[::2], *powers]]
    else:
        step = setting.step or 1
        levels = [[stop for stop in stops if round(stop / step) % stride == 0] for stride in (1, 2, 5, 10)]
    for level in levels:
        selected = {stop for stop in (stops[0], *level, stops[-1]) if _is_stop_allowed(name, stop, run)} | {
            initial_value
        }
        if len(selected) <= MAX_STOPS or level is levels[-1]:
            yield sorted(selected, key=lambda stop: math.inf if stop is None else stop)


def _is_stop_allowed(name: str, stop: Any, run: Run) -> bool:
    """Return whether `stop` is cheap enough to train or, for a learning rate, near enough to the initial one."""
    experiment = run.experiment
    if name == "rows":
        return stop <= max(MAX_ROWS, experiment.rows)
    if name in ("epochs", "degree"):
        changed = experiment.with_settings({name: stop})
        row_count, feature_count = run.dataset.X_train.shape
        cell_epochs = row_count * math.comb(feature_count + changed.degree, changed.degree) * changed.epochs
        return cell_epochs <= MAX_CELL_EPOCHS or stop <= getattr(experiment, name)
    if name == "learning_rate":
        max_rate = min(experiment.learning_rate * 10 ** (RATE_DECADES - 1), SETTINGS[name].high)
        return max_rate / 10**RATE_DECADES <= stop * (1 + 1e-9) and stop <= max_rate
    return True
