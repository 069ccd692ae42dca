"""Firefox smoke test over WebDriver BiDi, since Playwright cannot drive Debian's Firefox build."""

import json
import os
import re
import shutil
import socket
import subprocess
from itertools import count

import pytest
from websockets.sync.client import connect

from logreg.config.experiment import DEFAULT_EXPERIMENT
from logreg.experiment import Run

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
POLL_SCRIPT = """new Promise((resolve) => {{
  const poll = () => {{
    let value;
    try {{ value = {0}; }} catch {{}}
    value ? resolve(value) : setTimeout(poll, 50);
  }};
  poll();
}})"""


class BidiTab:
    def __init__(self, connection):
        self.connection, self.request_ids, self.errors = connection, count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        request_id = next(self.request_ids)
        self.connection.send(json.dumps({"id": request_id, "method": method, "params": params}))
        while (response := json.loads(self.connection.recv(timeout=150))).get("id") != request_id:
            if response["params"]["level"] == "error":
                self.errors.append(response["params"]["text"])
        assert response["type"] == "success", response
        return response["result"]

    def wait_until(self, expression):
        """Poll the JavaScript `expression` until it is truthy, and return its value."""
        script = POLL_SCRIPT.format(expression)
        return self.send("script.evaluate", expression=script, target={"context": self.context}, awaitPromise=True)[
            "result"
        ]

    def press_key(self, selector, key):
        self.wait_until(f"(document.querySelector({selector!r}).focus(), true)")
        keys = [{"type": "keyDown", "value": key}, {"type": "keyUp", "value": key}]
        self.send(
            "input.performActions", context=self.context, actions=[{"type": "key", "id": "keys", "actions": keys}]
        )


@pytest.fixture
def tab(tmp_path):
    if not FIREFOX:
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("Firefox is not on PATH.")
    with socket.socket() as closed_proxy:  # never listens, so Firefox reaches only loopback
        closed_proxy.bind(("127.0.0.1", 0))
        preferences = {
            "network.proxy.type": 1,
            "network.proxy.failover_direct": False,
            "network.proxy.allow_bypass": False,
        }
        for scheme in ("http", "ssl"):
            preferences[f"network.proxy.{scheme}"], preferences[f"network.proxy.{scheme}_port"] = (
                closed_proxy.getsockname()
            )
        lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in preferences.items()]
        (tmp_path / "user.js").write_text("\n".join(lines))
        command = [FIREFOX, "--headless", "--no-remote", "--profile", tmp_path, "--remote-debugging-port", "0"]
        with subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, env=os.environ | {"HOME": str(tmp_path)}
        ) as firefox:
            try:
                address = next(match[0] for line in firefox.stderr if (match := re.search(r"ws://\S+", line)))
                with connect(f"{address}/session", proxy=None, max_size=None) as connection:
                    yield BidiTab(connection)
            finally:
                firefox.kill()


def test_playground_plays_to_end_and_responds_to_slider(server, tab):
    def wait_for_cost(**settings):
        cost = Run(DEFAULT_EXPERIMENT.with_settings(settings)).curves["Training"].cost[-1]
        tab.wait_until(f"document.querySelector('.lab-readout').textContent.includes('Training cost {cost:#.4g}')")

    tab.send("browsingContext.setViewport", context=tab.context, viewport={"width": 1366, "height": 768})
    tab.send("browsingContext.navigate", context=tab.context, url=server.url, wait="complete")
    tab.wait_until("document.querySelector('.lab-player').parentElement.player.clock.speed = 10")
    wait_for_cost()
    context = "document.querySelector('.lab-foreground').getContext('2d')"
    count_drawn_bytes = f"{context}.getImageData(0, 0, 500, 400).data.filter(Boolean).length"
    assert tab.wait_until(count_drawn_bytes)["value"] > 10_000
    tab.press_key("input[aria-label=Epochs]", "\ue011")  # the Home key
    wait_for_cost(epochs=1)
    tab.wait_until("location.search.includes('epochs=1')")
    assert tab.errors == []
