import pytest
from playwright.sync_api import expect


def test_report_draws_offline_with_each_odds_ratio_beside_its_row(show_page, open_static_page, tmp_path):
    page = show_page("/model?rows=100")
    with page.expect_download() as download_info:
        page.get_by_role("button", name="Report").click()
    download_info.value.save_as(path := tmp_path / "report.html")
    report = open_static_page(path.as_uri())
    expect(report.locator("figure:has(.main-svg)")).to_have_count(report.locator("figure").count())
    for document in (page, report):
        marker = document.locator("[data-name=effects] .point").last.bounding_box()
        row = document.locator(".lab-effects tr").last.bounding_box()
        assert marker["y"] + marker["height"] / 2 == pytest.approx(row["y"] + row["height"] / 2, abs=2)
