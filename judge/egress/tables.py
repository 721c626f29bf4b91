"""Reads tables in text, where a value may be far from the name that says what it is."""

import re
from collections.abc import Iterator
from itertools import pairwise

SEPARATORS = "|\t,"
RULER = re.compile(r"[\s|:+>]*+-[\s|:+-]*+")


def named_cells(text: str) -> Iterator[tuple[str, str, bool]]:
    """Each cell after a name that it may have, and whether that name is surely its heading.

    A cell is named by the top of its column, and by the cell on its left.
    """
    lines = text.splitlines()
    for separator in SEPARATORS:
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
