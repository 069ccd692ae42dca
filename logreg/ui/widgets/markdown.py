"""Escaping of user text for the Streamlit elements that render Markdown."""

import re

PUNCTUATION_PATTERN = re.compile(r"[!-/:-@\[-`{-~]")

# Streamlit detects links, :icons: and arrows after unescaping. An empty span at these positions prevents that.
AUTOFORMAT_PATTERN = re.compile(r"(?<=\\:)(?=\S)|(?=\\@)|(?<=www)(?=\\\.)|(?<=\\[-<>~])(?=\\[-<>=])", re.IGNORECASE)


def escape_markdown(value: object) -> str:
    """Return Markdown that renders `str(value)` literally: no emphasis, link, image, formula, icon or tag."""
    escaped = PUNCTUATION_PATTERN.sub(r"\\\g<0>", " ".join(str(value).split()))
    return AUTOFORMAT_PATTERN.sub(":red[]", escaped)
