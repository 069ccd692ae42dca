"""Downloads and scenes are private to their session."""

import json
from base64 import b64decode
from functools import partial

from playwright.sync_api import expect

from tests.browser.app_tab import wait_for_idle, wait_until
from tests.browser.page_queries import get_scene_secret
from tests.browser.upload_actions import upload_file

PADDING = "x" * 1_000


def build_marks_csv(marker):
    """Return a CSV file that exceeds 1 MiB in Base64, above which Streamlit's media store hashes only samples.

    `marker` changes one cell, but not the length.
    """
    rows = [f"{index % 97:02},{index % 89:02},{'yes' if index % 3 else 'no'},{PADDING}" for index in range(1_000)]
    rows[201] = f"{marker},00,no,{PADDING}"
    return "\n".join(["private_hours,sleep,passed,remark", *rows]).encode()


def open_share_dialog(page):
    page.get_by_role("button", name="Share and save").click()
    expect(page.get_by_role("button", name="Save experiment")).to_be_visible()


def save_experiment(page, frame=None):
    with page.expect_download() as download:
        (frame or page).get_by_role("button", name="Save experiment", exact=True).click()
    assert download.value.suggested_filename == "logreg-experiment.json"
    return json.loads(download.value.path().read_bytes())


def assert_scenes_are_private(owner, other_page):
    """Assert that only the secret of `owner` gives scenes of its upload. `other_page` has no upload."""
    with owner.expect_response(lambda response: "test_share" in (response.request.post_data or "")) as captured:
        owner.get_by_role("slider", name="Test share").focus()
        owner.keyboard.down("ArrowRight")
    owner.keyboard.up("ArrowRight")
    wait_for_idle(owner)
    url, secret = captured.value.url, captured.value.request.headers["scene-secret"]
    assert secret not in url + owner.url

    def request_scene(secret, **settings):
        """POST a scene request. Retry after a 204, since the slider's requests may supersede it."""
        post = partial(owner.request.post, url, data={"settings": settings}, headers={"Scene-Secret": secret})
        return next(response for _ in range(20) if (response := post()).status != 204)

    assert "private_hours" in request_scene(secret, epochs=5).text()
    assert request_scene("").status == request_scene(secret[:-1]).status == 404
    assert "no file" in request_scene(get_scene_secret(other_page), data="upload").json()["refused"]


def test_two_sessions_get_only_their_own_scenes_and_downloads_until_they_end(show_page, open_page, server, tmp_path):
    pages, contents = [show_page("/data"), open_page("/data", server.url)], [build_marks_csv(11), build_marks_csv(22)]
    (path := tmp_path / "marks.csv").write_bytes(contents[0])
    upload_file(pages[0], path)
    assert_scenes_are_private(*pages)

    path.write_bytes(contents[1])
    upload_file(pages[1], path)
    for page in pages:
        open_share_dialog(page)
    with pages[1].expect_request("**/download") as captured:
        received = [b64decode(save_experiment(page)["file"]["base64"]) for page in pages]
    assert [contents.index(content) for content in received] == [0, 1]

    url, secret = captured.value.url, captured.value.headers["download-secret"]
    assert secret not in url
    post = partial(pages[0].request.post, url)
    assert post().status == 404
    assert post(headers={"Download-Secret": secret}).status == 200
    pages[1].close()
    wait_until(pages[0], lambda: post(headers={"Download-Secret": secret}).status == 404)


def test_failed_download_shows_error_and_escape_closes_dialog_after_retry(show_page):
    page = show_page(outages=True)
    open_share_dialog(page)
    page.route("**/download", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Save experiment").click()
    message = page.get_by_role("alert").filter(has_text="The download failed")
    expect(message).to_be_visible()
    save_experiment(page)
    expect(message).to_be_hidden()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
