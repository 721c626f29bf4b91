"""Renders a note's Markdown. Agents write it, so it may not run, load or style anything."""

import re
from collections.abc import Sequence
from itertools import pairwise

import nh3
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from memory.console.notes.links import NO_ATTACHMENT, Finder, anchor, lead_links, wiki_link
from memory.text.properties import in_words, read_properties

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


def _close_link(renderer: object, tokens: Sequence[Token], place: int, *_: object) -> str:
    token = tokens[place]
    remark = f" <small>{NO_ATTACHMENT}</small>" if token.type == "attachment_close" else ""
    return f"{escape(token.content)}{remark}</{token.tag}>"


# HTML stays text. An image becomes a link, because loading one tells its host who is reading.
_parser = (
    MarkdownIt("commonmark", {"html": False, "breaks": True, "tasklists": True})
    .enable(["table", "strikethrough"])
    .disable("image")
)
# A table asks the rules that may end a block quote before each of its rows.
_parser.block.ruler.before("table", "limit", _stop_at_the_limit, {"alt": ["blockquote"]})
_parser.inline.ruler.before("link", "wiki_link", wiki_link)
_parser.add_render_rule("link_close", _close_link)
_parser.add_render_rule("attachment_close", _close_link)
# A property's value is no Markdown, but may hold links.
_value_parser = MarkdownIt("zero", {"breaks": True}).enable(["autolink", "link", "newline"])
_value_parser.inline.ruler.before("link", "wiki_link", wiki_link)
_cleaner = nh3.Cleaner(
    tags={*nh3.ALLOWED_TAGS, "input"},
    attributes={
        "a": {"href", "title"},
        "span": {"title"},
        "ol": {"start"},
        "input": {"checked"},
        **{f"h{level}": {"id"} for level in range(1, 7)},
    },
    set_tag_attribute_values={"input": {"type": "checkbox", "disabled": ""}},
    allowed_classes={"span": {"unlinked", "attachment"}, "li": {"task-list-item"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)
_WEB_ADDRESS = re.compile(r"https?://[^\s<>]+")
_MARKS = re.compile(r"\*\*|\[\[|\]\]|`+|(?<!\S)#{1,6}(?= )|(?<!\S)\|[-:|]*(?!\S)")


def render_markdown(body: str, *, title: str = "", find: Finder | None = None) -> SafeString:
    """A first heading that only repeats the title is left out."""
    first_line, _, rest = body.lstrip().partition("\n")
    if first_line.strip() == f"# {title}" and rest.strip():
        body = rest
    try:
        tokens = _parsed(body)
    except _TooMuch:
        return format_html('<div class="plain-text">{}</div>', body)
    lead_links(tokens, find)
    return _html(tokens)


def render_properties(stored: str, *, find: Finder | None = None) -> list[tuple[str, SafeString]]:
    """Each that has a value."""
    said = {key: in_words(value) for key, value in read_properties(stored).items()}
    values = {key: _value_parser.parseInline(_linked(text)) for key, text in said.items() if text}
    lead_links((token for tokens in values.values() for token in tokens), find)
    return [(key, _html(tokens)) for key, tokens in values.items()]


def _linked(value: str) -> str:
    return f"<{value}>" if _WEB_ADDRESS.fullmatch(value) else value


def _parsed(body: str) -> list[Token]:
    if len(body) > MAX_RENDERED_CHARS:
        raise _TooMuch
    tokens = _parser.parse(body)
    inline = (child for token in tokens for child in token.children or ())
    if sum(len(str(text)) for each in inline for text in each.attrs.values()) > MAX_LINK_CHARS:
        raise _TooMuch
    for opening, words in pairwise(tokens):
        if opening.type == "heading_open":
            opening.attrs["id"] = anchor(words.content)
    return tokens


def _html(tokens: list[Token]) -> SafeString:
    return mark_safe(_cleaner.clean(_parser.renderer.render(tokens, _parser.options, {})))


def without_markup(snippet: str) -> str:
    """A snippet is cut from a note and joined into one line, so it cannot be parsed."""
    return " ".join(_MARKS.sub("", snippet).split())
