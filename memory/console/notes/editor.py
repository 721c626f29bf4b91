"""Writing, editing, reverting, trashing and restoring notes."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from heartwood.console.errors import refusals_on
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import Conflict, Invalid
from memory.access import Access, access_for_member
from memory.console.notes.detail import MAX_REVISION, changes_between
from memory.console.notes.forms import EditNoteForm, NewNoteForm
from memory.console.notes.markdown import render_markdown
from memory.models import Revision
from memory.notes.changes import edit_note, restore_note, revert_note, trash_note
from memory.notes.drafts import create_note
from memory.notes.lookup import open_note
from memory.notes.revisions import secrets_in

PREFILLED = (
    *("title", "body", "space", "note_class"),
    *("kind", "category", "tags", "classification", "occurred_at"),
)


class RevertForm(forms.Form):
    number = forms.IntegerField(min_value=1, max_value=MAX_REVISION)
    expected_revision = forms.IntegerField(min_value=1)


def new_note(request: ConsoleRequest) -> HttpResponse:
    """Another page fills the form in by a POST with `prefill`, which keeps words out of URLs."""
    access = access_for_member(request.membership)
    if "prefill" in request.POST:
        given = {name: request.POST[name] for name in PREFILLED if request.POST.get(name)}
        form = NewNoteForm(access, None, given)
    else:
        form = NewNoteForm(access, request.POST or None, {"space": request.GET.get("space")})
    return_to = _return_path(request)
    if form.is_valid():
        with refusals_on(form):
            revision = create_note(access=access, draft=form.draft())
            messages.success(request, "Saved. Your agents can recall it now.")
            _warn_of_secrets(request, revision)
            return redirect(return_to or reverse("admin:note", args=[revision.note_id]))
    return render(request, "console/notes/form.html", {"form": form, "next": return_to})


def edit(request: ConsoleRequest, note_id: UUID) -> HttpResponse:
    access = access_for_member(request.membership)
    if request.method == "POST":
        note = access.note(note_id, trashed=None)
    else:
        note = open_note(access=access, note_id=note_id).note
        access.require_write(access.space_by_id(note.space_id))
    form = EditNoteForm(access, request.POST.copy() or None, note.current)
    context = {"form": form, "note": note, "next": _return_path(request)}
    if form.is_valid():
        with refusals_on(form):
            if note.trashed_at:
                raise Conflict("This note was moved to the trash. Restore it, then save again.")
            try:
                saved = edit_note(access=access, note_id=note_id, change=form.change())
            except Conflict:
                context |= _overtaken(access, note_id, form)
            else:
                is_same = saved.number == note.current.number
                messages.success(request, "Nothing had changed." if is_same else "Saved.")
                _warn_of_secrets(request, saved)
                return redirect(_return_path(request) or reverse("admin:note", args=[note_id]))
    return render(request, "console/notes/form.html", context)


def preview(request: ConsoleRequest) -> HttpResponse:
    html = render_markdown(request.POST.get("body", ""))
    return render(request, "console/notes/preview.html", {"html": html})


def revert(request: ConsoleRequest, note_id: UUID) -> HttpResponse:
    form = RevertForm(request.POST)
    if not form.is_valid():
        raise Invalid("Choose the revision to revert to in the note's history.")
    saved = revert_note(
        access=access_for_member(request.membership), note_id=note_id, **form.cleaned_data
    )
    number = form.cleaned_data["number"]
    messages.success(request, f"Revision {saved.number} now says what revision {number} said.")
    return redirect("admin:note", note_id)


def move_to_trash(request: ConsoleRequest, note_id: UUID) -> HttpResponse:
    trash_note(access=access_for_member(request.membership), note_id=note_id)
    return redirect("admin:note", note_id)


def restore(request: ConsoleRequest, note_id: UUID) -> HttpResponse:
    restore_note(access=access_for_member(request.membership), note_id=note_id)
    messages.success(request, "Restored from the trash.")
    return redirect("admin:note", note_id)


def _overtaken(access: Access, note_id: UUID, form: EditNoteForm) -> dict[str, Any]:
    """Keep what was typed, show what was saved meanwhile, and let a second save replace it."""
    note = open_note(access=access, note_id=note_id).note
    started_from = access.revisions(note).filter(
        number=min(form.cleaned_data["expected_revision"], note.current.number)
    )
    typed: Any = form.data
    typed["expected_revision"] = note.current.number
    return {"note": note, "changes": changes_between(access, started_from.first(), note.current)}


def _warn_of_secrets(request: ConsoleRequest, revision: Revision) -> None:
    if kinds := secrets_in(revision):
        messages.warning(
            request,
            f"This note seems to hold a secret ({', '.join(kinds)}). If so, replace the secret and "
            "erase the note: editing it out would leave it in the history.",
        )


def _return_path(request: ConsoleRequest) -> str:
    path = request.POST.get("next") or request.GET.get("next", "")
    return path if path.startswith(reverse("admin:index")) and path.isprintable() else ""
