"""SVG thumbnails for the list of lessons: the view of each lesson's first step, without text or axes."""

from base64 import b64encode
from contextlib import suppress
from functools import lru_cache
from io import BytesIO

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageColor

from logreg.analysis.effects import build_typical_row
from logreg.analysis.landscape import compute_landscape
from logreg.charts import theme
from logreg.charts.image_panes import convert_to_images, get_image_layout
from logreg.charts.sampling import sample_rows, select_axis_ranges
from logreg.charts.surface import Span
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.fitting import get_learning_path, get_quick_optimum
from logreg.experiment.threshold_results import get_positive_class, get_threshold_results
from logreg.lessons.catalog import LessonCatalog
from logreg.lessons.lesson import Step

SIZE = 100  # the width and height of the viewBox
GRID_SIZE = 24  # cells along each side of a heatmap
MAX_ROWS = 160
LINE_COLOUR = theme.SPLIT_COLOURS["Training"]


def render_thumbnails(catalog: LessonCatalog) -> dict[str, str]:
    """Return the SVG by lesson name. A lesson that cannot run is omitted: its error appears when it is opened."""
    thumbnails = {}
    for name, lesson in catalog.lessons.items():
        with suppress(DataError):
            thumbnails[name] = _render_thumbnail(lesson.steps[0])
    return thumbnails


@lru_cache(maxsize=256)
def _render_thumbnail(step: Step) -> str:
    run = Run(step.experiment)
    if step.show == "learning_curve":
        shapes = _draw_learning_curve(run)
    elif step.show == "threshold":
        shapes = _draw_histogram(run)
    elif step.show == "playground" and run.experiment.view == "landscape":
        shapes = _draw_landscape(run)
    elif run.dataset.image:
        shapes = [_draw_first_image(run)]
    elif run.experiment.picture == "scores" or not select_axis_ranges(run):
        shapes = [_draw_line(*_scale_to_fit(run.model.history_.epoch, run.curves["Training"].cost), LINE_COLOUR, 1)]
    else:
        shapes = _draw_rows(run)
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {SIZE} {SIZE}">{"".join(shapes)}</svg>'


def _draw_rows(run: Run) -> list[str]:
    """Draw the rows over the probability heatmap or, with one feature, with the S-curve."""
    spans, rows = select_axis_ranges(run), sample_rows(run.dataset, MAX_ROWS)
    centres = [low + (np.arange(GRID_SIZE) + 0.5) / GRID_SIZE * (high - low) for low, high in spans.values()]
    grid_columns = {name: axis.ravel() for name, axis in zip(spans, np.meshgrid(*centres), strict=True)}
    typical_row = build_typical_row(run.model, run.dataset.X_train)
    grid = typical_row.iloc[np.zeros(GRID_SIZE ** len(spans), int)].assign(**grid_columns)
    probabilities = run.model.probabilities(grid)
    coordinates = [_scale_values(rows.X[name], span) for name, span in spans.items()]
    if len(spans) == 1:
        coordinates.append(_scale_values(rows.label / (len(run.dataset.classes) - 1), (-0.15, 1.15)))
        background = _draw_line(
            np.linspace(0, SIZE, GRID_SIZE), _scale_values(probabilities[:, -1], (-0.15, 1.15)), LINE_COLOUR
        )
    else:
        colours = [theme.get_class_colour(k) for k in probabilities.argmax(axis=1)]
        background = _draw_heatmap(colours, 0.35 * np.ptp(probabilities, axis=1))
    points = zip(*coordinates, rows.label, strict=True)
    return [background, *(_draw_point(x, y, theme.get_class_colour(k)) for x, y, k in points)]


def _draw_first_image(run: Run) -> str:
    """Draw the first training image, resampled to the heatmap's grid."""
    side = get_image_layout(run).side
    ink = convert_to_images(run, run.dataset.X_train.iloc[:1]).reshape(side, side)
    indices = np.arange(GRID_SIZE) * side // GRID_SIZE
    return _draw_heatmap([LINE_COLOUR] * GRID_SIZE**2, ink[indices[::-1]][:, indices].ravel())


def _draw_landscape(run: Run) -> list[str]:
    landscape = compute_landscape(run.model, *run.dataset.training_rows, get_quick_optimum(run), size=GRID_SIZE)
    rank = landscape.cost.ravel().argsort().argsort() / landscape.cost.size
    x = _scale_values(landscape.path[:, 0], (landscape.x[0], landscape.x[-1]))
    y = _scale_values(landscape.path[:, 1], (landscape.y[0], landscape.y[-1]))
    colour = theme.PIN_COLOURS[0]
    return [
        _draw_heatmap([LINE_COLOUR] * rank.size, 0.7 * (1 - rank) ** 2),
        _draw_line(x, y, colour, 1.5),
        _draw_point(x[-1], y[-1], colour),
    ]


def _draw_learning_curve(run: Run) -> list[str]:
    errors = get_learning_path(run).table.groupby("size")[["train_error", "test_error"]].mean().dropna(axis=1)
    x, heights = _scale_to_fit(errors.index, errors)
    return [
        _draw_line(x, y, theme.SPLIT_COLOURS[split]) for y, split in zip(heights.T, run.dataset.splits, strict=False)
    ]


def _draw_histogram(run: Run) -> list[str]:
    """Draw the probabilities' histogram, with positives above the middle and negatives below."""
    results, bars = get_threshold_results(run, get_positive_class(run))["Training"], []
    for k, (counts, sign) in enumerate(((results.negatives, -1), (results.positives, 1))):
        for x, share in zip(np.linspace(8, SIZE - 8, len(counts)), counts / max(counts.max(), 1), strict=True):
            bars.append(_draw_line([x, x], [SIZE / 2, SIZE / 2 + 42 * sign * share], theme.get_class_colour(k), 3))
    return bars


def _scale_values(values: ArrayLike, span: Span) -> np.ndarray:
    return SIZE * (np.asarray(values, float) - span[0]) / (span[1] - span[0] or 1)


def _scale_to_fit(x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Scale `x` and `y` to fill the viewBox, except for a margin."""
    x, y = (0.1 * SIZE + 0.8 * _scale_values(axis, (axis.min(), axis.max())) for axis in map(np.asarray, (x, y)))
    return x, y


def _draw_heatmap(colours: list[str], opacities: np.ndarray) -> str:
    """Draw cells in row-major order from the bottom left, as an image that the browser interpolates."""
    pixels = np.column_stack([[ImageColor.getrgb(colour) for colour in colours], 255 * opacities])
    png = BytesIO()
    Image.fromarray(pixels.astype(np.uint8).reshape(GRID_SIZE, GRID_SIZE, 4)[::-1]).save(png, "png")
    url = f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"
    return f'<image width="{SIZE}" height="{SIZE}" href="{url}"/>'


def _draw_line(x: ArrayLike, y: ArrayLike, colour: str, width: float = 2.5) -> str:
    points = " ".join(f"{left:.1f},{SIZE - bottom:.1f}" for left, bottom in np.column_stack([x, y]))
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-linejoin="round"/>'


def _draw_point(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{SIZE - y:.1f}" r="1.9" fill="{colour}"/>'
