"""Size of a published site, and the bytes that a browser fetches from it.

python -m benchmarks.published SITE_DIRECTORY
"""

import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from threading import Thread
from typing import Any, override

from benchmarks.harness import LAPTOP_VIEWPORT, launch_chromium

QUERIES = {"Playground": "?page=playground", "A lesson": "?lesson=02-learning-rate&lesson_step=2&revealed=true"}
TRANSFER_SIZES_SCRIPT = "performance.getEntries().map((entry) => entry.transferSize).filter(Boolean)"


class SilentRequestHandler(SimpleHTTPRequestHandler):
    @override
    def log_message(self, *_: Any) -> None:
        pass


def main(site_directory: Path) -> None:
    scene_sizes = [path.stat().st_size for path in site_directory.rglob("scene*.bin")]
    total_bytes = sum(path.stat().st_size for path in site_directory.rglob("*") if path.is_file())
    print(f"Site: {total_bytes / 1e6:.0f} MB.")
    print(f"Scene files: median {median(scene_sizes) / 1e3:.0f} kB, largest {max(scene_sizes) / 1e3:.0f} kB.")
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(SilentRequestHandler, directory=str(site_directory))) as server,
        launch_chromium() as browser,
    ):
        Thread(target=server.serve_forever, daemon=True).start()
        for name, query in QUERIES.items():
            page = browser.new_context(viewport=LAPTOP_VIEWPORT).new_page()
            page.goto(f"http://127.0.0.1:{server.server_port}/{query}")
            page.get_by_role("button", name="Pause").wait_for()
            initial_sizes = page.evaluate(TRANSFER_SIZES_SCRIPT)
            for _ in range(10):
                previous_run_id = page.locator(".lab-player").get_attribute("data-run-id")
                page.get_by_role("slider", name="Learning rate").press("ArrowLeft")
                page.wait_for_selector(f".lab-player:not([data-run-id='{previous_run_id}'])")
            stop_bytes = median(page.evaluate(TRANSFER_SIZES_SCRIPT)[len(initial_sizes) :])
            print(f"{name}: {sum(initial_sizes) / 1e6:.2f} MB to the first frame, {stop_bytes / 1e3:.0f} kB per stop.")
        server.shutdown()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
