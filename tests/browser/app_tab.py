"""A browser tab with the app, which many tests can use in turn, and the wait for its script runs."""

import time
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

TIMEOUT_SECONDS = 150  # a new server may have to compile the trainer, on a busy machine
EXPOSE_SOCKET_SCRIPT = """{
  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = function (message) { send.call((window.appSocket = this), message); };
}"""
# Components mount, and send their state, in the tasks and frames after a response.
IS_RENDERED_SCRIPT = """async () => {
  await window.labModules;
  for (const schedule of [setTimeout, requestAnimationFrame, setTimeout]) await new Promise(done => schedule(done));
  const selectAll = selector => [...document.querySelectorAll(selector)];
  const traceback = document.querySelector("[data-testid=stException]");
  if (traceback) throw new Error(traceback.innerText);
  const isMounted = component => component.closest(".st-key-tab_storage, .st-key-page_menu")  // these render nothing
    || component.querySelector(":scope > * > :not(style), :scope > :nth-child(2)");
  return selectAll("[data-test-script-state=notRunning]").length
    && document.getAnimations().every(({ effect }) => effect.target.tagName !== "DETAILS")  // an expander that opens
    && selectAll(".st-key-tab_storage [data-testid=stBidiComponentRegular]").length  // the page's last element
    && selectAll("[data-testid=stBidiComponentRegular]").every(isMounted)
    && selectAll(".lab-player").every(({ parentElement }) => parentElement.player.pageScene.run_id !== null);
}"""
# The state that the browser keeps, and that a page load would discard.
RESET_CLIENT_SCRIPT = """() => {
  document.activeElement.blur();
  for (const summary of document.querySelectorAll("[data-testid=stExpander] > [open] > summary")) summary.click();
  if (matchMedia("(max-width: 768px)").matches) {
    document.querySelector("[data-collapsed=false] [data-testid=stSidebarCollapseButton] button")?.click();
  }
  for (const element of document.querySelectorAll("[data-testid=stMain], [data-testid=stSidebarContent]")) {
    element.scrollTo(0, 0);
  }
}"""
# A player starts its timeline again if a scene's `run_id` differs from the previous one.
START_SESSION_SCRIPT = """([url, clearStateMessage]) => {
  for (const storage of [localStorage, sessionStorage]) storage.clear();
  dispatchEvent(new Event("storage"));
  for (const { parentElement: { player } } of document.querySelectorAll(".lab-player")) {
    player.pageScene.run_id = null;
    player.clock.speed = 1;
  }
  appSocket.send(Uint8Array.from(clearStateMessage));
  history.replaceState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}"""
FINISH_TEST_SCRIPT = """() => {
  for (const { parentElement: { player } } of document.querySelectorAll(".lab-player")) player.clock.isPlaying = false;
  return [...document.querySelectorAll("[data-testid=stException]")].map(element => element.innerText);
}"""
CLEAR_STATE_MESSAGE = list(BackMsg(clear_cache=True).SerializeToString())  # see `SERVER_SCRIPT` in conftest.py

_tabs = WeakKeyDictionary()  # by page


class AppTab:
    """A page with the app. It records console errors, tracebacks and external requests in `errors`."""

    def __init__(self, context, base_url, before_load=None):
        self.page, self.base_url = context.new_page(), base_url
        self.errors, self.ignores_console_errors = [], False
        self.is_script_running = True
        _tabs[self.page] = self
        self.page.add_init_script(EXPOSE_SOCKET_SCRIPT)
        self.page.on("request", self._record_external_request)
        self.page.on("console", self._record_console_error)
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.on("websocket", self._track_script_runs)
        if before_load:
            before_load(self.page)

    def show(self, path, viewport=None, reduced_motion="reduce", color_scheme="light", outages=False):
        """Show `path` with empty session state and storage, and return the page.

        The first call loads it. Later calls navigate as the Back button does, for a fifth of the CPU time.
        `reduced_motion="no-preference"` enables autoplay, and `outages` allows console errors.
        """
        page, self.ignores_console_errors = self.page, outages
        if viewport and viewport != page.viewport_size:
            page.set_viewport_size(viewport)
        page.emulate_media(reduced_motion=reduced_motion, color_scheme=color_scheme)
        if page.url == "about:blank":
            page.goto(self.base_url + path)
        else:
            self._start_session(self.base_url + path)
        wait_for_idle(page)
        if page_name := urlsplit(path).path.strip("/"):
            expect(page).to_have_title(f"{page_name.replace('-', ' ').capitalize()} · Logreg Lab")
        return page

    def finish_test(self):
        """Pause playback, clear the recorded errors, and return them with the tracebacks on the page."""
        tracebacks = [] if self.page.is_closed() else self.page.evaluate(FINISH_TEST_SCRIPT)
        errors, self.errors = self.errors, []
        return errors + tracebacks

    def _start_session(self, url):
        page = self.page
        page.unroute_all(behavior="ignoreErrors")
        page.mouse.up()
        page.mouse.move(0, 0)
        page.keyboard.press("Escape")
        page.evaluate(RESET_CLIENT_SCRIPT)
        wait_for_idle(page)
        devtools = page.context.new_cdp_session(page)
        devtools.send("Page.resetNavigationHistory")  # `history.length` stops at 50
        devtools.detach()
        self.is_script_running = True
        page.evaluate(START_SESSION_SCRIPT, [url, CLEAR_STATE_MESSAGE])

    def _track_script_runs(self, socket):
        def record_request(frame):
            self.is_script_running |= BackMsg.FromString(frame).HasField("rerun_script")

        def record_response(frame):
            message = ForwardMsg.FromString(frame)
            if message.HasField("new_session"):  # the first message of every script run
                self.is_script_running = True
            elif message.HasField("script_finished"):
                self.is_script_running = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN

        socket.on("framesent", record_request)
        socket.on("framereceived", record_response)

    def _record_external_request(self, request):
        if request.url.startswith("http") and urlsplit(request.url).hostname != urlsplit(self.base_url).hostname:
            self.errors.append(request.url)

    def _record_console_error(self, message):
        # On a deep link, Streamlit first looks for its own routes under that path.
        if message.type == "error" and not self.ignores_console_errors and "/_stcore/" not in message.location["url"]:
            self.errors.append(message.text)


def wait_for_idle(page):
    """Wait until the server has finished every script run that the page requested, and the page has rendered it."""
    tab = _tabs[page]
    wait_until(
        page, lambda: not tab.is_script_running and page.evaluate(IS_RENDERED_SCRIPT) and not tab.is_script_running
    )


def wait_until(page, condition):
    """Poll `condition` while Playwright dispatches the events of `page`."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"The condition was still false after {TIMEOUT_SECONDS} s."
        page.wait_for_timeout(25)
