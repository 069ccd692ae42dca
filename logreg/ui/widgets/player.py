"""Rendering of scenes. Every chart in the app uses the player component."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from logreg.charts.scene import Pane, Scene
from logreg.charts.theme import Figure
from logreg.experiment import Run
from logreg.experiment.reducer import EventHandler
from logreg.experiment.run import create_preview_run, is_too_large_to_preview
from logreg.server.scene_route import SceneTimeoutError, register_scene_source
from logreg.ui.widgets.changes import mount_component
from logreg.ui.widgets.components import mount_player


def render_live_scene(key: str, run: Run, build_scene: Callable[[Run], Scene], **handlers: EventHandler) -> None:
    """Render `build_scene(run)`, and serve previews of it while a slider is dragged.

    `build_scene` is also called outside the script thread, so it cannot use Streamlit. Each handler is named after an
    event type, and is a pure function of the input state and the event's value.
    """

    def build_preview(settings: Mapping[str, Any], known_chunk_ids: Collection[str]) -> str:
        preview_run = create_preview_run(run, settings)
        if is_too_large_to_preview(preview_run):
            raise SceneTimeoutError
        return build_scene(preview_run).to_json(known_chunk_ids)

    _mount_scene(key, build_scene(run), register_scene_source(key, build_preview), handlers)


def render_scene(key: str, scene: Scene, **handlers: EventHandler) -> None:
    """Render a scene that has no previews."""
    _mount_scene(key, scene, None, handlers)


def render_figure(key: str, figure: Figure, alt: str, height: int = 320) -> None:
    """Render one static figure."""
    render_scene(key, Scene({"chart": Pane(alt, figure)}, height=height))


def _mount_scene(key: str, scene: Scene, secret: str | None, handlers: Mapping[str, EventHandler]) -> None:
    mount_component(mount_player, key, {"scene": scene.to_json(), "secret": secret}, **handlers)
