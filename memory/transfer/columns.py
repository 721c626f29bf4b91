"""Makes a table's row a note that reads by itself: a title, and a line for each cell."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from heartwood.errors import Invalid
from memory.notes.revisions import MAX_CHARS
from memory.text.bodies import title_from
from memory.transfer.entries import KNOWN_KEYS, ImportEntry, entry_from, format_1_entry
from memory.transfer.formats.moments import DateOrder
from memory.transfer.formats.records import BODY_KEYS, PROTECTING_KEYS, Record, Value, plain_key
from memory.transfer.formats.tables import Table

# The API's names for a note's text. Such a column is the whole text.
WHOLE_TEXT_KEYS = ("body", "fact")
# Columns of prose, which needs no name in front when it stands alone.
PROSE_KEYS = (*BODY_KEYS, "description", "details", "answer", "comment", "message", "definition")
# The likeliest first.
TITLE_KEYS = ("title", "name", "fullname", "question", "headline", "heading", "term", "summary")

_NAMING = re.compile(r"\b(?:name|title)$", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{2}")


def same_column(one: str, other: str) -> bool:
    return (plain_key(one) or one) == (plain_key(other) or other)


class Columns:
    """What each column of one table is for. A choice that names none of them is passed over."""

    def __init__(
        self, table: Table, rows: Sequence[Record], *, text: Sequence[str] = (), title: str = ""
    ) -> None:
        used = {name for row in rows for name in row.fields} - _row_numbers(table, rows)
        self.names = [name for name in table.columns if name in used or name not in table.unnamed]
        self._unnamed = table.unnamed
        self._outer_lines = {rows[0].line, rows[-1].line} if len(rows) > 2 else set()
        plain = self._plain = [name for name in self.names if plain_key(name) not in KNOWN_KEYS]
        whole = self._called(WHOLE_TEXT_KEYS)[:1]
        self._chosen = self._called(text)
        self._text = self._chosen or whole or plain

        # Choices play no part in what a row is known by, so they can differ between imports.
        self._is_one_text = bool(whole) or (len(plain) == 1 and plain_key(plain[0]) in BODY_KEYS)
        naming = self._called(TITLE_KEYS) or [name for name in plain if _NAMING.search(name)]
        self._naming = naming[0] if naming else ""
        self._uses = Counter(str(row.fields.get(self._naming, "")) for row in rows)

        # That of a ticket or a mail is its title.
        candidates = [*self._called(["subject"]), *plain]
        guesses = naming or ([] if self._is_one_text else _leading(candidates, rows))
        self._title = next(iter([*self._called([title]), *guesses]), "")

    def entry(self, row: Record, order: DateOrder | None) -> ImportEntry:
        cells = {name: str(cell) for name, cell in row.fields.items() if name in self.names}
        title, shown = cells.get(self._title, ""), self._shown(cells)
        if len(title) > MAX_CHARS["title"]:
            title, shown = title_from(title), list(dict.fromkeys([self._title, *shown]))
        titles = [name for name in cells if plain_key(name) == "title"]
        # A blank still has its name checked, which may be a slip for one that protects the note.
        spent = {name for name in (*shown, *titles) if plain_key(name) not in PROTECTING_KEYS}
        fields = {name: "" if name in spent else cells[name] for name in cells if name != "body"}
        text = self._as_text(cells, shown)
        entry = entry_from(replace(row, fields={**fields, "body": text}), order)
        entry.title = title if self._title in titles else " ".join(title.split())
        others = {*entry.properties, "body", *titles} - {*shown, self._title}
        entry.properties = {name: cell for name, cell in cells.items() if name in others}
        if self._is_stray(row):
            entry.warnings.append(
                "It may be a line of units or totals, but becomes a note like any other row."
            )
        return entry

    def text_only_entry(self, row: Record, order: DateOrder | None) -> ImportEntry | None:
        """The row as earlier releases stored it: one cell as its text, the others as properties."""
        cells = {name: cell for name, cell in row.fields.items() if name not in self._unnamed}
        return format_1_entry(replace(row, fields=cells), order)

    def key(self, row: Record) -> list[str] | None:
        """What a row without an ID is known by: a name that no other has, or else all its cells.

        None if that is its text alone.
        """
        if self._is_one_text:
            return None
        name = str(row.fields.get(self._naming, ""))
        if name and self._uses[name] == 1:
            return [name]
        return sorted(f"{each}\x00{row.fields[each]}" for each in self.names if each in row.fields)

    def _is_stray(self, row: Record) -> bool:
        """The first or last row, if it is mostly empty and lacks the title that rows have here."""
        is_sparse = len(row.fields) * 2 <= len(self.names)
        lacks_title = bool(self._title) and self._title not in row.fields
        return row.line in self._outer_lines and is_sparse and lacks_title

    def _called(self, wanted: Sequence[str]) -> list[str]:
        found = (name for each in wanted for name in self.names if same_column(name, each))
        return list(dict.fromkeys(found))

    def _shown(self, cells: Mapping[str, str]) -> list[str]:
        """A row with nothing in its text columns may still say something."""
        for names in (self._text, self._plain, [self._title], [] if self._plain else self.names):
            if shown := [name for name in names if name in cells]:
                return shown
        raise Invalid("It has only labels, and no text.")

    def _as_text(self, cells: Mapping[str, str], names: list[str]) -> str:
        if len(names) == 1 and (
            len(self.names) == 1
            or names == self._chosen
            or plain_key(names[0]) in (*PROSE_KEYS, "title")
        ):
            return cells[names[0]]
        gap = "\n\n" if any("\n" in cells[name] for name in names) else "\n"
        return gap.join(_named(name, cells[name]) for name in names)


def _named(name: str, cell: str) -> str:
    label = " ".join(name.split())
    label += "" if label.endswith((":", "?")) else ":"
    return f"{label}\n{cell}" if "\n" in cell else f"{label} {cell}"


def _leading(plain: list[str], rows: Sequence[Record]) -> list[str]:
    """The first column of words that mostly tell the rows apart, or else the first of words."""

    def cells(name: str) -> list[Value]:
        return [row.fields[name] for row in rows if _WORD.search(str(row.fields.get(name, "")))]

    worded = [name for name in plain[:5] if len(cells(name)) * 2 > len(rows)]
    return [name for name in worded if len(set(map(str, cells(name)))) * 2 > len(rows)] or worded


def _row_numbers(table: Table, rows: Sequence[Record]) -> set[str]:
    """The unnamed first column in which pandas and R count the rows."""
    first = table.columns[0]
    cells = (str(row.fields.get(first, "")) for row in rows)
    counts = first in table.unnamed and all(cell.isdigit() and len(cell) < 8 for cell in cells)
    return {first} if counts and rows and rows[0].fields[first] in ("0", "1") else set()
