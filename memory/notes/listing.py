"""Listing notes, newest first, under the same filters as a recall."""

import base64
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from django.db import transaction
from django.utils import timezone

from audit import chain
from audit.proof.rows import Value
from heartwood.errors import Invalid
from memory import events
from memory.access import Access
from memory.index.cache import readable_corpus
from memory.index.embedder import current_embedder
from memory.index.table import Mask, NoteTable, id_key
from memory.models import Note, Revision
from memory.recall.codec import without_text
from memory.recall.filtering import PASSED, screen
from memory.recall.question import Filters

# The time and the ID of the last note shown. Its position would reveal how many others exist.
_CURSOR = struct.Struct(">q16s")


@dataclass(frozen=True)
class Listing:
    revisions: list[Revision]
    next_cursor: str | None


def list_notes(
    *, access: Access, filters: Filters, limit: int, cursor: str | None = None
) -> Listing:
    table = readable_corpus(access, filters.space, current_embedder()).notes
    listed = screen(table, filters, timezone.now()) == PASSED
    if cursor:
        listed &= _after(access, table, cursor)
    rows = np.flatnonzero(listed)
    order = np.lexsort([table[column][rows] for column in ("key", "position", "occurred_at")])
    page = rows[order[::-1][:limit]].tolist()

    ids = [table.revision_id(row) for row in page]
    stored = Revision.objects.select_related("note", "author").defer("body", "properties")
    found = stored.in_bulk(ids)
    revisions = [found[each] for each in ids if each in found]
    record_titles(access, revisions, without_text(filters, access) | {"limit": limit})
    return Listing(revisions, _cursor_at(table, page[-1]) if len(rows) > limit else None)


@transaction.atomic
def record_titles(
    access: Access, revisions: Sequence[Revision], settings: dict[str, Value] | None = None
) -> None:
    chain.append(
        events.NOTES_LISTED,
        actor=access.actor,
        data={
            "settings": settings or {},
            "count": len(revisions),
            "results": [
                {"note_id": str(each.note_id), "revision": each.number} for each in revisions
            ],
        },
    )


def _cursor_at(table: NoteTable, row: int) -> str:
    packed = _CURSOR.pack(table["occurred_at"][row], table.note_id(row).bytes)
    return base64.urlsafe_b64encode(packed).decode()


def _after(access: Access, table: NoteTable, cursor: str) -> Mask:
    try:
        occurred_at, id_bytes = _CURSOR.unpack(base64.urlsafe_b64decode(cursor))
    except (ValueError, struct.error):
        raise Invalid.about("cursor", "Pass the previous reply's next_cursor unchanged.") from None
    note_id = UUID(bytes=id_bytes)
    last: Note | None = access.notes(trashed=None).filter(id=note_id).only("position").first()
    if last is None:
        # It has gone since. Repeating its contemporaries is better than skipping some.
        return np.asarray(table["occurred_at"] <= occurred_at)
    written_before = (table["position"] < last.position) | (
        (table["position"] == last.position) & (table["key"] < id_key(note_id))
    )
    return np.asarray(
        (table["occurred_at"] < occurred_at)
        | (table["occurred_at"] == occurred_at) & written_before
    )
