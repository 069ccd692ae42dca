"""Run every benchmark sequentially, each in a separate process."""

import subprocess
import sys

NAMES = ("startup", "page", "drag", "training", "shapes", "reading", "growth", "classroom", "real_class", "server_load")

for name in NAMES:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
