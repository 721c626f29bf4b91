"""A fact that is remembered again in the same words gets a successor, but is still that fact."""

from datetime import datetime

from django.utils import timezone

from memory.access import Access
from memory.models import Note


def latest_confirmation(access: Access, note: Note, *, as_of: datetime | None) -> Note:
    """The note that says the same in its place at that time, which may be the note itself."""
    alike = access.notes().filter(
        space_id=note.space_id,
        current__fingerprint=note.current.fingerprint,
        current__subject=note.current.subject,
        current__occurred_at__lte=as_of or timezone.now(),
    )
    successors = {
        retired: successor_id
        for successor_id, supersedes in alike.values_list("id", "current__supersedes")
        for retired in supersedes
    }
    latest_id = note.id
    while successor_id := successors.pop(str(latest_id), None):
        latest_id = successor_id
    if latest_id == note.id:
        return note
    latest = alike.filter(id=latest_id).select_related("current").defer("current__body")
    return latest.first() or note
