"""A check's report as HTML, for the page and for notebooks. Every value in it is escaped."""

from pathlib import Path

from logreg.checker.report import Check, CheckReport, Finding, Severity
from logreg.reporting.markup import Html, format_html, join_html

REPORT_CSS = Path(__file__).with_name("report.css").read_text("utf-8")
HEADLINES = {"passed": "passed", "failed": "has a mistake", "not checked": "could not be checked"}
STATUS_SYMBOLS = {"ok": "✓", "FAILED": "✗", "warning": "!"}


def format_report_html(report: CheckReport, summary: str = "") -> Html:
    """Return the verdict, the checks, the root cause and `summary`. The other findings and the calls are collapsed."""
    visible_count = 1 if report.findings and report.findings[0].severity != Severity.NOTE else 0
    root_cause = join_html(map(_format_finding, report.findings[:visible_count]))
    checks = join_html(_format_check(check) for check in report.checks if check.status in STATUS_SYMBOLS)
    details = _format_details(report, report.findings[visible_count:])
    # The two `ignore` classes keep a notebook from typesetting the text between dollar signs.
    return format_html(
        t'<section class="lab-report tex2jax_ignore mathjax_ignore" data-verdict="{report.verdict}" '
        t'aria-label="Report"><header><strong>{report.name} {HEADLINES[report.verdict]}</strong><ul>{checks}</ul>'
        t'</header>{root_cause}<p class="lab-summary">{summary}</p>{details}</section>'
    )


def _format_check(check: Check) -> Html:
    symbol = format_html(t'<span role="img" aria-label="{check.status}">{STATUS_SYMBOLS[check.status]}</span>')
    return format_html(t'<li data-status="{check.status}">{symbol} {check.name}</li>')


def _format_finding(finding: Finding) -> Html:
    heading = f"{finding.heading}{f' in {finding.location}' if finding.location else ''}."
    message, _, code_sample = finding.message.partition("\n")
    blocks = join_html(t"<pre>{text}</pre>" for text in (code_sample, finding.evidence) if text)
    return format_html(t'<div class="lab-finding"><p><b>{heading}</b> {message} {finding.doubt}</p>{blocks}</div>')


def _format_details(report: CheckReport, findings: tuple[Finding, ...]) -> Html:
    inconclusive_checks = [check for check in report.checks if check.status not in STATUS_SYMBOLS]
    lines = [t"<p>{check.name.capitalize()}: {check.status}.</p>" for check in inconclusive_checks]
    lines += [t"<p>Called <code>{call}</code></p>" for call in report.calls]
    if report.calls:
        lines.append(t"<p>The checks and their numbers come from small problems of their own, not the chart's.</p>")
    if not (findings or lines):
        return Html()
    label = f"Details ({len(findings)} more {'finding' if len(findings) == 1 else 'findings'})"
    content = join_html([*map(_format_finding, findings), *lines])
    return format_html(t"<details><summary>{label if findings else 'Details'}</summary>{content}</details>")
