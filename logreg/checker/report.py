"""The result of a check, and its text."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

TEXT_WIDTH = 100


class Severity(StrEnum):
    ERROR = "error"  # the code does not pass
    WARNING = "warning"
    NOTE = "note"  # a correct variation


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    message: str  # the cause
    evidence: str = ""  # the numbers
    location: str = ""  # such as "fit, line 12"
    doubt: str = ""  # why right code could also give this error; the verdict is then "not checked"

    @property
    def is_confirmed_error(self) -> bool:
        return self.severity == Severity.ERROR and not self.doubt

    @property
    def heading(self) -> str:
        return "Unconfirmed" if self.severity == Severity.ERROR and self.doubt else self.severity.capitalize()

    def add_doubt(self, doubt: str) -> Finding:
        """Return the finding with `doubt`, unless it has one already or is no error."""
        return replace(self, doubt=self.doubt or doubt) if self.severity == Severity.ERROR else self


@dataclass(frozen=True)
class Check:
    """One part of an implementation that was tested."""

    name: str
    findings: tuple[Finding, ...] = ()
    skip_reason: str = ""

    @property
    def failed(self) -> bool:
        return any(finding.is_confirmed_error for finding in self.findings)

    @property
    def status(self) -> str:
        if self.skip_reason:
            return f"not checked: {self.skip_reason}"
        if self.failed:
            return "FAILED"
        if any(finding.severity == Severity.ERROR for finding in self.findings):
            return "not checked: see below"
        return "warning" if any(finding.severity == Severity.WARNING for finding in self.findings) else "ok"


@dataclass(frozen=True, repr=False)
class CheckReport:
    """What was called, each check's result, and the findings with the root cause first."""

    name: str
    findings: tuple[Finding, ...]
    checks: tuple[Check, ...] = ()
    calls: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return not any(finding.severity == Severity.ERROR for finding in self.findings)

    @property
    def verdict(self) -> str:
        """One of "passed", "failed" and "not checked"."""
        if self.passed:
            return "passed"
        return "failed" if any(finding.is_confirmed_error for finding in self.findings) else "not checked"

    def has_finding(self, code: str) -> bool:
        return any(finding.code == code for finding in self.findings)

    def __repr__(self) -> str:
        lines = [f"{self.name}: {self.verdict}"]
        if self.calls:
            lines += ["", "Called", *(_wrap_text(call, "  ", "      ") for call in self.calls)]
        if self.checks:
            lines += ["", "Checks", *(f"  {check.name:<22}{check.status}" for check in self.checks)]
        for finding in self.findings:
            location = f" ({finding.location})" if finding.location else ""
            lines += ["", f"{finding.heading}: {finding.code}{location}"]
            paragraphs = "\n".join(filter(None, (finding.message, finding.evidence, finding.doubt)))
            lines += [_wrap_text(line, "  ", "  ") for line in paragraphs.splitlines()]
        return remove_control_characters("\n".join(lines))


def remove_control_characters(text: str) -> str:
    """Keep a file's name or an exception's text from sending escape sequences to the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def _wrap_text(text: str, first_indent: str, indent: str) -> str:
    return textwrap.fill(text, TEXT_WIDTH, initial_indent=first_indent, subsequent_indent=indent)


def format_values(values: Iterable[float], max_count: int = 6) -> str:
    texts = [f"{value:z.4g}" for value in values]
    return f"[{', '.join(texts[:max_count])}{', …' if len(texts) > max_count else ''}]"


def format_comparison(subject: str, actual: Iterable[float], expected: Iterable[float]) -> str:
    """Return both sets of numbers, one above the other."""
    return f"{subject}:\n  yours     {format_values(actual)}\n  expected  {format_values(expected)}"
