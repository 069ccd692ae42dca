import socket
from types import SimpleNamespace

import psutil
import pytest
import streamlit

from logreg.ui.join import list_class_hosts
from tests.component_queries import (
    click_button,
    find_components,
    set_field,
)

INTERFACES = {
    "lo": "127.0.0.1",
    "docker0": "172.17.0.1",
    "wlan0": "192.0.2.20",
    "eth0": "198.51.100.7",
    "x": "169.254.3.3",
}


@pytest.fixture(autouse=True)
def mock_interfaces(monkeypatch):
    addresses = {
        name: [SimpleNamespace(family=socket.AF_INET, address=address)] for name, address in INTERFACES.items()
    }
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(
        psutil, "net_if_stats", lambda: {name: SimpleNamespace(isup=name != "eth0") for name in INTERFACES}
    )


@pytest.mark.parametrize(
    ("bind_address", "page_url", "expected_hosts"),
    [
        ("0.0.0.0", "http://localhost:8501/", ["192.0.2.20:8501", "172.17.0.1:8501"]),
        ("0.0.0.0", "http://0.0.0.0:8501/", ["192.0.2.20:8501", "172.17.0.1:8501"]),
        ("192.0.2.20", "http://127.0.0.1:8501/", ["192.0.2.20:8501"]),
        ("127.0.0.1", "http://localhost:8501/", []),
        ("127.0.0.1", "https://lab.example/stats/model", ["lab.example"]),
    ],
)
def test_class_hosts_are_reachable_from_other_computers(monkeypatch, bind_address, page_url, expected_hosts):
    options = {"server.address": bind_address, "server.port": 8501, "server.baseUrlPath": ""}
    monkeypatch.setattr(streamlit, "get_option", options.get)
    assert list_class_hosts(page_url) == expected_hosts


@pytest.mark.parametrize(
    ("selected_host", "expected_host"), [(None, "192.0.2.20:8501"), ("172.17.0.1:8501", "172.17.0.1:8501")]
)
def test_copy_link_and_the_frame_use_the_host_that_join_shows(visit, monkeypatch, selected_host, expected_host):
    get_option = streamlit.get_option
    monkeypatch.setattr(streamlit, "get_option", lambda key: "0.0.0.0" if key == "server.address" else get_option(key))
    monkeypatch.setattr(type(streamlit.context), "url", "http://localhost:8501/")
    app = visit(data="moons", projector="true")
    if selected_host:
        click_button(app, "Join")
        set_field(app, "join_host", selected_host)
    app.session_state["joining"], app.session_state["sharing"] = False, True
    set_field(app.run(), "sharing_tab", "Embed")
    assert find_components(app, "copy_link")["link"][1].startswith(f"http://{expected_host}/?data=moons")
    assert f'src="http://{expected_host}/?data=moons' in app.code[0].value
    assert not any("your computer only" in caption.value for caption in app.caption)
