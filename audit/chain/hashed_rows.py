"""Chain rows for showing: only what was hashed, and whatever has been done to the database."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from audit.chain.stream import Columns, column_that_disagrees, columns_of
from audit.chain.undecodable import replacing_bad_text
from audit.models import Entry
from audit.proof.faults import Fault
from audit.proof.rows import row_hash
from audit.proof.walk import parse_row


@dataclass(frozen=True)
class HashedRow:
    """A row that is not even in a row's shape has no `fields`, and no `time`.

    One that `is_intact` agrees with its stored hash and columns. That is no proof: for one, ask
    `inclusion.standing_of`.
    """

    log_id: UUID
    seq: int
    text: str
    hash: str
    fields: dict[str, Any]
    time: datetime | None
    is_intact: bool

    @property
    def event(self) -> str:
        return str(self.fields.get("event", ""))

    @property
    def actor(self) -> dict[str, Any]:
        return dict(self.fields.get("actor", {}))

    @property
    def data(self) -> dict[str, Any]:
        return dict(self.fields.get("data", {}))


def hashed_rows(log_id: UUID, entries: QuerySet[Entry]) -> list[HashedRow]:
    """`entries` are of that one chain. A row without a possible number has no place to be shown."""
    with replacing_bad_text():
        found = list(columns_of(entries))
    return [_read(log_id, each) for each in found if isinstance(each.seq, int) and each.seq >= 0]


def hashed_row(log_id: UUID, seq: int) -> HashedRow | None:
    return next(iter(hashed_rows(log_id, Entry.objects.filter(log_id=log_id, seq=seq))), None)


def _read(log_id: UUID, columns: Columns) -> HashedRow:
    digest = row_hash(columns.row.encode()).hex()
    fields, time = _parse(columns)
    is_intact = (
        bool(fields)
        and (digest, fields["log"], fields["seq"]) == (columns.hash, str(log_id), columns.seq)
        and not column_that_disagrees(columns, fields)
    )
    return HashedRow(log_id, columns.seq, columns.row, digest, fields, time, is_intact)


def _parse(columns: Columns) -> tuple[dict[str, Any], datetime | None]:
    with suppress(Fault, ValueError, RecursionError):
        fields = parse_row(columns.row.encode(), columns.seq)
        if "\\ud" in columns.row.lower():
            # JSON can spell half a character, which no page could then encode.
            json.dumps(fields, ensure_ascii=False).encode()
        time = datetime.fromisoformat(fields["time"])
        if time.tzinfo is UTC and all(isinstance(fields.get(k), dict) for k in ("actor", "data")):
            return fields, time
    return {}, None
