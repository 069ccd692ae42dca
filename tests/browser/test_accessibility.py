import os

import pytest
from playwright.sync_api import expect

from logreg.paths import APP_DIRECTORY
from logreg.ui.navigation import PAGES
from tests.browser.app_tab import wait_for_idle

AXE_SCRIPT_PATH = APP_DIRECTORY / "node_modules" / "axe-core" / "axe.min.js"
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
AXE_RUN_SCRIPT = """async options =>
  (await axe.run({ ...options, resultTypes: ["violations"], selectors: false })).violations"""
STREAMLIT_VIOLATIONS = {("presentation-role-conflict", "stFileUploaderDropzone")}  # (rule, widget test id)


# The scheme changes only colours, so the other rules run once.
@pytest.mark.parametrize(
    ("scheme", "options"), [("light", {}), ("dark", {"runOnly": COLOUR_RULES})], ids=["light", "dark"]
)
def test_axe_reports_only_known_streamlit_violations_on_every_page(show_page, scheme, options):
    if not AXE_SCRIPT_PATH.exists():
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("Run `make node_modules` for axe-core.")
    page, violations = show_page(color_scheme=scheme), []
    page.add_script_tag(path=AXE_SCRIPT_PATH)
    for path, title in PAGES.items():
        if path:
            page.get_by_role("banner").get_by_role("link", name=title, exact=True).click()
            expect(page).to_have_title(f"{title} · Logreg Lab")
            wait_for_idle(page)
        content = page.get_by_role("main").locator("img, .lab-graph .main-svg, .st-key-your_code_options")
        expect(content.first).to_be_visible()
        for violation in page.evaluate(AXE_RUN_SCRIPT, options):
            for node in violation["nodes"]:
                if not any(rule == violation["id"] and widget in node["html"] for rule, widget in STREAMLIT_VIOLATIONS):
                    violations.append(f"{title}: {node['html']} {node['failureSummary']}")
    assert not violations, "\n".join(violations)
