"""Tells a table's header from a title above it and from the rows below it."""

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from memory.transfer.formats.records import BODY_KEYS, plain_key

# A table's first rows, each with the line on which it starts.
Top = Sequence[tuple[int, list[str]]]

# Values that seldom name a column. The first that fits is a cell's shape.
_SHAPES = {
    "year": re.compile(r"(?:19|20)\d\d"),
    "date": re.compile(r"\d{1,4}([./-])\d\d?\1\d{1,4}(?:[ T]\d[\d:.+Z -]*+(?:[AP]M)?)?"),
    "number": re.compile(r"[-+($€£]{0,2}\d[\d.,:' ()-]*+[%$€£]?"),
    "address": re.compile(r"https?://\S+|[^\s@]++@\S+"),
}
# Headers have these words, and rows seldom do.
_COLUMN_WORD = re.compile(
    r"\b(?:name|title|question|answer|description|details|comment|message|definition|term|summary"
    r"|status|type|item|task|topic|key|value|front|back|e-?mail|url)s?$",
    re.IGNORECASE,
)


class FirstRow(StrEnum):
    HEADER = "header"
    DATA = "data"


@dataclass(frozen=True)
class Header:
    delimiter: str
    line: int
    cells: list[str]


def find_header(tops: Mapping[str, Top], known_keys: Container[str]) -> Header | None:
    """`tops` has the rows as each delimiter splits them."""
    rows = [Header(mark, *row) for mark, top in tops.items() for row in top if any(row[1])]
    named = _by_names(rows, known_keys)
    shapes = filter(None, (_by_shape(mark, top) for mark, top in tops.items()))
    shaped = max(shapes, key=lambda each: _regularity(each, tops[each.delimiter]), default=None)
    if named is None or shaped is None:
        return (
            named or shaped or min(rows, key=lambda row: (row.line, len(row.cells)), default=None)
        )
    if _known(named, known_keys) > 1 or "body" in map(plain_key, named.cells):
        return named
    # "Notes" may also be a cell below the header, or the sheet's title.
    is_padded = _filled(named.cells) == 1 < len(named.cells)
    is_title = is_padded or _precedes_gap(named.line, tops[named.delimiter])
    return shaped if shaped.line < named.line or is_title else named


def judge_first_row(header: Header, top: Top, known_keys: Container[str]) -> FirstRow | None:
    """Whether what would be the header is one, or a row like those below. None if nothing shows."""
    below = [cells for line, cells in top if line > header.line and any(cells)]
    heads = [_shape(cell) for cell in header.cells]
    is_named = any(_COLUMN_WORD.search(cell) for cell in header.cells if len(cell) < 25)
    # A cross table has years above its columns, or nothing in its corner.
    is_crossed = heads.count("year") > 1 or not header.cells[0]
    if is_named or is_crossed or _known(header, known_keys):
        return FirstRow.HEADER
    verdict = FirstRow.DATA if any(heads) and not below else None
    for place, head in enumerate(heads):
        shapes = Counter(_shape(row[place]) for row in below if any(row[place : place + 1]))
        if not header.cells[place] or not (
            usual := max(shapes, key=shapes.__getitem__, default="")
        ):
            continue
        if head and head in shapes:
            verdict = FirstRow.DATA
        elif {head, usual} != {"year", "number"}:
            return FirstRow.HEADER
    return verdict


def _shape(cell: str) -> str:
    return next((name for name, shape in _SHAPES.items() if shape.fullmatch(cell)), "")


def _by_names(rows: list[Header], known_keys: Container[str]) -> Header | None:
    """The row that names a text column, and the most labels beside it."""

    def likelihood(row: Header) -> tuple[int, bool, int]:
        # A title such as "Notes" loses to a header such as "body".
        is_plain = any(plain_key(cell) in BODY_KEYS[:3] for cell in row.cells)
        return _known(row, known_keys), is_plain, -row.line

    naming = (row for row in rows if any(plain_key(cell) in BODY_KEYS for cell in row.cells))
    return max(naming, key=likelihood, default=None)


def _by_shape(delimiter: str, top: Top) -> Header | None:
    """The first row that is as wide as most, and about as full as any."""
    widths = Counter(len(cells) for _, cells in top if any(cells))
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    fullest = max((_filled(cells) for _, cells in top if len(cells) == usual), default=0)
    for line, cells in top if fullest > 1 else ():
        filled = _filled(cells)
        is_caption = filled < fullest and (filled * 2 <= fullest or _precedes_gap(line, top))
        # The first column of a cross table has no name.
        lacks_only_corner = filled == fullest - 1 and cells[:1] == [""]
        if len(cells) >= usual and (lacks_only_corner or not is_caption):
            return Header(delimiter, line, cells)
    return None


def _regularity(header: Header, top: Top) -> tuple[int, bool, int]:
    """Commas also occur in cells, so they give way to a delimiter that does as well."""
    alike = sum(len(cells) == len(header.cells) for line, cells in top if line >= header.line)
    return alike, header.delimiter != ",", len(header.cells)


def _known(row: Header, known_keys: Container[str]) -> int:
    return sum(key in known_keys or key in BODY_KEYS for key in set(map(plain_key, row.cells)))


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _precedes_gap(line: int, top: Top) -> bool:
    return any(number == line + 1 and not any(cells) for number, cells in top)
