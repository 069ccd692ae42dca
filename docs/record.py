"""Record the README's animation and the guide's screenshots from the running app: `make picture`."""

import io
from collections.abc import Iterator
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, Page

from benchmarks.harness import LAPTOP_VIEWPORT, launch_chromium, run_server, wait_for_idle

DOCS_DIRECTORY = Path(__file__).parent
IMAGE_WIDTH = 1024
FRAME_DURATION_MS = 110
LAST_FRAME_DURATION_MS = 1200  # of each clip
SCREENSHOT_PATHS = {
    "playground": "?view=landscape&optimizer=momentum&learning_rate=0.3",
    "race": "?race=optimizer&view=landscape&learning_rate=0.3",
    "weights": "?data=digits",
    "data": "data?data=penguins",
    "learning-curve": "learning-curve?data=moons&degree=5",
    "threshold": "threshold?noise=0.05",
    "compare": "compare",
    "model": "model?data=penguins&target=sex",
    "lesson": "lessons?lesson=00-start&revealed=true",
}

# Screenshots omit the mouse cursor, so this script draws a marker at its position.
CURSOR_SCRIPT = """addEventListener("pointermove", ({ x, y }) => {
  window.pointer ??= document.body.appendChild(document.createElement("div"));
  pointer.style.cssText = `position: fixed; z-index: 9999999; left: ${x - 17}px; top: ${y - 17}px; width: 34px;
    height: 34px; border-radius: 50%; background: #23242f40; pointer-events: none`;
}, true)"""


def take_screenshot(page: Page) -> Image.Image:
    page.wait_for_timeout(300)
    image = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    return image.resize((IMAGE_WIDTH, IMAGE_WIDTH * image.height // image.width), Image.Resampling.LANCZOS)


def record_playback(page: Page, frame_count: int = 12) -> Iterator[Image.Image]:
    """Yield screenshots along the timeline, more closely spaced at its start."""
    timeline = page.get_by_label("Timeline")
    last_step = int(timeline.get_attribute("max") or 0)
    for frame in range(1, frame_count + 1):
        timeline.fill(str(max(frame, round(last_step * (frame / frame_count) ** 2))))
        timeline.blur()
        yield take_screenshot(page)


def record_drag(page: Page, target: Locator, start: float, *moves: tuple[int, int, int]) -> Iterator[Image.Image]:
    """Yield screenshots of a drag from the fraction `start` of `target`'s width. A move is (frame_count, dx, dy)."""
    box = target.bounding_box()
    assert box
    x, y = box["x"] + start * box["width"], box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    for frame_count, dx, dy in moves:
        for _ in range(frame_count):
            x, y = x + dx, y + dy
            page.mouse.move(x, y)
            yield take_screenshot(page)
    page.mouse.up()


def record_clips(page: Page, url: str) -> Iterator[list[Image.Image]]:
    def open_playground(query: str) -> None:
        page.goto(f"{url}/?{query}")
        wait_for_idle(page)
        page.wait_for_selector(".lab-map[aria-busy=false]")

    rate = page.get_by_role("slider", name="Learning rate")
    open_playground("")
    yield list(record_drag(page, rate, 0.58, (6, -8, 0), (20, 5, 0)))
    open_playground("learning_rate=3")
    yield list(record_drag(page, page.get_by_role("button", name="Centre of cloud 0"), 0.5, (14, 2, -9)))
    open_playground("view=landscape&optimizer=momentum&learning_rate=0.3")
    yield list(record_drag(page, rate, 0.55, (14, 2, 0)))
    open_playground("data=moons&degree=5&optimizer=adam&learning_rate=0.1")
    yield list(record_playback(page))


if __name__ == "__main__":
    frames, durations_ms = [], []
    with run_server() as server, launch_chromium() as browser:
        page = browser.new_page(viewport=LAPTOP_VIEWPORT, reduced_motion="reduce")  # type: ignore[arg-type]
        page.set_default_timeout(120_000)  # the server may have to compile the trainer
        for name, path in SCREENSHOT_PATHS.items():
            page.goto(f"{server.url}/{path}")
            wait_for_idle(page)
            page.wait_for_timeout(1500)  # for the charts and the map of learning rates
            take_screenshot(page).save(DOCS_DIRECTORY / "pictures" / f"{name}.webp", quality=85)
        page.add_init_script(CURSOR_SCRIPT)
        for clip in record_clips(page, server.url):
            # One palette per clip, so that static regions are identical between frames and compress away.
            palette = clip[-1].quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=2)
            frames += [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in clip]
            durations_ms += [FRAME_DURATION_MS] * (len(clip) - 1) + [LAST_FRAME_DURATION_MS]
    frames[0].save(DOCS_DIRECTORY / "playground.gif", append_images=frames[1:], duration=durations_ms, loop=0)
