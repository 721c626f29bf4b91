"""The parts of replies that tools share."""

from datetime import UTC
from typing import Any
from uuid import UUID

from django.conf import settings
from django.urls import reverse
from rest_framework import serializers

from heartwood.classification import Level
from memory.access import Access
from memory.flags import flags_of
from memory.models import Kind, NoteClass, Revision
from memory.recall.outcomes import Writer
from memory.tools.arguments import Shape


def strings(**kwargs: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **kwargs)


class Author(Shape):
    user = serializers.CharField()
    agent = serializers.CharField(allow_null=True, help_text="Null if the person wrote it.")


class NoteSummary(Shape):
    note_id = serializers.UUIDField()
    revision = serializers.IntegerField()
    title = serializers.CharField()
    note_class = serializers.ChoiceField(NoteClass.values)
    kind = serializers.ChoiceField(Kind.values)
    space = serializers.CharField()
    occurred_at = serializers.DateTimeField(default_timezone=UTC)
    written_by = Author()
    source = serializers.CharField(  # type: ignore[assignment]
        help_text="Where its writer says that it came from."
    )
    flags = strings(
        help_text="Reasons for caution, such as instruction, hidden_characters, "
        "changes_others_note and possibly_outdated."
    )


class LabelledNote(NoteSummary):
    category = serializers.CharField()
    tags = strings()
    classification = serializers.ChoiceField(Level.labels)
    personal_data = serializers.BooleanField()
    subject = serializers.CharField()
    expires_at = serializers.DateTimeField(allow_null=True)
    thread = serializers.CharField()
    protected = serializers.BooleanField(help_text="If true, your changes wait for a person.")
    written_at = serializers.DateTimeField(help_text="When this revision was written.")


def labelled(access: Access, revision: Revision) -> dict[str, Any]:
    """The values of a `LabelledNote`."""
    return vars(revision) | {
        "revision": revision.number,
        "note_class": revision.note.note_class,
        "space": access.space_by_id(revision.note.space_id).slug,
        "classification": Level(revision.classification).label,
        "written_at": revision.created_at,
        "written_by": Writer(revision.author.username, revision.agent_name or None),
        "flags": flags_of(revision).names,
    }


class Citation(Shape):
    """The names under which ChatGPT's research mode looks for these."""

    id = serializers.UUIDField(help_text="The note's ID, for fetch.")
    url = serializers.CharField(help_text="Its page in the console, which needs a sign-in.")


def citation(note_id: UUID) -> dict[str, object]:
    """The values of a `Citation`."""
    return {"id": note_id, "url": settings.PUBLIC_URL + reverse("admin:note", args=[note_id])}


class Written(Shape):
    note_id = serializers.UUIDField()
    revision = serializers.IntegerField()


class Status(Shape):
    status = serializers.ChoiceField(
        ["stored", "pending"], help_text="pending: nothing changes until a person approves it."
    )
    proposal_id = serializers.UUIDField(allow_null=True, help_text="For get_proposal.")


STORED = {"status": "stored", "proposal_id": None}


class WrittenNote(Status, Written):
    """A new note that is pending has the ID that it would get, and revision 0."""


def stored(revision: Revision) -> dict[str, object]:
    """The values of a `WrittenNote`."""
    return {"note_id": revision.note_id, "revision": revision.number, **STORED}


class WriteResult(WrittenNote):
    warnings = strings()
