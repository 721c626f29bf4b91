"""The tools that write, change and delete documents."""

from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from memory.access import Access
from memory.models import Scope
from memory.notes import changes, drafts
from memory.notes.drafts import MAX_NOTES_A_WRITE, Draft
from memory.notes.trash import trash_note
from memory.text.edits import BodyEdit, Operation
from memory.tools.advice import edit_reply, write_reply, write_warnings
from memory.tools.arguments import (
    Arguments,
    LabelArguments,
    idempotency_key_field,
    idempotency_key_in,
    labels_in,
    short_text,
)
from memory.tools.fields import Choice, Id, LooseList, Slug, Text
from memory.tools.lookup import MAX_REVISION, SECTION_HELP
from memory.tools.results import STORED, Status, WriteResult, WrittenNote, stored, strings
from memory.tools.tool import tool


class CreateNoteArguments(LabelArguments):
    body = Text(trim_whitespace=False, help_text="The text, as Markdown. Up to 1 MiB.")
    title = short_text("title", "Default: the first line.")
    space = Slug(required=False, help_text="Default: the personal space.")


@tool(scope=Scope.WRITE, arguments=CreateNoteArguments, result=WriteResult)
def create_note(access: Access, arguments: dict[str, Any]) -> object:
    """Store a document, such as a runbook, a decision or a summary. It never overwrites another.

    For a single fact, use remember_about_user or remember_about_project. Never store secrets.
    """
    return write_reply(drafts.create_note(access=access, draft=_draft(access, arguments)))


class CreateNotesArguments(Arguments):
    notes = LooseList(
        child=CreateNoteArguments(),
        min_length=1,
        max_length=MAX_NOTES_A_WRITE,
        help_text="Each takes the arguments of create_note.",
    )
    idempotency_key = idempotency_key_field()


class BulkResult(Status):
    notes = WrittenNote(many=True)
    warnings = strings()


@tool(scope=Scope.WRITE, arguments=CreateNotesArguments, result=BulkResult)
def create_notes(access: Access, arguments: dict[str, Any]) -> object:
    """Store up to 500 notes in order, all or none.

    They are found by keyword at once, and by meaning when whoami shows no pending_embeddings.
    """
    notes = arguments["notes"]
    if key := arguments.get("idempotency_key"):
        # The count makes a longer or shorter batch under the same key a conflict.
        notes = [
            {"idempotency_key": f"{key}\x00{number}", "batch_size": len(notes)} | note
            for number, note in enumerate(notes)
        ]
    revisions = drafts.create_notes(access=access, drafts=[_draft(access, note) for note in notes])
    return {**STORED, "notes": list(map(stored, revisions)), "warnings": write_warnings(revisions)}


def _draft(access: Access, arguments: dict[str, Any]) -> Draft:
    return Draft(
        body=arguments["body"],
        title=arguments.get("title", ""),
        space=arguments.get("space"),
        labels=labels_in(arguments),
        idempotency_key=idempotency_key_in(access, arguments, "create_note"),
    )


class EditNoteArguments(LabelArguments):
    note_id = Id(help_text="The note to change.")
    operation = Choice(
        {operation.value: operation for operation in Operation},
        required=False,
        help_text="How content changes the body, if it does.",
    )
    content = Text(
        trim_whitespace=False, allow_blank=True, required=False, help_text="The new text."
    )
    section = Text(
        max_length=1000, required=False, help_text=f"For replace_section: {SECTION_HELP}"
    )
    find = Text(
        trim_whitespace=False, required=False, help_text="For find_replace: text that occurs once."
    )
    title = short_text("title", "A new title.")
    expected_revision = serializers.IntegerField(
        min_value=1,
        max_value=MAX_REVISION,
        required=False,
        help_text="Fails if the note has changed since this one.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        operation = attrs.get("operation")
        if operation is None and attrs.get("content") == "":
            del attrs["content"]
        needs = {
            "content": operation is not None,
            "section": operation is Operation.REPLACE_SECTION,
            "find": operation is Operation.FIND_REPLACE,
        }
        for name, is_needed in needs.items():
            if is_needed and name not in attrs:
                raise ValidationError({name: [f"The operation {operation} needs it."]})
            if name in attrs and operation is None:
                problem = f"{name} needs one of: {', '.join(Operation)}."
                raise ValidationError({"operation": [problem]})
            if name in attrs and not is_needed:
                raise ValidationError({name: [f"The operation {operation} does not take it."]})
        return attrs


class EditResult(WriteResult):
    cleared = strings(help_text="The title and the labels that lost their value to an empty one.")


@tool(scope=Scope.WRITE, arguments=EditNoteArguments, result=EditResult, destructive=True)
def edit_note(access: Access, arguments: dict[str, Any]) -> object:
    """Change a note's body, title or labels. Earlier revisions are kept.

    When a fact has changed, remember the new one with `supersedes` instead. Leave out what should
    stay: "" or [] clears the title or a label.
    """
    body_edit = {k: v for k, v in arguments.items() if k in BodyEdit.__annotations__}
    change = changes.Change(
        body=BodyEdit(**body_edit) if body_edit else None,
        title=arguments.get("title"),
        labels=labels_in(arguments, empty_ones=True),
        expected_revision=arguments.get("expected_revision"),
        idempotency_key=idempotency_key_in(access, arguments, "edit_note"),
    )
    edit = changes.make_edit(access=access, note_id=arguments["note_id"], change=change)
    return edit_reply(edit.revision, changes.cleared_by(access, edit, change))


class DeleteNoteArguments(Arguments):
    note_id = Id(help_text="The note to move to the trash.")


class DeleteResult(Status):
    note_id = serializers.UUIDField()
    trashed_at = serializers.DateTimeField(help_text="If pending, when the deletion was proposed.")
    warnings = strings()


@tool(scope=Scope.WRITE, arguments=DeleteNoteArguments, result=DeleteResult, destructive=True)
def delete_note(access: Access, arguments: dict[str, Any]) -> object:
    """Move a note to the trash, where no tool finds it. A person can restore or erase it."""
    note = trash_note(access=access, note_id=arguments["note_id"])
    return {**STORED, "note_id": note.id, "trashed_at": note.trashed_at, "warnings": []}
