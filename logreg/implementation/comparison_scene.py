"""The scene of a comparison: both runs on one timeline, with a mark where they first differ."""

from dataclasses import replace

from logreg.charts import theme
from logreg.charts.history_panes import add_history_panes
from logreg.charts.playground_scenes import build_curves_scene
from logreg.charts.scene import Scene, Series, compute_run_id
from logreg.experiment import Run
from logreg.experiment.named_runs import NamedRun
from logreg.implementation.comparison import Comparison

REFERENCE_NAME = "The lab"
COST_SERIES = "Training cost"


def build_comparison_scene(run: Run, comparison: Comparison) -> Scene | None:
    """Build the scene with the view settings of `run`, or return None if the student has no run."""
    if comparison.run is None or comparison.reference is None:
        return None
    problem = comparison.problem if comparison.has_weights else comparison.problem.drop_test_rows()
    own, reference = (
        problem.create_run(run, recorded.epochs, recorded.weights)
        for recorded in (comparison.run, comparison.reference)
    )
    runs = [NamedRun(comparison.name, own), NamedRun(REFERENCE_NAME, reference, pin_index=0)]
    scene = build_curves_scene(own, runs)
    assert scene.run_table
    scene = replace(
        scene,
        run_id=compute_run_id(comparison.run.costs.tobytes(), comparison.reference.costs.tobytes()),
        run_table=replace(scene.run_table, convergence_label=""),
        subject=f"{comparison.name} and the lab on {own.dataset.rows_description} of {run.experiment.title}",
    )
    if not comparison.has_weights:
        scene = _select_costs(scene, runs, Series(comparison.run.costs[:, None]))
    return scene if comparison.divergence_epoch is None else _add_divergence_mark(scene, comparison.divergence_epoch)


def _select_costs(scene: Scene, runs: list[NamedRun], costs: Series) -> Scene:
    """Give the current run `costs`, and remove everything that depends on its weights."""
    assert scene.run_table
    current = replace(scene.current, series=scene.current.series | {COST_SERIES: costs})
    columns = [column for column in scene.run_table.columns if column.series == COST_SERIES]
    scene = replace(
        scene,
        trajectories=[current, *scene.trajectories[1:]],
        run_table=replace(scene.run_table, columns=columns),
        equation=None,
        threshold=None,
    )
    return add_history_panes(scene, runs[0].run, runs).select_panes(("cost",))


def _add_divergence_mark(scene: Scene, epoch: int) -> Scene:
    pane = scene.panes["cost"]
    assert pane.figure
    assert scene.timeline
    position = {"xref": "x", "yref": "paper"}
    line = {"type": "line", "x0": epoch, "x1": epoch, "y0": 0, "y1": 1, "line": {"color": theme.GREY, "dash": "dot"}}
    label = {"text": f"First differ: epoch {epoch:,}", "x": epoch, "y": 0, "yanchor": "bottom", "showarrow": False}
    label["xanchor"] = "left" if epoch < scene.timeline.values[-1] / 2 else "right"
    layout = pane.figure["layout"] | {"shapes": [line | position], "annotations": [label | position]}
    pane = replace(pane, figure=pane.figure | {"layout": layout}, alt=f"{pane.alt}. They first differ at epoch {epoch}")
    return scene.with_pane("cost", pane)
