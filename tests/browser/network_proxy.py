"""A proxy for a page's websocket, which can delay the messages in either direction."""

from contextlib import contextmanager

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.browser.app_tab import wait_until


class NetworkProxy:
    """Buffers the messages of a direction while its list is not None."""

    def __init__(self):
        self.requests = self.responses = None
        self.finished_count = 0  # of script runs

    def attach(self, page):
        self.page, self.requests, self.responses = page, None, None
        page.route_web_socket("**/stream", self._connect)

    @contextmanager
    def batch_requests(self):
        """Send the block's requests together at its end, so that each cancels the script run of the one before."""
        self.requests = []
        yield
        while self.requests:
            self.server_socket.send(self.requests.pop(0))
        self.requests = None

    @contextmanager
    def expect_response(self):
        """Wait until the server finishes a script run that the block starts."""
        initial_count = self.finished_count
        yield
        wait_until(self.page, lambda: self.finished_count > initial_count)

    def run_before_responses(self, *actions):
        """Run `actions` in order, and only then deliver the server's responses."""
        self.send_to_browser([message for action in actions for message in self.capture_response(action)])

    def capture_response(self, action):
        """Run `action`, and return the messages of its response without delivering them."""
        self.responses = self.responses or []
        with self.expect_response():
            action()
        messages, self.responses = self.responses, []
        return messages

    def send_to_browser(self, messages):
        """Deliver `messages` and then the buffered ones, and stop buffering."""
        self.responses = messages + (self.responses or [])
        while self.responses:
            self.client_socket.send(self.responses.pop(0))
        self.responses = None

    def _connect(self, client_socket):
        self.client_socket, self.server_socket = client_socket, client_socket.connect_to_server()
        self.client_socket.on_message(self._receive_request)
        self.server_socket.on_message(self._receive_response)

    def _receive_request(self, message):
        (self.server_socket.send if self.requests is None else self.requests.append)(message)

    def _receive_response(self, message):
        self.finished_count += ForwardMsg.FromString(message).HasField("script_finished")
        (self.client_socket.send if self.responses is None else self.responses.append)(message)
