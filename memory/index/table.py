"""Notes' labels as columns, so that a filter costs one pass however many notes there are."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, Self
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memory.models import Kind, NoteClass
from memory.text.keywords import label_key, term_key

Rows = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]

ABSENT = -1
NEVER = np.iinfo(np.int64).max
KINDS: list[str] = Kind.values
CLASSES: list[str] = NoteClass.values

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def id_key(id_: UUID) -> int:
    return int.from_bytes(id_.bytes[8:], signed=True)


@dataclass(frozen=True)
class Postings:
    """Which rows have which key: pairs sorted by key. A pair may repeat."""

    keys: NDArray[np.int64]
    rows: NDArray[np.int32]

    @classmethod
    def sorted(cls, keys: NDArray[np.int64], rows: Rows) -> Self:
        order = np.argsort(keys, kind="stable")
        return cls(keys[order], rows[order].astype(np.int32, copy=False))

    @classmethod
    def of(cls, keys_by_row: Iterable[Iterable[int]]) -> Self:
        pairs = [(key, row) for row, keys in enumerate(keys_by_row) for key in keys]
        keys, rows = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        return cls.sorted(keys, rows)

    @classmethod
    def join(cls, parts: Sequence["Postings"], sizes: Sequence[int], new_rows: Rows) -> Self:
        """Lay the parts' rows end to end, and renumber them. `ABSENT` drops a row."""
        starts = np.cumsum([0, *sizes[:-1]])
        rows = np.concatenate(
            [new_rows[start:].take(part.rows) for part, start in zip(parts, starts, strict=True)]
        )
        kept = rows != ABSENT
        return cls.sorted(np.concatenate([part.keys for part in parts])[kept], rows[kept])

    def rows_with(self, key: int) -> NDArray[np.int32]:
        return self.rows[self.keys.searchsorted(key) : self.keys.searchsorted(key, "right")]

    @property
    def nbytes(self) -> int:
        return self.keys.nbytes + self.rows.nbytes


def renumbering(chosen: Rows, total: int) -> NDArray[np.intp]:
    """For each of `total` old rows, its place in `chosen`, or `ABSENT`."""
    new_rows = np.full(total, ABSENT, dtype=np.intp)
    new_rows[chosen] = np.arange(len(chosen))
    return new_rows


class NoteFacts(NamedTuple):
    """One row of a `NoteTable`, before it is packed."""

    note_id: UUID
    revision_id: UUID
    occurred_at: datetime
    kind: str = Kind.SEMANTIC
    note_class: str = NoteClass.NOTE
    classification: int = 0
    category: str = ""
    tags: Sequence[str] = ()
    supersedes: Sequence[UUID] = ()
    expires_at: datetime | None = None
    thread: str = ""  # Unique over all spaces.
    space: int = 0  # The `id_key` of its ID.
    position: int = 0
    length: int = 0
    asks: bool = False
    speaker: str = ""


class NoteTable:
    """It holds no text: labels are kept as keys."""

    def __init__(
        self, columns: dict[str, NDArray[Any]], *, tags: Postings, supersedes: Postings
    ) -> None:
        self.columns = columns
        self.tags = tags
        self.supersedes = supersedes

    @staticmethod
    def of(notes: Sequence[NoteFacts]) -> "NoteTable":
        def column(values: Iterable[object], dtype: Any) -> NDArray[Any]:
            return np.array(list(values), dtype=dtype)

        columns = {
            "note_id": column((note.note_id.bytes for note in notes), "V16"),
            "revision_id": column((note.revision_id.bytes for note in notes), "V16"),
            "key": column((id_key(note.note_id) for note in notes), np.int64),
            "classification": column((note.classification for note in notes), np.uint8),
            "kind": column((KINDS.index(note.kind) for note in notes), np.uint8),
            "class": column((CLASSES.index(note.note_class) for note in notes), np.uint8),
            "category": column((label_key(note.category) for note in notes), np.int64),
            "thread": column(
                ((note.thread and term_key(note.thread)) or 0 for note in notes), np.int64
            ),
            "space": column((note.space for note in notes), np.int64),
            "position": column((note.position for note in notes), np.int64),
            "occurred_at": column((microseconds(note.occurred_at) for note in notes), np.int64),
            "expires_at": column(
                (microseconds(note.expires_at) if note.expires_at else NEVER for note in notes),
                np.int64,
            ),
            "length": column((note.length for note in notes), np.float32),
            "asks": column((note.asks for note in notes), np.bool_),
            "speaker": column(
                (term_key(note.speaker) if note.speaker else 0 for note in notes), np.int64
            ),
        }
        return NoteTable(
            columns,
            tags=Postings.of(map(label_key, note.tags) for note in notes),
            supersedes=Postings.of(map(id_key, note.supersedes) for note in notes),
        )

    def __len__(self) -> int:
        return len(self.columns["key"])

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.columns[column]

    def value(self, column: str, row: int) -> Any:
        return self.columns[column].item(row)

    def note_id(self, row: int) -> UUID:
        return UUID(bytes=self.value("note_id", row))

    def revision_id(self, row: int) -> UUID:
        return UUID(bytes=self.value("revision_id", row))

    def occurred_at(self, row: int) -> datetime:
        return _EPOCH + timedelta(microseconds=self.value("occurred_at", row))

    def row_of(self, note_id: UUID) -> int | None:
        rows = np.flatnonzero(self["key"] == id_key(note_id)).tolist()
        return next((row for row in rows if self.note_id(row) == note_id), None)

    def successor_of(self, row: int) -> int | None:
        """The first note in this table to retire that one."""
        successors = self.supersedes.rows_with(self.value("key", row)).tolist()
        return min(successors, key=self.occurred_at, default=None)

    @cached_property
    def superseded_at(self) -> NDArray[np.int64]:
        """When each note is retired. A successor outside this table retires nothing."""
        moments = np.full(len(self), NEVER)
        if len(self.supersedes.keys):
            targets, starts = np.unique(self.supersedes.keys, return_index=True)
            earliest = np.minimum.reduceat(self["occurred_at"][self.supersedes.rows], starts)
            retired = np.flatnonzero(np.isin(self["key"], targets))
            moments[retired] = earliest[targets.searchsorted(self["key"][retired])]
        return moments

    @property
    def nbytes(self) -> int:
        columns = sum(column.nbytes for column in self.columns.values())
        return columns + self.tags.nbytes + self.supersedes.nbytes


class Selection(NoteTable):
    """Chosen rows of several tables laid end to end.

    One is made after every write, and most calls scan few columns, so each is copied on first use.
    """

    def __init__(self, tables: Sequence[NoteTable], chosen: Rows) -> None:
        sizes = [len(table) for table in tables]
        self._tables = tables
        self._starts = [0, *accumulate(sizes)]
        self._chosen = chosen
        self.new_rows = renumbering(chosen, sum(sizes))
        super().__init__(
            {},
            tags=Postings.join([table.tags for table in tables], sizes, self.new_rows),
            supersedes=Postings.join([table.supersedes for table in tables], sizes, self.new_rows),
        )

    def __len__(self) -> int:
        return len(self._chosen)

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in self.columns:
            whole = np.concatenate([table[column] for table in self._tables])
            self.columns[column] = whole.take(self._chosen)
        return self.columns[column]

    def value(self, column: str, row: int) -> Any:
        source_row = self._chosen.item(row)
        number = bisect_right(self._starts, source_row) - 1
        return self._tables[number].columns[column].item(source_row - self._starts[number])

    def copy(self) -> NoteTable:
        """A table that no longer keeps its sources in memory."""
        columns = {name: self[name] for name in self._tables[0].columns}
        return NoteTable(columns, tags=self.tags, supersedes=self.supersedes)
