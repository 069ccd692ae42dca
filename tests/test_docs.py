import re
import subprocess
import sys

import pytest

import logreg
from logreg.paths import APP_DIRECTORY

PAGES = [*APP_DIRECTORY.glob("*.md"), *APP_DIRECTORY.glob("docs/*.md"), *APP_DIRECTORY.glob("data/*.md")]
EXAMPLES = {
    page.name: code
    for page in sorted(PAGES)
    if (code := re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_page_examples_run_in_order_and_print_output(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(EXAMPLES[name]), {"__name__": "example"})
    assert capsys.readouterr().out


def test_relative_links_resolve_to_existing_files_and_anchors():
    broken_links = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in list_anchors(target)):
                broken_links.append(f"{page.name}: {path}#{anchor}")
    assert broken_links == []


def list_anchors(page):
    """Return the anchors that GitHub generates for the headings of `page`."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_api_reference_names_every_export_and_estimator_parameter():
    reference = (APP_DIRECTORY / "docs" / "api.md").read_text("utf-8")
    names = [*logreg.__all__, *logreg.LogisticRegression().get_params()]
    assert [name for name in names if not re.search(rf"`{name}\b", reference)] == []


def test_readme_animation_is_under_three_megabytes():
    assert (APP_DIRECTORY / "docs" / "playground.gif").stat().st_size < 3_000_000


def test_package_import_loads_neither_streamlit_nor_plotly():
    script = "import sys; from logreg import *; print(sorted({'streamlit', 'plotly'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=APP_DIRECTORY, text=True).strip() == "[]"
