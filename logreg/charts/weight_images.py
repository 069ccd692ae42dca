"""The Weights view of images: each class's weights, the confusion matrix, the worst mistakes and a drawing pad."""

from dataclasses import replace
from typing import Any

import numpy as np

from logreg.analysis.effects import describe_class
from logreg.analysis.regularisation_path import get_slopes
from logreg.charts import theme
from logreg.charts.image_panes import (
    build_canvas_pane,
    convert_to_images,
    get_framing,
    get_image_layout,
    get_pixel_indices,
)
from logreg.charts.scene import Pane, Scene
from logreg.estimator import LogisticRegression
from logreg.experiment import Run
from logreg.experiment.weight_results import get_mistake_history, get_term_scales

SATURATION_QUANTILE = 0.99  # of the final weights' sizes; larger ones have the full colour


def can_draw_images(run: Run, model: LogisticRegression | None = None) -> bool:
    """Return whether the columns are an image, and each term of `model` (by default the run's) is a pixel."""
    image = run.dataset.image
    return image is not None and set((model or run.model).feature_names_) <= set(image.columns)


def add_weight_images(scene: Scene, run: Run) -> Scene:
    """Replace the panes of `scene`, which has the run's trajectories, by those of an image model."""
    assert scene.threshold
    split, encoding = run.dataset.scored_split, _build_encoding(run, run.model)
    history = get_mistake_history(run, split, tuple(scene.threshold.stops.tolist()) if run.dataset.is_binary else ())
    model_data = {"encoding": encoding, "class_names": run.dataset.classes}
    is_digits = {name.removeprefix("not ") for name in run.dataset.classes} <= set("0123456789")
    prompt = "Draw a digit" if is_digits else "Draw an image"
    panes = {
        "images": build_images_pane(run, run.model),
        "confusion": build_canvas_pane(
            f"Confusion matrix of the {split.lower()} images",
            "confusion",
            {"counts": history.confusion, "class_names": run.dataset.classes},
        ),
        "mistakes": build_canvas_pane(
            f"The {split.lower()} images it gets most wrong: true → predicted",
            "mistakes",
            model_data | _collect_images(run, split, history.worst_rows) | {"accuracy_series": f"{split} accuracy"},
        ),
        "sketch": build_canvas_pane(prompt, "sketch", model_data | {"framing": get_framing(run), "prompt": prompt}),
    }
    grid = ("images confusion sketch", "images mistakes sketch")
    note = f"These are of the run “{scene.current.name}”." if scene.run_table else ""
    return replace(
        scene, panes=panes, grid=grid, columns="1.2fr 1fr 0.9fr", equation=None, note=f"{note} {scene.note}".strip()
    )


def build_images_pane(run: Run, model: LogisticRegression) -> Pane:
    """Build the pane of each class's weights as an image. `model` was trained on the rows of `run`."""
    classes, scales = run.dataset.classes, get_term_scales(run, model)
    sizes = np.abs(get_slopes(model) * scales)
    limit = float(np.quantile(sizes[sizes > 0], SATURATION_QUANTILE)) if sizes.any() else 1.0
    data = {
        "encoding": _build_encoding(run, model),
        "names": classes if model.family_ == "softmax" else [describe_class(classes[-1], run.dataset.target)],
        "scales": scales,
        "limit": limit,
        "colours": theme.CLASS_COLOURS[:2],
    }
    title = "Standardised weights: ink on orange counts for a class, and on blue against it."
    return build_canvas_pane(title, "weight_images", data, alt="Each class's weights, as an image")


def _build_encoding(run: Run, model: LogisticRegression) -> dict[str, Any]:
    """Return the map from an image's ink to the model's terms: term j = offsets[j] + gains[j] · ink[pixels[j]]."""
    framing = get_framing(run)
    centre, scale = model.encoder_.units
    return {
        "family": model.family_,
        "side": get_image_layout(run).side,
        "pixels": get_pixel_indices(run, model.feature_names_),
        "offsets": (framing.background - centre) / scale,
        "gains": (framing.foreground - framing.background) / scale,
    }


def _collect_images(run: Run, split: str, worst_rows: np.ndarray) -> dict[str, Any]:
    """Return the ink and the class of each row that occurs in `worst_rows`, and each step's indices into those."""
    rows, indices = np.unique(worst_rows, return_inverse=True)
    X, y = run.dataset.splits[split]
    return {"images": convert_to_images(run, X.iloc[rows]), "labels": y.cat.codes.to_numpy()[rows], "indices": indices}
