"""The tools that read without a query."""

from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from heartwood.classification import Level
from heartwood.errors import Invalid
from memory.access import Access
from memory.index.embedder import current_embedder
from memory.index.vectors import pending
from memory.models import Scope, Token
from memory.notes import listing
from memory.notes.lookup import open_note
from memory.notes.revisions import MAX_CHARS
from memory.recall.question import MAX_RESULTS
from memory.text.properties import read_properties
from memory.text.sections import find_section
from memory.tools.arguments import Arguments, FilterArguments, Shape, filters_in
from memory.tools.fields import Id, Slug, Text
from memory.tools.results import Citation, LabelledNote, citation, labelled, strings
from memory.tools.tool import tool

MAX_REVISION = 2**31 - 1
SECTION_HELP = 'a heading, or a path such as "Deploy > Steps".'


class GetNoteArguments(Arguments):
    note_id = Id(required=False, help_text="Give this or title.")
    title = Text(max_length=MAX_CHARS["title"], required=False, help_text="The exact title.")
    space = Slug(required=False, help_text="Look only in this space.")
    revision = serializers.IntegerField(
        min_value=1, max_value=MAX_REVISION, required=False, help_text="Default: the newest."
    )
    section = Text(max_length=1000, required=False, help_text=f"Only this section: {SECTION_HELP}")
    offset = serializers.IntegerField(min_value=0, default=0, help_text="Characters to skip.")
    limit_chars = serializers.IntegerField(min_value=1, required=False, help_text="Default: all.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("note_id" in attrs) == ("title" in attrs):
            raise ValidationError({"note_id": ["Give either note_id or title, and not both."]})
        return attrs


class WholeNote(LabelledNote):
    body = serializers.CharField(help_text="The text, or the part of it that was asked for.")
    next_offset = serializers.IntegerField(
        allow_null=True, help_text="The offset at which to read on. Null at the end."
    )
    total_chars = serializers.IntegerField(help_text="The length of the note or the section.")
    properties = serializers.DictField(help_text="The keys of an imported note that are no labels.")
    supersedes = serializers.ListField(child=serializers.UUIDField())
    superseded_by = serializers.UUIDField(allow_null=True)


@tool(scope=Scope.READ, arguments=GetNoteArguments, result=WholeNote)
def get_note(access: Access, arguments: dict[str, Any]) -> object:
    """Open one note, with its labels and who wrote it.

    Use it when a recalled result is partial, and before an edit. If the note is long, ask for one
    `section`, or give `limit_chars` and read on from `next_offset`.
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
        **_part_of(revision.body, arguments),
        "properties": read_properties(revision.properties),
        "supersedes": opened.supersedes,
        "superseded_by": opened.superseded_by,
    }


def _part_of(text: str, arguments: dict[str, Any]) -> dict[str, object]:
    if name := arguments.get("section"):
        section = find_section(text, name, instead="offset and limit_chars, without section")
        text = text[section.start : section.end]
    start = arguments["offset"]
    if start > len(text):
        whole = "section" if name else "note"
        raise Invalid.about("offset", f"The {whole} has only {len(text)} characters.")
    end = start + arguments.get("limit_chars", len(text))
    return {
        "body": text[start:end],
        "next_offset": end if end < len(text) else None,
        "total_chars": len(text),
    }


class FetchArguments(Arguments):
    id = Id(help_text="From a search result.")


class NoteMetadata(LabelledNote):
    superseded_by = serializers.UUIDField(allow_null=True)


class FetchedNote(Citation):
    title = serializers.CharField()
    text = serializers.CharField(help_text="The whole note.")
    metadata = NoteMetadata()


@tool(scope=Scope.READ, arguments=FetchArguments, result=FetchedNote)
def fetch(access: Access, arguments: dict[str, Any]) -> object:
    """Get a search result's whole text, and a URL to cite. For part of a note, use get_note."""
    opened = open_note(access=access, note_id=arguments["id"])
    revision = opened.revision
    return citation(revision.note_id) | {
        "title": revision.title,
        "text": revision.body,
        "metadata": labelled(access, revision) | {"superseded_by": opened.superseded_by},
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
    app = serializers.CharField(allow_null=True, help_text="If set, you serve its end user.")
    scope = serializers.ChoiceField(Scope.values)
    clearance = serializers.ChoiceField(Level.labels)
    spaces = strings(help_text="The spaces that you may read.")
    writable_spaces = strings()
    timezone = serializers.CharField(help_text="The user's, in which a query's dates are read.")
    pending_embeddings = serializers.IntegerField(help_text="Notes found only by keyword so far.")


@tool(scope=Scope.READ, arguments=WhoamiArguments, result=Identity, needs_end_user=False)
def whoami(access: Access, arguments: dict[str, Any]) -> object:
    """Learn whom you act for, your rights, and the names of the spaces that you may use."""
    token = Token.objects.select_related("owner", "organization").get(id=str(access.actor.token_id))
    waiting = access.notes().filter(id__in=pending(current_embedder()).values("note_id"))
    return {
        "agent": token.name,
        "user": token.owner.username,
        "organization": token.organization.slug,
        "app": token.app and token.app.name,
        "scope": access.scope,
        "clearance": access.actor.clearance.label,
        "spaces": [space.slug for space in access.spaces],
        "writable_spaces": [space.slug for space in access.spaces if space.can_write],
        "timezone": access.timezone,
        "pending_embeddings": waiting.count(),
    }
