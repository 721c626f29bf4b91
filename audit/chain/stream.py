"""Streams a chain out of the database, believing nothing that the database says."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet, TextField
from django.db.models.functions import Cast

from audit.models import Entry, Log
from audit.proof.faults import Fault
from audit.proof.rows import row_hash
from audit.proof.walk import Row, Walk

# Each batch is a query of its own, so that no long read holds up a checkpoint of SQLite's journal.
BATCH_ROWS = 500


class Head(NamedTuple):
    size: int
    last_hash: str
    has_rows_beyond: bool

    def check_against(self, walk: Walk) -> None:
        if self.size == 0:
            raise Fault.in_row(0, "is missing: the chain was emptied")
        if self.has_rows_beyond:
            raise Fault.in_row(self.size, "was inserted: it lies beyond the chain's head")
        if self.last_hash != walk.last_hash:
            raise Fault.in_row(
                self.size - 1, "does not have the hash that the chain's head gives for it"
            )


class Columns(NamedTuple):
    """As text, because a damaged value would make Django's converters raise."""

    seq: int
    row: str
    hash: str
    event: str
    time: str
    user_id: str | None
    ref: str | None


def read_head(log_id: UUID) -> Head:
    beyond = Entry.objects.filter(log_id=log_id, seq__gte=OuterRef("size"))
    head = Log.objects.filter(id=log_id).values_list("size", "last_hash", Exists(beyond)).first()
    if head is None:
        raise Fault("The organization's chain was deleted from the database.", seq=0)
    if not isinstance(head[0], int):
        raise Fault("The chain's head is damaged: its size is not a whole number.")
    return Head(*head)


def read_rows(walk: Walk, *, until: int) -> Iterator[list[Row]]:
    """Take the walk on to `until` rows, and yield the checked rows in batches.

    The rows before a fault are yielded before it is raised, so that the first fault found by
    any check is the earliest.
    """
    while walk.size < until:
        end = min(walk.size + BATCH_ROWS, until)
        batch: list[Row] = []
        try:
            for columns in _fetch(walk.log_id, walk.size, end):
                batch.append(_check(walk, columns))
            if walk.size < end:
                raise missing_row(walk.log_id, walk.size)
        except Fault:
            yield batch
            raise
        yield batch


def skip_rows(walk: Walk, *, until: int) -> None:
    for _ in read_rows(walk, until=until):
        pass


def missing_row(log_id: UUID, seq: int) -> Fault:
    if Entry.objects.filter(log_id=log_id, seq__gt=seq).exists():
        return Fault.in_row(seq, "is missing: it was removed")
    return Fault.in_row(seq, "is missing, with all after it: the chain's tail was cut off")


def _fetch(log_id: UUID, start: int, end: int) -> Iterator[Columns]:
    entries = Entry.objects.filter(log_id=log_id, seq__lt=end).order_by("seq")
    if start:
        # The ranges leave no room between or below them for a row with an impossible number.
        entries = entries.filter(seq__gt=start - 1)
    return columns_of(entries)


def columns_of(entries: QuerySet[Entry]) -> Iterator[Columns]:
    as_text = [Cast(name, TextField()) for name in Columns._fields[1:]]
    return map(Columns._make, entries.values_list("seq", *as_text))


def _check(walk: Walk, columns: Columns) -> Row:
    seq = walk.size
    if columns.seq > seq:
        raise missing_row(walk.log_id, seq)
    if columns.seq < seq:
        raise Fault.in_row(seq, "has an inserted row before it")
    raw = columns.row.encode()
    try:
        row = walk.step(raw)
    except Fault:
        # An edit also breaks the row's link or syntax at times, but this names it better.
        _check_hash(seq, columns, row_hash(raw).hex())
        raise
    _check_hash(seq, columns, walk.last_hash)
    if column := column_that_disagrees(columns, row.fields):
        raise Fault.in_row(seq, f"disagrees with its indexed column {column}")
    return row


def _check_hash(seq: int, columns: Columns, actual: str) -> None:
    if columns.hash != actual:
        raise Fault.in_row(seq, "does not have its stored hash: it was edited")


def column_that_disagrees(columns: Columns, fields: dict[str, Any]) -> str | None:
    actor = fields.get("actor")
    if columns.event != fields["event"]:
        return "event"
    if not _same_time(columns.time, fields["time"]):
        return "time"
    if not isinstance(actor, dict) or not _same_id(columns.user_id, actor.get("user_id")):
        return "user_id"
    if not _same_id(columns.ref, fields.get("ref")):
        return "ref"
    return None


def _same_time(column: str, hashed: str) -> bool:
    # SQLite stores UTC without saying so.
    zoned = column if "+" in column else f"{column}Z"
    try:
        return datetime.fromisoformat(zoned) == datetime.fromisoformat(hashed)
    except ValueError:
        return False


def _same_id(column: str | None, hashed: object) -> bool:
    # SQLite stores a UUID without its hyphens.
    return column == hashed or (isinstance(hashed, str) and column == hashed.replace("-", ""))
