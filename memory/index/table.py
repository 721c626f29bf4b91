"""Notes' labels as columns, so that a filter costs one pass however many notes there are."""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memory.index.postings import Postings, Rows, renumbering
from memory.models import Kind, NoteClass
from memory.text.keywords import label_key, term_key
from memory.text.speakers import first_name_in, speaker_term

T = TypeVar("T")
Mask = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]

NEVER = np.iinfo(np.int64).max
KINDS: list[str] = Kind.values
CLASSES: list[str] = NoteClass.values

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NO_SPACE = UUID(int=0)


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def id_key(id_: UUID) -> int:
    return int.from_bytes(id_.bytes[8:], signed=True)


class NoteFacts(NamedTuple):
    """One row of a `NoteTable`, before it is packed.

    IDs, times in UTC and JSON lists are still text. Making an object of each would take most of
    the time that a large space needs to load.
    """

    note_id: str
    revision_id: str
    occurred_at: str
    expires_at: str | None = None
    is_scheduled: bool = False  # It was dated in the future when it was written.
    kind: str = Kind.SEMANTIC
    note_class: str = NoteClass.NOTE
    classification: int = 0
    category: str = ""
    tags: str = "[]"
    supersedes: str = "[]"
    thread: str = ""
    position: int = 0
    opening: str | None = None  # Of a note in a thread.
    wording: int = 0
    asks: bool = False


def _converted(convert: Callable[[Any], T], values: Sequence[Any]) -> Iterator[T]:
    """Labels repeat, so each different one is converted once."""
    return map({value: convert(value) for value in set(values)}.__getitem__, values)


def _ids(texts: Sequence[str]) -> NDArray[Any]:
    return np.frombuffer(bytes.fromhex("".join(texts).replace("-", "")), dtype="V16")


def _moments(texts: Sequence[str | None]) -> NDArray[np.int64]:
    moments = np.array([text and text.partition("+")[0] for text in texts], dtype="datetime64[us]")
    return np.where(np.isnat(moments), NEVER, moments.view(np.int64))


def _listed(key: Callable[[str], int], lists: Sequence[str]) -> Postings:
    return Postings.of(_converted(lambda text: list(map(key, json.loads(text))), lists))


def _speaker_key(first_name: str) -> int:
    return term_key(term) if (term := speaker_term(first_name)) else 0


class NoteTable:
    """It holds no text: labels are kept as keys."""

    def __init__(
        self, columns: dict[str, NDArray[Any]], *, tags: Postings, supersedes: Postings
    ) -> None:
        self.columns = columns
        self.tags = tags
        self.supersedes = supersedes

    @staticmethod
    def of(
        notes: Sequence[tuple[Any, ...]], *, space_id: UUID = _NO_SPACE, lengths: Any = 0
    ) -> "NoteTable":
        """Each of `notes` has the fields of `NoteFacts`. `lengths` count their keywords."""
        facts = dict(zip(NoteFacts._fields, zip(*notes, strict=True), strict=False))
        given = defaultdict(tuple, facts)
        given["speaker"] = tuple(first_name_in(text) if text else "" for text in given["opening"])

        def column(name: str, convert: Callable[[Any], int], dtype: Any) -> NDArray[Any]:
            return np.fromiter(_converted(convert, given[name]), dtype, len(notes))

        def thread_key(thread: str) -> int:
            return term_key(f"{space_id.int} {thread}") if thread else 0

        note_ids = _ids(given["note_id"])
        columns = {
            "note_id": note_ids,
            "revision_id": _ids(given["revision_id"]),
            "key": note_ids.view(">i8")[1::2].astype(np.int64),
            "classification": np.array(given["classification"], np.uint8),
            "kind": column("kind", KINDS.index, np.uint8),
            "class": column("note_class", CLASSES.index, np.uint8),
            "category": column("category", label_key, np.int64),
            "thread": column("thread", thread_key, np.int64),
            "space": np.full(len(notes), id_key(space_id), np.int64),
            "position": np.array(given["position"], np.int64),
            "occurred_at": _moments(given["occurred_at"]),
            "expires_at": _moments(given["expires_at"]),
            "is_scheduled": np.array(given["is_scheduled"], np.bool_),
            "length": np.full(len(notes), lengths, np.float32),
            "wording": np.array(given["wording"], np.int64),
            "asks": np.array(given["asks"], np.bool_),
            "speaker": column("speaker", _speaker_key, np.int64),
        }
        return NoteTable(
            columns,
            tags=_listed(label_key, given["tags"]),
            supersedes=_listed(lambda target: id_key(UUID(target)), given["supersedes"]),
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

    def successors_of(self, row: int) -> list[int]:
        """The notes in this table that supersede that one."""
        return list(self.supersedes.rows_with(self.value("key", row)).tolist())

    def successor_of(self, row: int) -> int | None:
        """The first of them to retire it."""
        return min(self.successors_of(row), key=self.occurred_at, default=None)

    def superseded_then(self, moment: datetime) -> Mask:
        """Which notes were retired at that moment. A successor outside this table retires none."""
        return self._retired_at <= microseconds(moment)

    def superseded_now(self, now: datetime) -> Mask:
        """A clock that steps back revives nothing: only a scheduled successor waits for it."""
        return self._retired_by_the_clock_at <= microseconds(now)

    @cached_property
    def _retired_at(self) -> NDArray[np.int64]:
        return self._earliest_of_successors(lambda: self["occurred_at"])

    @cached_property
    def _retired_by_the_clock_at(self) -> NDArray[np.int64]:
        return self._earliest_of_successors(
            lambda: np.where(self["is_scheduled"], self["occurred_at"], -NEVER)
        )

    def _earliest_of_successors(self, times: Callable[[], NDArray[Any]]) -> NDArray[np.int64]:
        moments = np.full(len(self), NEVER)
        if len(self.supersedes.keys):
            targets, starts = np.unique(self.supersedes.keys, return_index=True)
            earliest = np.minimum.reduceat(times()[self.supersedes.rows], starts)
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
