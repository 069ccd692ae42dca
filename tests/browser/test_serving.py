from contextlib import closing
from http.client import HTTPConnection

import pytest


@pytest.mark.parametrize(("host", "status"), [("localhost", 200), ("[::1]", 200), ("elsewhere.example", 400)])
def test_loopback_server_accepts_only_loopback_host_headers(server, host, status):
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("GET", "/", headers={"Host": f"{host}:{server.port}"})
        assert connection.getresponse().status == status
