"""Export of the Model page as one self-contained HTML file, laid out for printing."""

from base64 import b64encode
from pathlib import Path
from string import Template

from logreg.charts.scene import Scene
from logreg.experiment import Run
from logreg.export.report_sections import SECTION_BUILDERS, Block
from logreg.frontend.assets import build_import_map, compress_plotly, read_style_sheets, to_script_json
from logreg.progress import track_progress
from logreg.reporting.markup import Html, format_html, join_html

PAGE_TEMPLATE = Template(Path(__file__).with_suffix(".html").read_text("utf-8"))
STYLE_SHEETS = ("player/player.css", "model_summary.css", "hosts/site/report.css")


def build_report_html(run: Run) -> str:
    """Return the report of `run.report_run`. Its text and tables are static, and the player draws its pictures."""
    scenes: list[str] = []

    def format_block(block: Block) -> Html:
        if isinstance(block, list):
            return format_html(t'<div class="report-group">{join_html(map(format_block, block))}</div>')
        if isinstance(block, Scene):
            scenes.append(block.to_json())
            return format_html(t'<figure data-scene="{len(scenes) - 1}"></figure>')
        return join_html([block])

    sections = [
        t"<section><h2>{title}</h2>{join_html(map(format_block, blocks))}</section>"
        for title, build_blocks in track_progress(list(SECTION_BUILDERS.items()))
        if (blocks := list(build_blocks(run)))
    ]
    fit_result = run.report_run.fit_result
    return PAGE_TEMPLATE.substitute(
        title=format_html(t"{run.experiment.title} → {run.dataset.target}"),
        subtitle=format_html(t"{fit_result.description}. {fit_result.note}"),
        sections=join_html(sections, "\n"),
        css=read_style_sheets(*STYLE_SHEETS),
        manifest=to_script_json({"scenes": scenes, "plotly": b64encode(compress_plotly()).decode()}),
        import_map=to_script_json(build_import_map("hosts/site/report.js")),
    )
