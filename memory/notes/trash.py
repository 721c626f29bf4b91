"""Moving notes into the trash, and out of it. Neither makes a revision of the note."""

from dataclasses import replace
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from audit import chain
from heartwood.errors import Forbidden
from memory import events
from memory.access import Access
from memory.models import Concern, Note, Proposal
from memory.notes.changes import (
    Change,
    PreparedChange,
    lock_note,
    prepare_change,
    store_change,
    writable_note,
)
from memory.notes.labels import (
    MAX_SUPERSEDED,
    labels_of,
    readable_among,
)
from memory.notes.oversight import Write, flag, oversee
from memory.notes.supersession import indexed_notes, successor_ids, under_lock

# Each gets a revision under the lock, and one is enough to keep a fact retired.
MAX_HEIRS = 10


def trash_note(*, access: Access, note_id: UUID, hands_on: bool = True) -> Note:
    """Move a note to the trash. Doing so again changes nothing, so a retry is safe.

    Unless it `hands_on` its links to its successors, what it superseded is current again.
    """
    note = writable_note(access, note_id, trashed=None)
    if note.current.supersedes:
        indexed_notes(access, note.space_id)
    with transaction.atomic():
        note = lock_note(access, note_id, trashed=None)
        if note.trashed_at is None:
            locked = under_lock(access, note.space_id, note.version)
            heirs = _hand_on_supersession(locked, note) if hands_on else []
            write = Write(
                action=Proposal.Action.DELETE,
                space_id=note.space_id,
                note_class=note.note_class,
                revision=note.current,
                affected=[note.id, *(heir.id for heir, _ in heirs if heir.current.protected)],
            )
            oversee(access, [write])
            for heir, prepared in heirs:
                store_change(replace(access, is_approved=True), heir, prepared)
            flag(access, note, raised=write.concerns)
            if not access.actor.is_agent:
                note.flagged_by = None
            note.trashed_at = timezone.now()
            note.save(update_fields=["trashed_at", "version", "flags", "flagged_by"])
            chain.append(events.NOTE_TRASHED, actor=access.actor, data=_identify(note))
    return note


@transaction.atomic
def restore_note(*, access: Access, note_id: UUID) -> Note:
    if access.actor.is_agent:
        raise Forbidden("Only a person may restore a note.")
    note = lock_note(access, note_id, trashed=None)
    if note.trashed_at is not None:
        note.trashed_at = None
        flag(access, note, lapsed=Concern.DELETES_OTHERS_NOTE)
        note.save(update_fields=["trashed_at", "version", "flags", "flagged_by"])
        chain.append(events.NOTE_RESTORED, actor=access.actor, data=_identify(note))
    return note


def _hand_on_supersession(access: Access, leaving: Note) -> list[tuple[Note, PreparedChange]]:
    """Deleting the middle one of three facts must not bring the oldest back."""
    retired = readable_among(access, labels_of(leaving.current)["supersedes"])
    if not retired:
        return []
    ids = successor_ids(indexed_notes(access, leaving.space_id), leaving.id)[:MAX_HEIRS]
    prepared = []
    for successor in access.notes().select_related("current").in_bulk(ids).values():
        successor.version = leaving.version
        own = labels_of(successor.current)["supersedes"]
        room = MAX_SUPERSEDED - len(own)
        change = Change(labels={"supersedes": [*own, *retired[:room]]})
        prepared.append((successor, prepare_change(access, successor, change)))
    return prepared


def _identify(note: Note) -> dict[str, str]:
    return {"note_id": str(note.id), "space_id": str(note.space_id)}
