"""The tools that read without a query."""

from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from heartwood.classification import Level
from memory.access import Access
from memory.index.embedder import current_embedder
from memory.index.vectors import pending
from memory.models import Scope, Token
from memory.notes import listing
from memory.notes.lookup import open_note
from memory.notes.revisions import MAX_CHARS
from memory.recall.question import MAX_RESULTS
from memory.tools.arguments import Arguments, FilterArguments, Shape, filters_in
from memory.tools.fields import Id, Slug, Text
from memory.tools.results import LabelledNote, labelled, strings
from memory.tools.tool import tool

MAX_REVISION = 2**31 - 1


class GetNoteArguments(Arguments):
    note_id = Id(required=False, help_text="The note's ID. Give this or title.")
    title = Text(max_length=MAX_CHARS["title"], required=False, help_text="The exact title.")
    space = Slug(required=False, help_text="Look only in this space.")
    revision = serializers.IntegerField(
        min_value=1, max_value=MAX_REVISION, required=False, help_text="Default: the newest."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("note_id" in attrs) == ("title" in attrs):
            raise ValidationError({"note_id": ["Give either note_id or title, and not both."]})
        return attrs


class Author(Shape):
    user = serializers.CharField()
    agent = serializers.CharField(allow_null=True, help_text="Null if the person wrote it.")


class WholeNote(LabelledNote):
    body = serializers.CharField()
    supersedes = serializers.ListField(child=serializers.UUIDField())
    superseded_by = serializers.UUIDField(allow_null=True)
    written_by = Author()


@tool(scope=Scope.READ, arguments=GetNoteArguments, result=WholeNote)
def get_note(access: Access, arguments: dict[str, Any]) -> object:
    """Open one whole note by its note_id or its exact title, with its labels and who wrote it.

    Use it when a recalled result is partial, and before an edit.
    """
    opened = open_note(
        access=access,
        note_id=arguments.get("note_id"),
        title=arguments.get("title", ""),
        space=arguments.get("space"),
        number=arguments.get("revision"),
    )
    revision = opened.revision
    return labelled(access, revision) | {
        "supersedes": opened.supersedes,
        "superseded_by": opened.superseded_by,
        "written_by": {"user": revision.author.username, "agent": revision.agent_name or None},
    }


class ListNotesArguments(FilterArguments):
    limit = serializers.IntegerField(
        min_value=1, max_value=MAX_RESULTS, default=50, help_text="The most notes in one page."
    )
    cursor = Text(
        max_length=100, allow_blank=True, required=False, help_text="The last page's next_cursor."
    )


class NotePage(Shape):
    notes = LabelledNote(many=True)
    next_cursor = serializers.CharField(allow_null=True)


@tool(scope=Scope.READ, arguments=ListNotesArguments, result=NotePage)
def list_notes(access: Access, arguments: dict[str, Any]) -> object:
    """List current notes without their bodies, newest first by occurred_at, a page at a time."""
    page = listing.list_notes(
        access=access,
        filters=filters_in(arguments),
        limit=arguments["limit"],
        cursor=arguments.get("cursor"),
    )
    notes = [labelled(access, revision) for revision in page.revisions]
    return {"notes": notes, "next_cursor": page.next_cursor}


class WhoamiArguments(Arguments):
    pass


class Identity(Shape):
    agent = serializers.CharField()
    user = serializers.CharField()
    organization = serializers.CharField()
    scope = serializers.ChoiceField(Scope.values)
    clearance = serializers.ChoiceField(Level.labels)
    spaces = strings(help_text="The spaces that you may read.")
    writable_spaces = strings()
    pending_embeddings = serializers.IntegerField(help_text="Notes found only by keyword so far.")


@tool(scope=Scope.READ, arguments=WhoamiArguments, result=Identity)
def whoami(access: Access, arguments: dict[str, Any]) -> object:
    """Learn whom you act for, your rights, and the names of the spaces that you may use."""
    token = Token.objects.select_related("owner", "organization").get(id=str(access.actor.token_id))
    waiting = access.notes().filter(id__in=pending(current_embedder()).values("note_id"))
    return {
        "agent": token.name,
        "user": token.owner.username,
        "organization": token.organization.slug,
        "scope": access.scope,
        "clearance": access.actor.clearance.label,
        "spaces": [space.slug for space in access.spaces],
        "writable_spaces": [space.slug for space in access.spaces if space.can_write],
        "pending_embeddings": waiting.count(),
    }
