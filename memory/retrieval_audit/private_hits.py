"""Tells an end user's own notes from shared ones, which the audit cannot do by itself."""

from collections.abc import Iterable
from uuid import UUID

from audit.models.retrieval import Call
from memory.models import Note


def mark_private(calls: Iterable[Call]) -> None:
    """Marks each call's first result and its lead. Nothing else is counted across end users."""
    hits = [
        (hit, call.end_user_id)
        for call in calls
        for hit in (*call.hits[:1], call.lead)
        if hit and call.end_user_id
    ]
    notes = Note.objects.filter(id__in={hit["note_id"] for hit, _ in hits})
    spaces = dict(notes.values_list("id", "space_id"))
    for hit, end_user_id in hits:
        if spaces.get(UUID(hit["note_id"])) == end_user_id:
            hit["is_private"] = True
