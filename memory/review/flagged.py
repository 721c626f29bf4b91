"""The notes that were stored with a flag, until a person has looked at them."""

from collections.abc import Iterable, Mapping
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from audit import chain
from memory import events
from memory.access import Access
from memory.index.versions import advance
from memory.models import Note


def flagged_notes(access: Access) -> QuerySet[Note]:
    """Those that an agent's write put in doubt, and that the caller can put right."""
    return _changeable(access).filter(flagged_by__isnull=False)


def state_of(note: Note) -> str:
    return f"{note.current.number}.{note.flags}"


@transaction.atomic
def record_listed(access: Access, notes: Iterable[Note]) -> None:
    """The list quotes from them."""
    if (results := _identified(notes)) or access.actor.end_user_id:
        chain.append(events.FLAGGED_SHOWN, actor=access.actor, data={"notes": results})


@transaction.atomic
def clear_flags(*, access: Access, seen: Mapping[UUID, str]) -> int:
    """Vouch for each note that is still in the state in which it was seen. Return how many."""
    notes = _changeable(access).filter(id__in=seen)
    for space_id in sorted(set(notes.values_list("space_id", flat=True))):
        advance(space_id, 0)
    cleared = [
        note
        for note in notes.select_related("current").defer("current__body")
        if (note.flags or note.flagged_by_id) and state_of(note) == seen[note.id]
    ]
    if cleared:
        Note.objects.filter(id__in=[note.id for note in cleared]).update(flags=0, flagged_by=None)
        chain.append(events.FLAGS_CLEARED, actor=access.actor, data={"notes": _identified(cleared)})
    return len(cleared)


def _identified(notes: Iterable[Note]) -> list[dict[str, str | int]]:
    return [{"note_id": str(note.id), "revision": note.current.number} for note in notes]


def _changeable(access: Access) -> QuerySet[Note]:
    space_ids = [] if access.actor.is_agent else access.writable_ids()
    return access.notes(trashed=None).filter(space_id__in=space_ids)
