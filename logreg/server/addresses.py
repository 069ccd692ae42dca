"""The server's URLs and allowed Host headers, determined without any network request."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

import psutil
import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from streamlit import config

WILDCARD_ADDRESSES = (None, "", "0.0.0.0", "::")
LOOPBACK_HOSTS = ["localhost", "*.localhost", "127.0.0.1", "[::1]"]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def is_local_only(url: str) -> bool:
    """Return whether `url` reaches the lab only from the computer that runs it."""
    host = urlsplit(url).hostname
    return host in WILDCARD_ADDRESSES or is_loopback(host or "")


def get_local_url() -> str:
    """Return the URL for a browser on this computer."""
    address = st.get_option("server.address")
    return _build_url("localhost" if address in WILDCARD_ADDRESSES else address)


def list_network_urls() -> list[str]:
    """Return the URLs for other computers, the likeliest first. It is empty if the server binds only to loopback."""
    address = st.get_option("server.address")
    hosts = _list_interface_addresses() if address in WILDCARD_ADDRESSES else [address]
    return [_build_url(host) for host in hosts if not is_loopback(host)]


def build_host_middleware() -> list[Middleware]:
    """Return middleware that rejects unknown Host headers on loopback, which prevents DNS rebinding."""
    address, allowed_hosts = st.get_option("server.address"), list(st.get_option("server.allowedHosts"))
    if address in WILDCARD_ADDRESSES or not is_loopback(address):
        return []
    hosts = [*LOOPBACK_HOSTS, address, *allowed_hosts]
    if allowed_hosts:  # Streamlit checks websockets against this option alone, with IPv6 addresses unbracketed
        config.set_option("server.allowedHosts", [host.strip("[]") for host in hosts])
    return [Middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)]


def _list_interface_addresses() -> list[str]:
    """Return the IPv4 addresses of active interfaces. Those that end in .1, usually virtual bridges, come last."""
    stats = psutil.net_if_stats()
    addresses = [
        entry.address
        for interface, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family == socket.AF_INET and interface in stats and stats[interface].isup
    ]
    routable = [address for address in addresses if not ip_address(address).is_link_local]
    return sorted(routable, key=lambda address: address.endswith(".1"))


def _build_url(host: str) -> str:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    host = f"[{host}]" if ":" in host else host
    return f"{scheme}://{host}:{st.get_option('server.port')}/{st.get_option('server.baseUrlPath').strip('/')}"
