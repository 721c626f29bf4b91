"""The risky writes that no review held."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from heartwood.console.requests import ConsoleRequest, came_from
from heartwood.errors import Invalid
from memory.access import access_for_member
from memory.console.review.concerns import caution_about
from memory.console.review.tabs import PAGE_SIZE, tabs
from memory.review.flagged import clear_flags, flagged_notes, record_listed


def flagged(request: ConsoleRequest) -> HttpResponse:
    access = access_for_member(request.membership)
    notes = flagged_notes(access).select_related("current", "space", "flagged_by__owner")
    page = Paginator(notes.order_by("-current__created_at", "id"), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    record_listed(access, page)
    context = {"page": page, "rows": [(note, caution_about(note)) for note in page]}
    return render(request, "console/review/flagged.html", context | tabs(access))


def clear(request: ConsoleRequest) -> HttpResponse:
    ticks = [tick.partition(" ") for tick in request.POST.getlist("tick")]
    if not 1 <= len(ticks) <= PAGE_SIZE:
        raise Invalid(f"Tick at least one note, and at most {PAGE_SIZE}.")
    try:
        seen = {UUID(note_id): state for note_id, _, state in ticks}
    except ValueError:
        raise Invalid("That is not a note's ID.") from None
    cleared = clear_flags(access=access_for_member(request.membership), seen=seen)
    if cleared:
        messages.success(request, f"Cleared the flags of {cleared} note{pluralize(cleared)}.")
    if left := len(seen) - cleared:
        messages.warning(
            request, f"Left alone {left} note{pluralize(left)} that changed meanwhile."
        )
    return redirect(came_from(request) or "admin:flagged")
