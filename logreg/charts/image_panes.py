"""Panes that draw rows as images: their shared data, and the gallery of examples."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from logreg.analysis.image_framing import Framing, compute_framing
from logreg.charts import theme
from logreg.charts.scene import Pane
from logreg.config.setting import Stage
from logreg.datasets.detection.image_columns import ImageLayout
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.formatting import format_count

GALLERY_SIZE = 40


def build_canvas_pane(title: str, renderer: str, data: dict[str, Any], alt: str = "") -> Pane:
    """Build a pane without axes, all of which `renderer` draws."""
    axis = {"visible": False, "fixedrange": True}
    figure = theme.build_figure([], axis, axis, margin=dict.fromkeys("lrtb", 0))
    return Pane(alt or title, figure, renderer, data, title=title)


def build_gallery_pane(run: Run, split: str) -> Pane:
    """Build a pane of the split's first images, taking the classes in turn."""
    X, y = run.dataset.splits[split]
    labels = y.cat.codes.to_numpy()
    rows = np.lexsort([labels, y.groupby(labels).cumcount()])[:GALLERY_SIZE]
    data = {
        "images": convert_to_images(run, X.iloc[rows]),
        "captions": y.iloc[rows].tolist(),
        "colours": [theme.get_class_colour(label) for label in labels[rows]],
    }
    title = f"{split}: {format_count(len(y), 'image')}"
    if len(rows) < len(y):
        title += f", of which {len(rows)} are drawn"
    return build_canvas_pane(title, "gallery", data)


def get_image_layout(run: Run) -> ImageLayout:
    assert run.dataset.image
    return run.dataset.image


def get_pixel_indices(run: Run, columns: Iterable[str]) -> np.ndarray:
    """Return the row-major index of each of `columns` in the image."""
    return pd.Index(get_image_layout(run).columns).get_indexer(list(columns))


@cached(Stage.ROWS)
def get_framing(run: Run) -> Framing:
    pixels = _select_pixels(run, run.dataset.X_train)
    return compute_framing(pixels.to_numpy(), get_pixel_indices(run, pixels.columns), get_image_layout(run).side)


def convert_to_images(run: Run, X: pd.DataFrame) -> np.ndarray:
    """Return the ink (rows, side²) of the rows `X`. A pixel that is not a feature has none."""
    pixels, images = _select_pixels(run, X), np.zeros((len(X), len(get_image_layout(run).columns)), np.float32)
    images[:, get_pixel_indices(run, pixels.columns)] = get_framing(run).to_ink(pixels.to_numpy())
    return images


def _select_pixels(run: Run, X: pd.DataFrame) -> pd.DataFrame:
    return X.filter(get_image_layout(run).columns)
