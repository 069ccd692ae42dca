from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from playwright.sync_api import expect

from tests.browser.test_downloads import save_experiment


def test_cross_site_iframe_shows_wide_chart_downloads_and_opens_uploads_in_new_tab(show_page, server):
    page = show_page("/?data=moons")
    page.get_by_role("button", name="Share and save").click()
    page.get_by_role("tab", name="Embed").click()
    snippet = page.locator("code", has_text="<iframe").inner_text()
    iframes = {
        "/chart": snippet,
        "/data": f'<iframe src="{server.url}/data?data=moons" width="900" height="700"></iframe>',
    }

    class HostPageHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<div style="width: 900px">{iframes.get(self.path, "")}</div>'.encode())

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), HostPageHandler) as host_server,
        page.context.new_page() as tab,
    ):
        Thread(target=host_server.serve_forever, daemon=True).start()
        frame = tab.frame_locator("iframe")
        tab.goto(f"http://localhost:{host_server.server_port}/chart")  # cross-site to 127.0.0.1
        chart = frame.get_by_role("img", name="The rows by")
        expect(chart).to_be_visible()
        expect(frame.get_by_role("slider", name="Learning rate")).to_be_visible()
        expect(frame.locator(".st-key-header")).to_contain_text("Moons")
        assert chart.bounding_box()["width"] > 400

        tab.goto(f"http://localhost:{host_server.server_port}/data")
        link = frame.get_by_role("link", name="Open in a new tab")
        expect(link).to_have_attribute("href", f"{server.url}/data?data=moons")
        expect(link).to_have_attribute("target", "_blank")
        frame.get_by_role("button", name="Share and save").click()
        assert save_experiment(tab, frame)["settings"]["data"] == "moons"
        host_server.shutdown()
