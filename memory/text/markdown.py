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
# By their depth in an outermost block.
_PARTS = {("list_item_open", 1): Role.ITEM, ("tr_open", 2): Role.ROW}
HEADINGS = frozenset(role for role in Role if role.is_heading)


class _Marker(list[Token]):
    """Stands in for the parser's tokens, which would take hundreds of times a note's size."""

    def __init__(self, body: str, wanted: Container[Role]) -> None:
        self.marks: list[Mark] = []
        self._offsets = [0, *accumulate(len(line[0]) for line in _LINE.finditer(body))]
        self._wanted = wanted
        self._last = self._before_last = Token("", "", 0)

    def append(self, token: Token) -> None:
        # The parser fills a token in after it has appended it.
        self.mark_last()
        self._before_last, self._last = self._last, token

    def mark_last(self) -> None:
        token, opening = self._last, self._before_last
        if opening.type == "heading_open" and opening.level == 0:
            role, heading, token = Role(int(opening.tag[1])), token.content, opening
        elif token.level == 0 and token.type != "heading_open":
            role, heading = _BLOCKS.get(token.type, Role.TEXT), ""
        elif part := _PARTS.get((token.type, token.level)):
            role, heading = part, ""
        else:
            return
        if token.map and role in self._wanted:
            start, end = (self._offsets[line] for line in token.map)
            if not self.marks or self.marks[-1].start < start:
                self.marks.append(Mark(role, start, heading, end if role.is_heading else 0))


def marks_in(body: str, wanted: Container[Role] = frozenset(Role)) -> list[Mark]:
    """In order. A list's first item and a table's header are part of the block's own mark."""
    marker = _Marker(body, wanted)
    # A byte order mark would hide the first heading.
    source = body.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    _MARKDOWN.block.parse(source, _MARKDOWN, {}, marker)
    marker.mark_last()
    return marker.marks
