"""The Conflicts page: facts that seem to contradict or repeat each other, and a choice for each."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from heartwood.classification import Level
from heartwood.console.requests import ConsoleRequest, came_from
from heartwood.errors import Invalid
from memory.access import Access, access_for_member
from memory.models import PERSONAL, Concern
from memory.notes.conflicts import Conflict, Side, look_for_conflicts
from memory.notes.settling import Keep, reopen_conflict, settle_conflict
from memory.text.hidden import made_visible


class LookForm(forms.Form):
    space = forms.CharField(required=False, empty_value=None)
    start = forms.IntegerField(required=False, min_value=0)


def conflicts(request: ConsoleRequest) -> HttpResponse:
    if not (form := LookForm(request.GET)).is_valid():
        raise Invalid("This address is not one of the Conflicts page. Open it from the menu.")
    access, space = access_for_member(request.membership), form.cleaned_data["space"]
    look = look_for_conflicts(access=access, space=space, start=form.cleaned_data["start"] or 0)
    context = {
        "spaces": sorted(access.spaces, key=lambda each: each.slug != PERSONAL),
        "space": space,
        "look": look,
        "rows": [_row(access, each) for each in look.conflicts] if look else [],
        "kept": [_row(access, each) for each in look.kept] if look else [],
    }
    return render(request, "console/conflicts/page.html", context)


def settle(request: ConsoleRequest, older_id: UUID, newer_id: UUID) -> HttpResponse:
    try:
        keep = Keep(request.POST.get("keep", ""))
    except ValueError:
        raise Invalid("Choose which of the two facts to keep.") from None
    kept, other = settle_conflict(
        access=access_for_member(request.membership),
        older_id=older_id,
        newer_id=newer_id,
        keep=keep,
        seen=request.seen,
    )
    if keep is Keep.BOTH:
        messages.success(request, "Both are kept. Neither is flagged for the other any more.")
    elif (level := kept.current.classification) > other.current.classification:
        messages.warning(
            request,
            f"The {keep} fact now supersedes the other. It is {Level(level).label}, so people and "
            "agents without that clearance still get the other. Move that to the trash to stop it.",
        )
    else:
        messages.success(request, f"The {keep} fact now supersedes the other.")
    return redirect(came_from(request) or "admin:conflicts")


def reopen(request: ConsoleRequest, older_id: UUID, newer_id: UUID) -> HttpResponse:
    access = access_for_member(request.membership)
    reopen_conflict(access=access, older_id=older_id, newer_id=newer_id)
    messages.success(request, "The choice to keep both was taken back.")
    return redirect(came_from(request) or "admin:conflicts")


def _row(access: Access, conflict: Conflict) -> dict[str, Any]:
    return {
        "conflict": conflict,
        "space": access.space_by_id(conflict.older.revision.note.space_id),
        "sides": [_side("Older", conflict.older), _side("Newer", conflict.newer)],
    }


def _side(name: str, side: Side) -> dict[str, Any]:
    return {
        "name": name,
        "revision": side.revision,
        "text": made_visible(side.fact.text),
        "flags": [each.replace("_", " ") for each in Concern(side.revision.note.flags).names],
    }
