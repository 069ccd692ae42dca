"""Synthetic pen strokes of the ten digits, in several common styles, with random distortions.

The constants of `stroke_raster.js` were tuned on these styles, so accuracy on them overstates that on other writers.
"""

import numpy as np


def make_arc(x, y, radius_x, radius_y, start, stop):
    """Return points of an ellipse from `start` to `stop` degrees, clockwise from the right. The y axis points down."""
    angles = np.radians(np.linspace(start, stop, 16))
    return np.column_stack([x + radius_x * np.cos(angles), y + radius_y * np.sin(angles)]).tolist()


# By digit, then style, then stroke. Each is 1 high and about 0.6 wide.
STYLES = {
    0: [[make_arc(0.3, 0.5, 0.3, 0.5, -90, -450)], [make_arc(0.3, 0.5, 0.42, 0.5, -70, -440)]],
    1: [
        [[(0.3, 0), (0.3, 1)]],
        [[(0.1, 0.22), (0.35, 0), (0.35, 1)]],
        [[(0.12, 0.18), (0.3, 0), (0.3, 1)], [(0.1, 1), (0.5, 1)]],
    ],
    2: [
        [[*make_arc(0.3, 0.26, 0.28, 0.26, -170, 35), (0, 1), (0.65, 1)]],
        [[*make_arc(0.28, 0.3, 0.26, 0.3, -150, 30), (0.25, 0.85), (0.03, 1), (0, 0.85), (0.2, 0.82), (0.65, 1)]],
    ],
    3: [
        [[*make_arc(0.27, 0.24, 0.28, 0.24, -155, 90), *make_arc(0.27, 0.74, 0.33, 0.26, -90, 155)]],
        [[*make_arc(0.2, 0.25, 0.35, 0.25, -120, 90), *make_arc(0.2, 0.75, 0.35, 0.25, -90, 120)]],
        [[(0.03, 0), (0.55, 0), *make_arc(0.27, 0.7, 0.33, 0.3, -100, 150)]],
    ],
    4: [
        [[(0.48, 0), (0, 0.68), (0.68, 0.68)], [(0.48, 0), (0.48, 1)]],
        [[(0.08, 0), (0, 0.55), (0.65, 0.55)], [(0.52, 0), (0.5, 1)]],
        [[(0.28, 0), (0, 0.65), (0.65, 0.65)], [(0.46, 0.3), (0.44, 1)]],
    ],
    5: [
        [[(0.58, 0), (0.1, 0), *make_arc(0.28, 0.68, 0.32, 0.32, -130, 150)]],
        [[(0.05, 0), (0.03, 0.42), *make_arc(0.22, 0.71, 0.36, 0.29, -90, 130)], [(0.05, 0), (0.62, 0)]],
    ],
    6: [
        [[*make_arc(0.42, 0.62, 0.42, 0.62, -75, -180), *make_arc(0.3, 0.72, 0.3, 0.28, 180, -170)]],
        [[(0.42, 0), (0.15, 0.35), *make_arc(0.3, 0.75, 0.28, 0.25, 190, -170)]],
    ],
    7: [[[(0, 0), (0.62, 0), (0.2, 1)]], [[(0, 0), (0.6, 0), (0.25, 1)], [(0.15, 0.52), (0.68, 0.52)]]],
    8: [
        [make_arc(0.3, 0.23, 0.24, 0.23, 90, 450), make_arc(0.3, 0.73, 0.3, 0.27, -90, 270)],
        [[*make_arc(0.3, 0.2, 0.25, 0.2, 30, -210), *make_arc(0.3, 0.79, 0.27, 0.21, -30, 210), (0.52, 0.3)]],
    ],
    9: [
        [[*make_arc(0.3, 0.27, 0.28, 0.27, 0, -360), *make_arc(0.26, 0.6, 0.32, 0.4, 0, 140)]],
        [[*make_arc(0.3, 0.25, 0.27, 0.25, -20, -380), (0.52, 1)]],
    ],
}


def make_drawing(digit, rng):
    """Return strokes in the unit square: a random style, slant, rotation, width, wobble, size and position."""
    strokes = [np.array(stroke, float) for stroke in STYLES[digit][rng.integers(len(STYLES[digit]))]]
    rotation, slant, width = rng.normal(0, 0.06), rng.normal(-0.05, 0.12), rng.uniform(0.75, 1.35)
    transform = np.array([[width, slant - rotation], [rotation, 1]])
    frequencies, phases = rng.normal(0, 4, (2, 2)), rng.uniform(0, 2 * np.pi, 2)
    strokes = [(stroke + 0.035 * np.sin(stroke @ frequencies + phases)) @ transform.T for stroke in strokes]
    points = np.concatenate(strokes)
    scale = rng.uniform(0.2, 0.95) / np.ptp(points, axis=0).max()
    offset = rng.uniform(0, 1 - scale * np.ptp(points, axis=0))
    return [((stroke - points.min(axis=0)) * scale + offset).tolist() for stroke in strokes]
