"""CSV as spreadsheets save it: any common delimiter, and perhaps a title above the header."""

import csv
import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import count, islice

from heartwood.errors import Invalid
from memory.transfer.formats.headers import FirstRow, Header, find_header, judge_first_row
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


@dataclass(frozen=True)
class Table:
    """`unnamed` are the columns that the header leaves blank. `caption` stands above it.

    `doubt` says how its first row was read, if that was a guess.
    """

    columns: list[str]
    unnamed: set[str]
    caption: str
    doubt: str
    rows: Iterator[Record | BadRow]


def read_table(
    text: str,
    known_keys: Container[str],
    *,
    is_tsv: bool = False,
    first_row: FirstRow | None = None,
) -> Table:
    """`known_keys` help to tell the header from a title. An empty cell is left out."""
    text = unfenced(with_plain_newlines(text))
    declared = re.match(r'"?sep=(.)', text, re.IGNORECASE)
    first = 1 if declared else 0
    tops = {each: _top(text, each, first) for each in (declared[1] if declared else DELIMITERS)}
    if (header := find_header(tops, known_keys)) is None:
        raise Invalid(f"It has no header of at most {MAX_COLUMNS:,} columns near its top.")
    top = tops[header.delimiter]
    judged = judge_first_row(header, top, known_keys)
    doubt = "" if first_row else _doubt(header, judged)
    # Read as data, such a header would leave its rows unprotected.
    protects = any(plain_key(cell) in PROTECTING_KEYS for cell in header.cells)
    if (first_row or judged) is FirstRow.DATA and not protects:
        width = max(len(cells) for _, cells in top) if len(header.cells) > 1 else 1
        header = Header(header.delimiter, first, [""] * width)
    columns = _column_names(header.cells, known_keys)
    above = (cells for line, cells in top if line < header.line)
    return Table(
        columns=columns,
        unnamed={name for name, cell in zip(columns, header.cells, strict=True) if not cell},
        caption=" ".join(cell for cells in above for cell in cells if cell),
        doubt=doubt,
        rows=_records(text, header, columns, is_tsv=is_tsv or header.delimiter == "\t"),
    )


def _doubt(header: Header, judged: FirstRow | None) -> str:
    if judged is FirstRow.HEADER:
        return ""
    row = quoted(", ".join(header.cells))
    if judged is FirstRow.DATA:
        return f"It seems to have no header, so {row} is a note. If not, set first row to 'header'."
    return f"{row} was taken as its header. If that should be a note, set first row to 'data'."


def _top(text: str, delimiter: str, after: int) -> list[tuple[int, list[str]]]:
    rows = _Rows(text[: 2**20], delimiter, is_tsv=delimiter == "\t")
    return [
        (line, [cell.strip() for cell in cells])
        for line, cells in islice(rows, after, HEADER_WITHIN_ROWS)
        if isinstance(cells, list) and len(cells) <= MAX_COLUMNS
    ]


def _column_names(header: list[str], known_keys: Container[str]) -> list[str]:
    names, uses = [], Counter[str]()
    for number, cell in enumerate(header, 1):
        name = cell or f"Column {number}"
        uses[name] += 1
        if uses[name] > 1 and (plain_key(name) in known_keys or plain_key(name) in BODY_KEYS):
            raise Invalid(f"Its header has two columns named {quoted(name)}.")
        while name in names:
            name = f"{name} ({number})"
        names.append(name)
    return names


def _records(
    text: str, header: Header, columns: list[str], *, is_tsv: bool
) -> Iterator[Record | BadRow]:
    # A one-column file from a spreadsheet has commas in its text, and no quotes around them.
    delimiter = header.delimiter if len(columns) > 1 else "\x00"
    # Some programs leave out the empty cells at a row's end. A row that lacks one of these two
    # may instead have been cut short, and its note would lose its protection.
    guards = [n for n, name in enumerate(columns, 1) if plain_key(name) in PROTECTING_KEYS]
    fewest = max(guards, default=0)
    skipped = count(1)
    # A table that has no header is given a blank one, which takes no line.
    own_rows = int(any(header.cells))
    rows = _Rows(text, delimiter, is_tsv=is_tsv, after=header.line - own_rows, width=len(columns))
    for line, cells in islice(rows, own_rows, None):
        if isinstance(cells, BadRow):
            # What follows may be the rest of a cell, and not a row.
            fewest = len(columns)
            yield cells
            continue
        cells = [cell.strip() for cell in cells] if any(cells) else []
        if not any(cells) or cells == header.cells:
            if next(skipped) > MAX_EMPTY_ROWS:
                raise Invalid(f"It has more than {MAX_EMPTY_ROWS:,} empty rows.")
            continue
        if len(cells) < fewest or any(cells[len(columns) :]):
            yield BadRow(
                line,
                f"It has {len(cells)} cells, and the header {len(columns)}. Give every cell, "
                f"and put double quotes around text that holds {delimiter!r}.",
            )
        else:
            named = zip(columns, cells, strict=False)
            yield Record({name: cell for name, cell in named if cell}, line=line)


class _Rows:
    """Each row below line `after`, with the line on which it starts.

    Spreadsheets quote cells in TSV as in CSV, but databases never do. So a line that has all
    `width` cells is taken as it stands wherever its quotation marks make no sense as quoting.
    """

    def __init__(
        self, text: str, delimiter: str, *, is_tsv: bool, after: int = 0, width: int = 0
    ) -> None:
        self._text, self._delimiter, self._is_tsv, self._width = text, delimiter, is_tsv, width
        self._lines_read = after
        self._end = max((each.end() for each in islice(_LINE.finditer(text), after)), default=0)
        self._last_line = ""
        self._cells = 0

    def __iter__(self) -> Iterator[tuple[int, list[str] | BadRow]]:
        reader = self._reader()
        while first := _LINE.match(self._text, self._end):
            line, self._cells = self._lines_read + 1, 0
            cells: list[str] | BadRow
            try:
                cells = next(reader)
            except csv.Error as error:
                cells = BadRow(line, _quoting_fault(error, self._lines_read))
            if self._is_tsv and self._is_misquoted(first[0], cells):
                cells = first[0].split(self._delimiter)
                self._end, self._lines_read, reader = first.end(), line, self._reader()
            yield line, cells

    def _reader(self) -> Iterator[list[str]]:
        lines = iter(self._next_line, "")
        return csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)

    def _next_line(self) -> str:
        """The reader would make a list of a row's cells, however many."""
        if (match := _LINE.match(self._text, self._end)) is None:
            return ""
        line = self._last_line = match[0]
        self._end, self._lines_read = match.end(), self._lines_read + 1
        # A later line without a quote lies inside one cell.
        if not self._cells or '"' in line:
            self._cells += line.count(self._delimiter) + 1
        if self._cells > MAX_CELLS_A_ROW:
            raise Invalid(f"The row on line {self._lines_read} is too long to be a note.")
        return line

    def _is_misquoted(self, first_line: str, cells: list[str] | BadRow) -> bool:
        width = first_line.count(self._delimiter) + 1
        if self._width not in (0, width):
            return False
        if isinstance(cells, BadRow):
            return True
        # Two stray marks would join their cells, or their rows.
        is_last_whole = self._last_line.count(self._delimiter) + 1 == width > 1
        return is_last_whole and (len(cells) != width or any("\n" in cell for cell in cells))


def _quoting_fault(error: csv.Error, last_line: int) -> str:
    if "end of data" in str(error):
        return "A double quote opens here and never closes, so the rest of the file was not read."
    return (
        f"Text follows a closing double quote on line {last_line}, so all up to there was left "
        'out. Close every quote, and write one inside quoted text as "".'
    )
