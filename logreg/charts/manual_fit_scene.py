"""The manual fit scene: the user sets the weights, and a table compares their cost with the optimizer's."""

from dataclasses import replace

import numpy as np

from logreg.analysis.curves import compute_history_metrics
from logreg.analysis.landscape import get_objective_name
from logreg.charts.boundary_pane import build_boundary_pane
from logreg.charts.readout import build_equation, build_threshold_control
from logreg.charts.sampling import select_model_axes
from logreg.charts.scene import Pane, Scene, SeriesValue, TextBlock, Trajectory, compute_run_id
from logreg.config.setting import Stage
from logreg.experiment import Run
from logreg.experiment.fitting import get_quick_optimum

MAX_WEIGHTS = 12


def explain_manual_fit_unavailable(run: Run) -> str | None:
    """Return why `run` cannot be fitted manually, or None if it can."""
    if not run.dataset.is_binary:
        return "Fitting by hand needs two classes. On the Data page, set one class against the rest."
    if (count := len(run.model.weights_)) > MAX_WEIGHTS:
        return f"{count:,} weights are too many to fit by hand. Choose fewer features, or a lower degree."
    return None


def build_manual_fit_scene(run: Run) -> Scene:
    model, (X, y), optimum = run.model, run.dataset.training_rows, get_quick_optimum(run)
    pane = build_boundary_pane(run, model, select_model_axes(run))
    terms = pane.renderer_data["points"]["design"][:, 1:].astype(float)
    mean, std = terms.mean(axis=0), np.where(np.ptp(terms, axis=0) > 0, terms.std(axis=0), 1)
    initial_weights = np.zeros(len(model.weights_))  # a boundary through the mean that uses only the last term
    initial_weights[[0, -1]] = round(-mean[-1] / std[-1], 5), 1 / std[-1]

    has_manual_weights = len(run.experiment.hand_weights) == len(initial_weights)
    candidates = {
        "You": np.array(run.experiment.hand_weights) if has_manual_weights else initial_weights,
        "The optimizer": model.weights_,
    }
    optimal_weights = np.zeros_like(initial_weights)
    if optimum is not None and optimum.converged_:
        candidates["The exact optimum"] = optimal_weights = model.convert_weights_from(optimum)
    weights = np.array(list(candidates.values()))
    costs, metrics = model.objective(X, y, weights), compute_history_metrics(model, X, y, weights)
    rows: list[list[str | SeriesValue]] = [
        [name, f"{cost:.4f}", f"{accuracy:.2%}"]
        for name, cost, accuracy in zip(candidates, costs, metrics.accuracy, strict=True)
    ]

    slope_limits = np.maximum(1.5 * np.abs(optimal_weights[1:]), 6 / std)
    limits = [max(1.5 * abs(optimal_weights[0]), 6 + np.abs(mean) @ slope_limits), *slope_limits]
    sliders = [
        {"name": name, "limit": float(f"{limit:.2g}")}
        for name, limit in zip(model.parameter_names_, limits, strict=True)
    ]
    instructions = "Move the sliders"
    if pane.renderer == "plane" and [len(term.columns) for term in model.encoder_.terms] == [1, 1]:
        corners = pane.renderer_data["surface"].anchors[:3]  # their scores are a, a + b and a + c
        plane_to_weights = np.linalg.solve(corners, [[1, 0, 0], [1, 1, 0], [1, 0, 1]])
        pane = replace(pane, renderer_data=pane.renderer_data | {"plane_to_weights": plane_to_weights})
        instructions = "Drag the boundary, turn it by its handles, or move the sliders"
    if run.experiment.standardize and run.experiment.lesson is None:
        instructions += ", which are the weights of z-scores"
    if costs[0] >= costs[1]:
        feedback = "Can you beat the optimizer's cost?"
    elif has_manual_weights:
        feedback = "You have beaten the optimizer!"
    else:
        feedback = "The optimizer has not got as far as this first guess. How low can you take the cost?"
    header = ["On the training rows", get_objective_name(model).capitalize(), "Accuracy"]
    blocks = [TextBlock(f"{instructions}. {feedback}", header, rows)]
    return Scene(
        {
            "picture": pane,
            "hand": Pane("Your weights and their cost", blocks=blocks, renderer_data={"sliders": sliders}),
        },
        columns="1.15fr 1fr",
        run_id=compute_run_id(run.experiment.truncate_to_stage(Stage.TRAINING), run.experiment.hand_weights),
        threshold=build_threshold_control(run),
        trajectories=[Trajectory(weights=model.to_score_matrix(weights[:1]))],
        equation=build_equation(model, weights[:1], run.dataset.target),
    )
