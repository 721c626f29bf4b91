"""The parts of replies that tools share."""

from datetime import UTC
from typing import Any

from rest_framework import serializers

from heartwood.classification import Level
from memory.access import Access
from memory.models import Kind, NoteClass, Revision
from memory.tools.arguments import Shape


def strings(**kwargs: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **kwargs)


class NoteSummary(Shape):
    note_id = serializers.UUIDField()
    revision = serializers.IntegerField()
    title = serializers.CharField()
    note_class = serializers.ChoiceField(NoteClass.values)
    kind = serializers.ChoiceField(Kind.values)
    space = serializers.CharField()
    occurred_at = serializers.DateTimeField(default_timezone=UTC)


class LabelledNote(NoteSummary):
    category = serializers.CharField()
    tags = strings()
    classification = serializers.ChoiceField(Level.labels)
    personal_data = serializers.BooleanField()
    subject = serializers.CharField()
    expires_at = serializers.DateTimeField(allow_null=True)
    thread = serializers.CharField()
    written_at = serializers.DateTimeField(help_text="When this revision was written.")


def labelled(access: Access, revision: Revision) -> dict[str, Any]:
    """The values of a `LabelledNote`."""
    return vars(revision) | {
        "revision": revision.number,
        "note_class": revision.note.note_class,
        "space": access.space_by_id(revision.note.space_id).slug,
        "classification": Level(revision.classification).label,
        "written_at": revision.created_at,
    }


class Written(Shape):
    note_id = serializers.UUIDField()
    revision = serializers.IntegerField()


class WriteResult(Written):
    warnings = strings()
