"""CSV as spreadsheets save it: any common delimiter, and perhaps a title above the header."""

import csv
import re
from collections.abc import Container, Iterator
from itertools import count, islice

from heartwood.errors import Invalid
from memory.transfer.formats.records import (
    BODY_KEYS,
    PROTECTING_KEYS,
    BadRow,
    Record,
    plain_key,
    quoted,
    unfenced,
    with_plain_newlines,
)

DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 30
MAX_COLUMNS = 1000
# Room for a note of the largest size that is all commas, and for a whole sheet of empty rows.
MAX_CELLS_A_ROW = MAX_EMPTY_ROWS = 1_100_000

_LINE = re.compile(r"[^\n]++\n?|\n")

# The limit on a note's size is checked later, with a better message.
csv.field_size_limit(2**31 - 1)


def read_table(text: str, known_keys: Container[str]) -> Iterator[Record | BadRow]:
    """`known_keys` help to tell the header from a title. An empty cell is left out."""
    text = unfenced(with_plain_newlines(text))
    delimiter, header_line, header = _find_header(text, known_keys)
    _refuse_repeated_names(header)
    # A one-column file from a spreadsheet has commas in its text, and no quotes around them.
    if len(header) == 1:
        delimiter = "\x00"

    # Some programs leave out the empty cells at a row's end. A row that lacks one of these two
    # may instead have been cut short, and its note would lose its protection.
    guards = [n for n, name in enumerate(header, 1) if plain_key(name) in PROTECTING_KEYS]
    fewest = max(guards, default=0)
    skipped = count(1)
    for line, cells in _rows(text, delimiter, after=header_line):
        if isinstance(cells, BadRow):
            # What follows may be the rest of a cell, and not a row.
            fewest = len(header)
            yield cells
            continue
        cells = [cell.strip() for cell in cells] if any(cells) else []
        if not any(cells) or cells == header:
            if next(skipped) > MAX_EMPTY_ROWS:
                raise Invalid(f"It has more than {MAX_EMPTY_ROWS:,} empty rows.")
            continue
        if len(cells) < fewest or any(cells[len(header) :]):
            yield BadRow(
                line,
                f"It has {len(cells)} cells, and the header {len(header)}. Give every cell, "
                f"and put double quotes around text that holds {delimiter!r}.",
            )
        else:
            named = zip(header, cells, strict=False)
            yield Record({name: cell for name, cell in named if name and cell}, line=line)


def _find_header(text: str, known_keys: Container[str]) -> tuple[str, int, list[str]]:
    """The row near the top that names a text column, and the most labels beside it."""
    declared = re.match(r'"?sep=(.)', text, re.IGNORECASE)
    top = text[: 2**20]
    candidates = [
        (delimiter, line, [cell.strip() for cell in cells])
        for delimiter in (declared[1] if declared else DELIMITERS)
        for line, cells in islice(_rows(top, delimiter), HEADER_WITHIN_ROWS)
        if isinstance(cells, list)
        and len(cells) <= MAX_COLUMNS
        and any(plain_key(cell) in BODY_KEYS for cell in cells)
    ]
    if not candidates:
        raise Invalid("It has no header with a column named body, text or content.")

    def likelihood(candidate: tuple[str, int, list[str]]) -> tuple[int, bool, int]:
        keys = {plain_key(cell) for cell in candidate[2] if cell}
        known = sum(key in known_keys or key in BODY_KEYS for key in keys)
        # A title such as "Notes" loses to a header such as "body".
        return known, bool(keys & {*BODY_KEYS[:3]}), -candidate[1]

    return max(candidates, key=likelihood)


def _refuse_repeated_names(header: list[str]) -> None:
    names = [name for name in header if name]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise Invalid(f"Its header has two columns named {quoted(repeated)}.")


def _rows(text: str, delimiter: str, *, after: int = 0) -> Iterator[tuple[int, list[str] | BadRow]]:
    """Each row below line `after`, with the line on which it starts."""
    cells = 0

    def lines() -> Iterator[str]:
        """The reader would make a list of a row's cells, however many."""
        nonlocal cells
        for match in islice(_LINE.finditer(text), after, None):
            # A later line without a quote lies inside one cell.
            if not cells or text.find('"', *match.span()) >= 0:
                cells += text.count(delimiter, *match.span()) + 1
            if cells > MAX_CELLS_A_ROW:
                raise Invalid(f"The row on line {line} is too long to be a note.")
            yield match[0]

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line, cells = after + reader.line_num + 1, 0
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield line, BadRow(line, _quoting_fault(error, after + reader.line_num))


def _quoting_fault(error: csv.Error, last_line: int) -> str:
    if "end of data" in str(error):
        return "A double quote opens here and never closes, so the rest of the file was not read."
    return (
        f"Text follows a closing double quote on line {last_line}, so all up to there was left "
        'out. Close every quote, and write one inside quoted text as "".'
    )
