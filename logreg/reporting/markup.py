"""HTML built from template strings, which escape every interpolated value."""

from collections.abc import Iterable
from html import escape
from string.templatelib import Template


class Html(str):
    """Markup that `format_html` interpolates without escaping."""

    __slots__ = ()


def format_html(template: Template) -> Html:
    """Return `template` as markup. Its values are escaped, unless they are `Html`."""
    return Html("".join(part if isinstance(part, str) else join_html([part.value]) for part in template))


def join_html(parts: Iterable[object], separator: str = "") -> Html:
    """Concatenate `parts`. A `Template` is formatted, `Html` is unchanged, and any other value is escaped."""

    def format_part(part: object) -> str:
        if isinstance(part, Template):
            return format_html(part)
        return part if isinstance(part, Html) else escape(str(part))

    return Html(separator.join(map(format_part, parts)))
