"""Reads tables in text, where a value may be far from the name that says what it is."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise

RULER = re.compile(r"[\s|:+>]*+-[\s|:+-]*+")
COLUMN_GAP = re.compile(r"  ++")
HTML_TAG = re.compile(r"<(/?[A-Za-z]\w*+)[^<>]*+>")
# Bounded, because `html.unescape` raises on a very long number.
HTML_ENTITY = re.compile(r"&#?\w{1,8};")
HTML_AS_BARS = {"table": "\n\n", "/table": "\n\n", "tr": "\n", "td": "|", "th": "|"}


def named_cells(text: str) -> Iterator[tuple[str, str, bool]]:
    """Each cell after a name that it may have, and whether that name is surely its heading.

    A cell is named by the top of its column, and by the cell on its left.
    """
    lines = text.splitlines()
    for separator in "|\t,":
        yield from _read(lines, separator)
    yield from _read([COLUMN_GAP.sub("\t", line.strip()) for line in lines], "\t")
    yield from _read(_html_as_bars(text).splitlines(), "|")


def _read(lines: list[str], separator: str) -> Iterator[tuple[str, str, bool]]:
    headings: list[str] = []
    is_ruled = False
    for line, next_line in pairwise([*lines, ""]):
        if RULER.fullmatch(line):
            continue
        if separator not in line:
            headings = []
            continue
        cells = [cell.strip(" \t*`\"'") for cell in _split(line, separator)]
        if not headings:
            headings, is_ruled = cells, bool(RULER.fullmatch(next_line))
        else:
            for heading, cell in zip(headings, cells, strict=False):
                yield heading, cell, is_ruled
        # Prose has commas too, so a neighbour across one says nothing.
        if separator != ",":
            for name, cell in pairwise(cells):
                yield name, cell, False


def _split(line: str, separator: str) -> list[str]:
    """Markdown's outer bars are optional, and an escaped bar is part of its cell."""
    return line.replace("\\|", "¦").lstrip("> ").removeprefix("|").split(separator)


def _html_as_bars(text: str) -> str:
    if "<td" not in text.lower():
        return ""
    one_line = " ".join(text.replace("|", "¦").split())
    bars = HTML_TAG.sub(lambda tag: HTML_AS_BARS.get(tag[1].lower(), " "), one_line)
    return HTML_ENTITY.sub(lambda entity: html.unescape(entity[0]), bars)
