"""The binary file format of precomputed scenes. `frontend/sources/file_source.js` decodes it.

A file is the gzip of one line of JSON followed by the bytes of its arrays. Consecutive steps of a run are similar, so
each array is delta-encoded bytewise along its first axis.
"""

import gzip
import json
from base64 import b64decode
from dataclasses import replace
from typing import Any

import numpy as np

from logreg.charts.scene import Pane, Scene, Trajectory

# Mantissa bits to keep. 20 bits are six decimal digits, of which the player displays four.
DISPLAY_BITS = 20
CONTOUR_BITS = 13
WEIGHT_BITS = 15


def encode_scene(content: dict[str, Any]) -> bytes:
    """Encode JSON data whose arrays are in the format of `Scene.to_json`. Equal arrays are stored once."""
    offsets: dict[bytes, int] = {}
    arrays = bytearray()

    def extract_arrays(value: Any) -> Any:
        if isinstance(value, list):
            return [extract_arrays(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "base64" not in value:
            return {key: extract_arrays(item) for key, item in value.items()}
        encoded = _encode_deltas(b64decode(value["base64"]), step_count=value["shape"][0])
        if encoded not in offsets:
            offsets[encoded] = len(arrays)
            arrays.extend(encoded)
        return {"dtype": value["dtype"], "shape": value["shape"], "bytes": [offsets[encoded], len(encoded)]}

    header = json.dumps(extract_arrays(content), separators=(",", ":"))
    return gzip.compress(header.encode() + b"\n" + arrays, 6, mtime=0)


def reduce_precision(scene: Scene) -> Scene:
    """Zero the bits that do not affect the display, so that the file compresses. The last step's numbers stay exact."""
    trajectories = [_reduce_trajectory_precision(trajectory) for trajectory in scene.trajectories]
    equation = scene.equation and replace(scene.equation, values=_round_for_display(scene.equation.values))
    panes = scene.panes.copy()
    if "landscape" in panes:
        panes["landscape"] = _reduce_landscape_precision(panes["landscape"])
    return replace(scene, trajectories=trajectories, equation=equation, panes=panes)


def _reduce_trajectory_precision(trajectory: Trajectory) -> Trajectory:
    series = {name: replace(old, values=_round_for_display(old.values)) for name, old in trajectory.series.items()}
    weights = trajectory.weights
    # Large weights, such as those of raw columns or high powers, need full precision because they may cancel.
    if weights is not None and weights.dtype == np.float32 and np.abs(weights).max() < 1_000:
        weights = _round_mantissa(weights, WEIGHT_BITS)
    return replace(trajectory, series=series, weights=weights)


def _encode_deltas(data: bytes, step_count: int) -> bytes:
    if not data:
        return data
    table = np.frombuffer(data, np.uint8).reshape(step_count, -1)
    return np.diff(table, axis=0, prepend=np.uint8(0)).T.tobytes()


def _reduce_landscape_precision(pane: Pane) -> Pane:
    """Round the contours and the path, and drop the hover data, which would be a fifth of a site's size."""
    assert pane.figure
    contours, *marker_traces = pane.figure["data"]
    # An integer offset does not move the contours, and values in [16, 32) share one exponent.
    levels = _round_mantissa(contours["z"] - np.floor(contours["z"].min()) + 16, CONTOUR_BITS).astype(np.float32)
    contours = contours | {"z": levels, "customdata": None, "hovertemplate": None, "hoverinfo": "skip"}
    path = {name: _round_mantissa(values, DISPLAY_BITS) for name, values in pane.renderer_data.items()}
    return replace(pane, figure=pane.figure | {"data": [contours, *marker_traces]}, renderer_data=path)


def _round_for_display(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind != "f":
        return values
    return np.concatenate([_round_mantissa(values[:-1], DISPLAY_BITS), values[-1:]])


def _round_mantissa(values: np.ndarray, bits: int) -> np.ndarray:
    mantissa, exponent = np.frexp(values)
    return np.ldexp(np.round(mantissa * 2**bits), exponent - bits)
