"""Writing, editing, reverting, trashing and restoring notes."""

from functools import partial
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from heartwood.console.addresses import asked_in, sealed_address
from heartwood.console.errors import refusals_on
from heartwood.console.pages import go_to
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import Conflict, Invalid, Stale
from memory.access import Access, OpenSpace
from memory.console.notes.detail import MAX_REVISION, changes_between
from memory.console.notes.forms import EditNoteForm, NewNoteForm
from memory.console.notes.markdown import render_markdown
from memory.console.reach import tell_reach, why_closed
from memory.console.whose import access_of
from memory.models import Note, Revision
from memory.notes.changes import edit_note, require_revision, revert_note
from memory.notes.drafts import create_note
from memory.notes.lookup import open_note
from memory.notes.revisions import secrets_in
from memory.notes.trash import restore_note, trash_note

PREFILLED = (
    *("title", "body", "space", "note_class"),
    *("kind", "category", "tags", "classification", "occurred_at"),
)


class RevisionForm(forms.Form):
    number = forms.IntegerField(min_value=1, max_value=MAX_REVISION)


def new_note(request: ConsoleRequest) -> HttpResponse:
    """Another page fills the form in by a POST with `prefill`, which keeps words out of URLs."""
    access = access_of(request)
    if "prefill" in (asked := asked_in(request)):
        given = {name: asked[name] for name in PREFILLED if asked.get(name)}
        address = sealed_address(request, request.path, asked)
        return _editor(request, {"form": NewNoteForm(access, None, given), "reload_as": address})
    form = NewNoteForm(access, request.POST or None, {"space": request.GET.get("space")})
    if form.is_valid():
        with refusals_on(form):
            draft = form.draft()
            revision = create_note(access=access, draft=draft)
            why_not = partial(_why_not_recalled, revision, access.space_to_write(draft.space))
            done = "Saved in this end user’s memory." if access.actor.end_user_id else "Saved."
            tell_reach(request, done, they="can recall it now", why_not=why_not)
            _warn_of_secrets(request, revision)
            return go_to(request, _after_saving(request) or _page_of(revision))
    return _editor(request, {"form": form})


def edit(request: ConsoleRequest, note_id: UUID) -> HttpResponse:
    access = access_of(request)
    if request.method != "POST":
        note = open_note(access=access, note_id=note_id).note
        access.require_write(access.space_by_id(note.space_id))
        return _editor(request, {"form": EditNoteForm(access, None, note.current), "note": note})
    try:
        return _save(request, access, access.note(note_id, trashed=None))
    except Stale:
        return _editor(request, _overtaken(request, access, note_id))


def preview(request: ConsoleRequest) -> HttpResponse:
    html = render_markdown(request.POST.get("body", ""))
    return render(request, "console/notes/preview.html", {"html": html})


def revert(request: ConsoleRequest, note_id: UUID) -> HttpResponse:
    form = RevisionForm(request.POST)
    if not form.is_valid():
        raise Invalid("Choose the revision to revert to in the note's history.")
    access, number = access_of(request), form.cleaned_data["number"]
    saved = revert_note(access=access, note_id=note_id, number=number, seen=request.seen)
    messages.success(request, f"Revision {saved.number} now says what revision {number} said.")
    return redirect("admin:note", note_id)


def move_to_trash(request: ConsoleRequest, note_id: UUID) -> HttpResponse:
    trash_note(access=access_of(request), note_id=note_id)
    return redirect("admin:note", note_id)


def restore(request: ConsoleRequest, note_id: UUID) -> HttpResponse:
    restore_note(access=access_of(request), note_id=note_id)
    messages.success(request, "Restored from the trash.")
    return redirect("admin:note", note_id)


def _save(request: ConsoleRequest, access: Access, note: Note) -> HttpResponse:
    # What was touched is judged against this revision, so the form must have shown the same.
    require_revision(request.seen, note.current)
    form = EditNoteForm(access, request.POST, note.current)
    if form.is_valid():
        with refusals_on(form):
            if note.trashed_at:
                raise Conflict("This note was moved to the trash. Restore it, then save again.")
            saved = edit_note(access=access, note_id=note.id, change=form.change(request.seen))
            if saved.number == note.current.number:
                messages.info(request, "Nothing had changed.")
                return go_to(request, _after_cancelling(request) or _page_of(saved))
            messages.success(request, "Saved.")
            _warn_of_secrets(request, saved)
            return go_to(request, _after_saving(request) or _page_of(saved))
    return _editor(request, {"form": form, "note": note})


def _overtaken(request: ConsoleRequest, access: Access, note_id: UUID) -> dict[str, Any]:
    """Keep what was typed, take the rest from the newer revision, and show what that changed."""
    note = open_note(access=access, note_id=note_id, trashed=None).note
    seen = RevisionForm({"number": request.seen.state})
    opened = access.revisions(note).filter(**seen.cleaned_data).first() if seen.is_valid() else None
    return {
        "form": EditNoteForm.caught_up(access, request.POST, opened=opened, current=note.current),
        "note": note,
        "changes": changes_between(access, opened, note.current),
    }


def _editor(request: ConsoleRequest, context: dict[str, Any]) -> HttpResponse:
    ways_out = {"next": _after_saving(request), "cancel": _after_cancelling(request)}
    return render(request, "console/notes/form.html", context | ways_out)


def _why_not_recalled(revision: Revision, space: OpenSpace, agent: Access) -> str:
    if revision.expires_at and revision.expires_at < timezone.now():
        return "it has already expired"
    return why_closed(agent, revision.classification, space)


def _warn_of_secrets(request: ConsoleRequest, revision: Revision) -> None:
    if kinds := secrets_in(revision):
        messages.warning(
            request,
            f"This note seems to hold a secret ({', '.join(kinds)}). If so, replace the secret and "
            "erase the note: editing it out would leave it in the history.",
        )


def _page_of(revision: Revision) -> str:
    return reverse("admin:note", args=[revision.note_id])


def _after_saving(request: ConsoleRequest) -> str:
    path = asked_in(request).get("next") or request.GET.get("next", "")
    return path if path.startswith(reverse("admin:index")) and path.isprintable() else ""


def _after_cancelling(request: ConsoleRequest) -> str:
    """The same page, without the query that tells it that a note was saved."""
    return _after_saving(request).partition("?")[0]
