"""A person's choice between two facts that seem to conflict."""

from enum import StrEnum
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from audit import chain
from heartwood.errors import Forbidden, Invalid, Stale
from heartwood.seen import ANYTHING, Seen
from memory import events
from memory.access import Access
from memory.index.vectors import embed_rest
from memory.index.versions import advance
from memory.models import KeptPair, Note, Passage
from memory.notes.changes import Change, prepare_change, store_change
from memory.notes.conflicts import fact_of, state_of
from memory.notes.labels import MAX_SUPERSEDED, labels_of
from memory.notes.supersession import indexed_notes, under_lock
from memory.recall.pairs import kept_among, key_of

OVERTAKEN = "Nothing was done, because these facts were changed or settled meanwhile."


class Keep(StrEnum):
    NEWER = "newer"
    OLDER = "older"
    BOTH = "both"


def settle_conflict(
    *, access: Access, older_id: UUID, newer_id: UUID, keep: Keep, seen: Seen = ANYTHING
) -> tuple[Note, Note]:
    """The one that is kept supersedes the other, in a new revision. Returns it first."""
    space_id = _writable_pair(access, older_id, newer_id)[0].space_id
    indexed_notes(access, space_id)
    with transaction.atomic():
        version = advance(space_id)
        access = under_lock(access, space_id, version)
        older, newer = _writable_pair(access, older_id, newer_id)
        key = key_of(*(fact_of(each.current, each.current.body) for each in (older, newer)))
        seen.require(state_of(older.current, newer.current), otherwise=OVERTAKEN)
        if not _is_open(access, older, newer, key):
            raise Stale(OVERTAKEN)
        if keep is Keep.BOTH:
            KeptPair.objects.create(key=key, older=older, newer=newer)
            chain.append(events.CONFLICT_DISMISSED, actor=access.actor, data=_named(older, newer))
            return older, newer
        kept, retired = (newer, older) if keep is Keep.NEWER else (older, newer)
        kept.version = version
        fresh = _supersede(access, kept, retired)
    embed_rest(kept.id, fresh)
    return kept, retired


@transaction.atomic
def reopen_conflict(*, access: Access, older_id: UUID, newer_id: UUID) -> None:
    """Take back the choice of both. Doing so again changes nothing."""
    older, newer = _writable_pair(access, older_id, newer_id)
    deleted, _ = KeptPair.objects.filter(older=older, newer=newer).delete()
    if deleted:
        chain.append(events.CONFLICT_REOPENED, actor=access.actor, data=_named(older, newer))


def _writable_pair(access: Access, older_id: UUID, newer_id: UUID) -> tuple[Note, Note]:
    if access.actor.is_agent:
        raise Forbidden("Only a person may settle a conflict.")
    older, newer = (access.note(each, trashed=None) for each in (older_id, newer_id))
    if older == newer or older.space_id != newer.space_id:
        raise Invalid("Choose two facts of one space.")
    access.require_write(access.space_by_id(older.space_id))
    return older, newer


def _is_open(access: Access, older: Note, newer: Note, key: int) -> bool:
    notes, now = indexed_notes(access, older.space_id), timezone.now()
    is_retired = notes.superseded_now(now)
    for note in (older, newer):
        row, expires_at = notes.row_of(note.id), note.current.expires_at
        if row is None or is_retired[row] or (expires_at and expires_at < now):
            return False
    return not kept_among([key], notes)


def _supersede(access: Access, kept: Note, retired: Note) -> list[Passage]:
    already = labels_of(kept.current)["supersedes"]
    if len(already) >= MAX_SUPERSEDED:
        raise Invalid("That fact can supersede no more notes. Move the other to the trash instead.")
    # Or an agent could rewrite what now stands in a protected fact's place.
    protected = kept.current.protected or retired.current.protected
    change = Change(labels={"supersedes": [*already, retired.id], "protected": protected})
    prepared = prepare_change(access, kept, change)
    store_change(access, kept, prepared)
    return prepared.fresh


def _named(older: Note, newer: Note) -> dict[str, str]:
    return {"older_id": str(older.id), "newer_id": str(newer.id), "space_id": str(older.space_id)}
