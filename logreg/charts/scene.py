"""The scene: the data model that Python sends to the player. `frontend/types.d.ts` declares the same types."""

import hashlib
import json
from base64 import b64encode
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field, is_dataclass, replace
from typing import Any

import numpy as np

from logreg.charts.theme import Figure
from logreg.fingerprint import compute_fingerprint


@dataclass(frozen=True)
class Series:
    values: np.ndarray  # (steps, thresholds); an axis of length 1 is broadcast
    denominator: float | None = None  # if set, `values` are counts out of this row count or total sample weight
    is_percent: bool = False
    nan_text: str = "undefined (0 ÷ 0)"  # displayed for a NaN value


@dataclass(frozen=True)
class TrajectoryStyle:
    """The defaults are the current run's style."""

    colour: str | None = None  # None keeps the renderer's colours
    width: float = 2.25  # of a decision boundary
    opacity: float = 1.0
    curve_width: float = 2.25  # of a series along the timeline
    curve_dash: str | None = None  # a Plotly dash style, also of the boundary; None keeps each series' dash
    marker: str = "circle"  # at the playhead: a key of SHAPES in `frontend/renderers/sprites.js`
    is_progressive: bool = True  # curves end at the playhead, instead of being drawn in full
    is_background: bool = False  # drawn behind the rows and the figure


@dataclass(frozen=True)
class Trajectory:
    """A model along the timeline: the current run, a pinned run or a reference model."""

    name: str = ""
    style: TrajectoryStyle = TrajectoryStyle()
    times: np.ndarray | None = None  # (steps,), in the timeline's unit; None means the timeline's steps
    weights: np.ndarray | None = None  # (steps, scores, 1 + terms); a single step is constant
    series: dict[str, Series] = field(default_factory=dict)
    threshold: float | None = None  # None follows the threshold control
    # By name, the panes that draw it, each with overrides of `Pane.renderer_data`. Every pane draws the current run.
    renderer_data: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class SeriesValue:
    """The value of one of the current run's series at the playhead and the threshold."""

    series: str
    label: str = ""
    colour: str | None = None


@dataclass(frozen=True)
class RunRow:
    trajectory_index: int = 0
    convergence_time: float = 0.0  # `convergence_text` is displayed from this time on, in the timeline's unit
    convergence_text: str = ""


@dataclass(frozen=True)
class RunTable:
    """The readout of several runs: each one's values at the playhead, and when it converged."""

    columns: list[SeriesValue]
    rows: list[RunRow]
    convergence_label: str = ""  # the header of the last column, which is omitted if this is empty


@dataclass(frozen=True)
class TextBlock:
    """A caption with an optional table."""

    caption: str
    header: list[str] = field(default_factory=list)
    rows: list[list[str | SeriesValue]] = field(default_factory=list)


@dataclass(frozen=True)
class FixedModel:
    weights: np.ndarray  # (scores, 1 + terms)
    threshold: float


@dataclass(frozen=True)
class Handle:
    """A draggable point on a figure that changes settings."""

    label: str
    position: tuple[float, float]
    colour: str
    kind: str  # selects the function from position to settings in `frontend/controls/handle.js`
    parameters: dict[str, Any]  # of that function


@dataclass(frozen=True)
class Pane:
    alt: str  # the accessible name
    figure: Figure | None = None
    renderer: str = ""  # a key of RENDERER_FACTORIES in `frontend/player/plot_pane.js`; empty for a static figure
    renderer_data: dict[str, Any] = field(default_factory=dict)
    blocks: list[TextBlock] = field(default_factory=list)  # displayed if there is no figure
    playback_placeholder: str = ""  # replaces `blocks` during playback
    handles: list[Handle] = field(default_factory=list)
    title: str = ""
    hint: str = ""  # instructions for the handles, appended to `title`
    coordinate_system: str = ""  # defaults to `alt`. A preview keeps the page's axes only if this is unchanged.
    clickable: bool = False
    fixed_model: FixedModel | None = None  # drawn instead of the current run, as in a small multiple


@dataclass(frozen=True)
class Timeline:
    name: str
    values: np.ndarray  # (steps,)
    easing_exponent: float = 1.0  # above 1, playback is slower over the first steps
    initial_step: int | None = None  # if set, the player starts paused at this step
    worked_step: int | None = None  # if set, pausing at any other step sends a "step" event


@dataclass(frozen=True)
class Threshold:
    label: str
    help: str
    value: float
    stops: np.ndarray
    low: float  # the limits of a typed value
    high: float
    is_inactive: bool = False  # the threshold has no effect, so its control is hidden


@dataclass(frozen=True)
class Equation:
    """A template that alternates text and numbers: literals[0], values[step, 0], literals[1], …"""

    literals: list[str]
    has_operator: list[bool]  # whether each number is written as " + x" or " − x"
    values: np.ndarray  # (steps, numbers)


@dataclass(frozen=True)
class Verdict:
    """The run's convergence diagnosis."""

    status: str  # "converged", "converging" or "problem"
    message: str
    advice: str
    suggested_settings: dict[str, Any]
    suggestion_label: str


@dataclass(frozen=True)
class Scene:
    panes: dict[str, Pane]
    grid: tuple[str, ...] = ()  # rows of pane names, as in CSS grid-template-areas; by default, one row
    columns: str | None = None  # CSS grid-template-columns
    height: int | None = None  # of the panes, in pixels; by default they fill the viewport
    run_id: int = 0  # playback restarts when this changes, unless a drag changed it
    timeline: Timeline | None = None
    threshold: Threshold | None = None
    trajectories: list[Trajectory] = field(default_factory=lambda: [Trajectory()])  # the current run first
    readout: list[SeriesValue] = field(default_factory=list)
    run_table: RunTable | None = None
    equation: Equation | None = None
    legend: list[dict[str, str]] = field(default_factory=list)  # class styles, displayed above the panes
    note: str = ""  # displayed below the panes
    subject: str = ""  # names the model and the rows in an exported image
    verdict: Verdict | None = None
    is_simplified: bool = False  # hides the advanced controls

    @property
    def current(self) -> Trajectory:
        """The trajectory of the current run."""
        return self.trajectories[0]

    def with_pane(self, name: str, pane: Pane) -> Scene:
        """Return a copy in which `pane` is added, or replaces the pane `name`."""
        return replace(self, panes=self.panes | {name: pane})

    def select_panes(self, grid: tuple[str, ...]) -> Scene:
        """Return a copy with only the panes that `grid` names."""
        return replace(self, panes={name: self.panes[name] for name in " ".join(grid).split()}, grid=grid, columns=None)

    def to_json(self, known_chunk_ids: Collection[str] = ()) -> str:
        """Serialize as {"scene": …, "chunks": …}, omitting the chunks in `known_chunk_ids`.

        Each trajectory, and each entry of a pane's `figure` and `renderer_data`, is a chunk whose id is a content
        hash. Most chunks, such as the rows and the pins, do not change during a drag.
        """
        chunks: dict[str, str] = {}

        def add_chunk(value: Any) -> str:
            text = _encode_json(value)
            chunk_id = hashlib.sha256(text.encode()).hexdigest()[:12]
            chunks[chunk_id] = text
            return chunk_id

        def serialize_pane(pane: Pane) -> dict[str, Any]:
            return vars(pane) | {
                "figure": pane.figure and {key: add_chunk(value) for key, value in pane.figure.items()},
                "renderer_data": {key: add_chunk(value) for key, value in pane.renderer_data.items()},
            }

        scene = vars(self) | {
            "panes": {name: serialize_pane(pane) for name, pane in self.panes.items()},
            "trajectories": [add_chunk(trajectory) for trajectory in self.trajectories],
        }
        entries = [f'"{chunk_id}":{text}' for chunk_id, text in chunks.items() if chunk_id not in known_chunk_ids]
        return f'{{"scene":{_encode_json(scene)},"chunks":{{{",".join(entries)}}}}}'


def compute_run_id(*key: Hashable) -> int:
    """Return the fingerprint of `key` as a 48-bit integer, which JavaScript represents exactly."""
    return int(compute_fingerprint(*key), 16)


def _encode_json(value: Any) -> str:
    return json.dumps(value, default=_to_serializable, separators=(",", ":"), allow_nan=False)


def _to_serializable(value: Any) -> Any:
    """Convert a dataclass to a dict, and a numeric array to its dtype, shape and base64 bytes."""
    if is_dataclass(value):
        return vars(value)
    array = np.asarray(value)
    if array.ndim == 0 or array.dtype.kind not in "biuf":
        return array.tolist()
    if array.dtype.kind != "f":
        array = array.astype("u2" if array.size and array.min() >= 0 and array.max() < 2**16 else "i4")
    return {"dtype": array.dtype.str[1:], "shape": array.shape, "base64": b64encode(array.tobytes()).decode()}
