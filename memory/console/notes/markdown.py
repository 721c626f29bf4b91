"""Renders a note's Markdown. Agents write it, so it may not run, load or style anything."""

import re

import nh3
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

# Parsing more would hold up a request thread for seconds.
MAX_RENDERED_CHARS = 100_000

# HTML stays text. An image becomes a link, because loading one tells its host who is reading.
_parser = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable(["table", "strikethrough"])
    .disable("image")
)
_cleaner = nh3.Cleaner(
    attributes={"a": {"href", "title"}, "ol": {"start"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)
_MARKS = re.compile(r"\*\*|`+|(?<!\S)#{1,6}(?= )|(?<!\S)\|[-:|]*(?!\S)")


def render_markdown(body: str, *, title: str = "") -> SafeString:
    """A first heading that only repeats the title is left out."""
    first_line, _, rest = body.lstrip().partition("\n")
    if first_line.strip() == f"# {title}" and rest.strip():
        body = rest
    if len(body) > MAX_RENDERED_CHARS:
        return format_html('<div class="plain-text">{}</div>', body)
    return mark_safe(_cleaner.clean(_parser.render(body)))


def without_markup(snippet: str) -> str:
    """A snippet is cut from a note and joined into one line, so it cannot be parsed."""
    return " ".join(_MARKS.sub("", snippet).split())
