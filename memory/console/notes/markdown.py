"""Renders a note's Markdown. Agents write it, so it may not run, load or style anything."""

import re

import nh3
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

# Parsing more would hold up a request thread for seconds.
MAX_RENDERED_CHARS = 100_000
# A short text can expand: a table's rows are filled up, and each reference repeats its address.
MAX_BLOCK_TOKENS = 50_000
MAX_LINK_CHARS = 1_000_000


class _TooMuch(Exception):
    pass


def _stop_at_the_limit(state: StateBlock, *_: object) -> bool:
    if len(state.tokens) > MAX_BLOCK_TOKENS:
        raise _TooMuch
    return False


# HTML stays text. An image becomes a link, because loading one tells its host who is reading.
_parser = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable(["table", "strikethrough"])
    .disable("image")
)
# A table asks the rules that may end a block quote before each of its rows.
_parser.block.ruler.before("table", "limit", _stop_at_the_limit, {"alt": ["blockquote"]})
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
    try:
        return mark_safe(_cleaner.clean(_html(body)))
    except _TooMuch:
        return format_html('<div class="plain-text">{}</div>', body)


def _html(body: str) -> str:
    if len(body) > MAX_RENDERED_CHARS:
        raise _TooMuch
    tokens = _parser.parse(body)
    inline = (child for token in tokens for child in token.children or ())
    if sum(len(str(text)) for each in inline for text in each.attrs.values()) > MAX_LINK_CHARS:
        raise _TooMuch
    html: str = _parser.renderer.render(tokens, _parser.options, {})
    return html


def without_markup(snippet: str) -> str:
    """A snippet is cut from a note and joined into one line, so it cannot be parsed."""
    return " ".join(_MARKS.sub("", snippet).split())
