"""Chromium merges the subjects of all rules that depend on an ancestor's `:has()` into one invalidation set.

One subject without a class, as in `.a:has(.b) > *`, therefore restyles the whole page after every DOM mutation, and
Plotly forces hundreds of those per chart. Give the subject a class, or pass the value down in a custom property.
"""

import json

from logreg.paths import APP_DIRECTORY

FILLER_COUNT = 100
PAGE_HTML = f"""<main><b class="subject"></b><u></u>{'<div data-testid="filler" role="none"></div>' * FILLER_COUNT}"""
# Media queries are replaced by `all`, so that the rules of every viewport are active.
LOAD_SCRIPT = """css => {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`${css.replaceAll(/@media[^{]*/g, "@media all ")} main:has(i) .subject { color: red; }`);
  document.adoptedStyleSheets = [sheet];
  return document.body.offsetWidth;
}"""
MUTATE_SCRIPT = "document.querySelector('u').append(document.createElement('i')), document.body.offsetWidth"


def test_a_dom_mutation_does_not_restyle_unrelated_elements(browser):
    with browser.new_page() as page:
        page.set_content(PAGE_HTML)
        paths = sorted((APP_DIRECTORY / "logreg").rglob("*.css"))
        page.evaluate(LOAD_SCRIPT, "\n".join(path.read_text("utf-8") for path in paths))
        browser.start_tracing(page=page, categories=["devtools.timeline"])
        page.evaluate(MUTATE_SCRIPT)
        events = json.loads(browser.stop_tracing())["traceEvents"]
    restyled_count = sum(
        event["args"].get("elementCount", 0) for event in events if event["name"] == "UpdateLayoutTree"
    )
    assert 0 < restyled_count < FILLER_COUNT
