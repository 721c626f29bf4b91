"""Finds where the blocks of a Markdown note begin."""

import re
from collections.abc import Container
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

# Lines as Markdown counts them. str.splitlines also breaks at form feeds and the like.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_MARKDOWN = MarkdownIt("commonmark").enable("table")


class Role(IntEnum):
    """What begins at a place in a note. Passages store these numbers."""

    UNKNOWN = 0  # A passage of format 1, which was split without regard to structure.
    H1, H2, H3, H4, H5, H6 = range(1, 7)
    TEXT = 7
    CODE = 8
    LIST = 9  # With its first item.
    TABLE = 10  # Its header.
    ITEM = 11
    ROW = 12
    MORE = 13  # Nothing: what went before goes on.
    PROPERTIES = 14  # An empty passage after the last, which stands for the note's properties.

    @property
    def is_heading(self) -> bool:
        return Role.H1 <= self <= Role.H6


class Mark(NamedTuple):
    """Where a block begins, or an item or row of one. A heading also has its words and its end."""

    role: Role
    start: int
    heading: str = ""
    heading_end: int = 0


_BLOCKS = {
    "fence": Role.CODE,
    "bullet_list_open": Role.LIST,
    "ordered_list_open": Role.LIST,
    "table_open": Role.TABLE,
}
_ITEM = ("list_item_open", 1)
_NESTED = (Role.CODE, Role.TABLE, Role.ROW)
_HTML_HEADING = re.compile(r" *<h([1-6])\b[^>\n]*>(.*)</h\1>", re.IGNORECASE)
# A table or code block within a list is part of its item, unless it is too long to come whole.
NESTED_CHARS = 1500
HEADINGS = frozenset(role for role in Role if role.is_heading)


class _Marker(list[Token]):
    """Stands in for the parser's tokens, which would take hundreds of times a note's size."""

    def __init__(self, body: str, wanted: Container[Role]) -> None:
        self.marks: list[Mark] = []
        self._offsets = [0, *accumulate(len(line[0]) for line in _LINE.finditer(body))]
        self._wanted = wanted
        self._last = self._before_last = self._nested = Token("", "", 0)

    def append(self, token: Token) -> None:
        # The parser fills a token in after it has appended it.
        self.mark_last()
        self._before_last, self._last = self._last, token

    def mark_last(self) -> None:
        token, opening = self._last, self._before_last
        if opening.type == "heading_open" and opening.level == 0 and opening.map:
            self._mark(Role(int(opening.tag[1])), opening.map[0], token.content, opening.map[1])
        elif token.level == 0 and token.map and token.type != "heading_open":
            self._mark_block(token, token.map[0])
        elif token.map and (token.type == "tr_open" or (token.type, token.level) == _ITEM):
            self._mark(Role.ROW if token.type == "tr_open" else Role.ITEM, token.map[0])
        elif token.map and token.type in ("table_open", "fence"):
            self._nested = token
            self._mark(_BLOCKS[token.type], token.map[0])
        if token.level and token.type in ("table_close", "fence") and self._nested.map:
            self._close_nested(*self._nested.map)

    def _mark_block(self, token: Token, line: int) -> None:
        if token.type == "html_block" and (html := _HTML_HEADING.match(token.content)):
            self._mark(Role(int(html[1])), line, html[2], line + 1)
            self._mark(Role.TEXT, line + 1)
        else:
            self._mark(_BLOCKS.get(token.type, Role.TEXT), line)

    def _close_nested(self, first_line: int, end_line: int) -> None:
        start, end = self._offsets[first_line], self._offsets[end_line]
        if end - start > NESTED_CHARS:
            self._mark(Role.LIST, end_line)
            return
        while self.marks and self.marks[-1].start >= start and self.marks[-1].role in _NESTED:
            self.marks.pop()

    def _mark(self, role: Role, line: int, heading: str = "", end_line: int = 0) -> None:
        start = self._offsets[line]
        if role not in self._wanted:
            return
        if self.marks and self.marks[-1].start == start:
            # A list's first item and a table's header belong to the mark of their block.
            if role in (Role.ITEM, Role.ROW):
                return
            self.marks.pop()
        self.marks.append(Mark(role, start, heading, self._offsets[end_line]))


def marks_in(body: str, wanted: Container[Role] = frozenset(Role)) -> list[Mark]:
    """In order."""
    marker = _Marker(body, wanted)
    # A byte order mark would hide the first heading.
    source = body.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    _MARKDOWN.block.parse(source, _MARKDOWN, {}, marker)
    marker.mark_last()
    return marker.marks
