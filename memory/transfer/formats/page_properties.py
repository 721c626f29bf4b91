"""The properties that Logseq and Notion write at the top of a page, in place of front matter."""

import re

from memory.transfer.formats.records import Value, number_or_text

_KEY = r"[^\W\d][\w./-]{0,60}"
_LOGSEQ_LINE = re.compile(rf"({_KEY})::(?:[ \t]+(.*))?")
_LOGSEQ_BLOCK = re.compile(rf"(?:{_KEY}::(?:[ \t].*)?(?:\n|\Z))++")
# The page's first bullet may hold them instead.
_LOGSEQ_BULLET = re.compile(rf"-(?: {_KEY}::[ \t].*(?:\n|\Z))(?:  {_KEY}::.*(?:\n|\Z))*+(?![ \t])")
_NOTION_BLOCK = re.compile(r"# .*\n\n((?:[^\s:][^:\n]{0,60}: .+(?:\n|\Z))++)(?:\n|\Z)")
_BOOLEANS = {"true": True, "false": False}


def split_logseq(body: str) -> tuple[dict[str, Value], str]:
    """The page's properties, and the rest. Those of its blocks are part of its text."""
    block = _LOGSEQ_BLOCK.match(body) or _LOGSEQ_BULLET.match(body)
    lines = _LOGSEQ_LINE.findall(block[0]) if block else []
    fields: dict[str, Value] = {
        key: _BOOLEANS.get(text.strip(), number_or_text(text.strip())) for key, text in lines
    }
    # A key that comes twice would lose a value.
    if not block or len(fields) < len(block[0].splitlines()):
        return {}, body
    return fields, body[block.end() :].lstrip("\n")


def notion_properties(body: str) -> dict[str, str]:
    """They stay in the text, since nothing tells them from a first paragraph for certain."""
    block = _NOTION_BLOCK.match(body)
    pairs = (line.partition(": ") for line in block[1].splitlines()) if block else ()
    return {key: text for key, _, text in pairs}
