"""The risky writes that no review held."""

from collections.abc import Sequence
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from heartwood.console.requests import ConsoleRequest, came_from
from heartwood.errors import Invalid
from memory.console.agents import managed_tokens
from memory.console.review.concerns import caution_about
from memory.console.review.tabs import PAGE_SIZE, tabs
from memory.console.tracing.undo import undo_address
from memory.console.whose import access_of, memory_url
from memory.models import Note
from memory.review.flagged import clear_flags, flagged_notes, record_listed


def flagged(request: ConsoleRequest) -> HttpResponse:
    access = access_of(request)
    notes = flagged_notes(access).select_related("current", "space", "flagged_by__owner")
    page = Paginator(notes.order_by("-current__created_at", "id"), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    record_listed(access, page)
    undo_urls = _undo_urls(request, page)
    rows = [(note, caution_about(note), undo_urls.get(note.flagged_by_id)) for note in page]
    context = {"page": page, "rows": rows}
    return render(request, "console/review/flagged.html", context | tabs(access))


def clear(request: ConsoleRequest) -> HttpResponse:
    ticks = [tick.partition(" ") for tick in request.POST.getlist("tick")]
    if not 1 <= len(ticks) <= PAGE_SIZE:
        raise Invalid(f"Tick at least one note, and at most {PAGE_SIZE}.")
    try:
        seen = {UUID(note_id): state for note_id, _, state in ticks}
    except ValueError:
        raise Invalid("That is not a note's ID.") from None
    cleared = clear_flags(access=access_of(request), seen=seen)
    if cleared:
        messages.success(request, f"Cleared the flags of {cleared} note{pluralize(cleared)}.")
    if left := len(seen) - cleared:
        messages.warning(
            request, f"Left alone {left} note{pluralize(left)} that changed meanwhile."
        )
    return redirect(came_from(request) or memory_url(request, "flagged"))


def _undo_urls(request: ConsoleRequest, notes: Sequence[Note]) -> dict[UUID | None, str]:
    """For each agent that the viewer may undo, from the first of its writes that are listed."""
    managed = managed_tokens(request).filter(id__in=[note.flagged_by_id for note in notes])
    return {
        token_id: undo_address(
            token_id,
            min(
                note.trashed_at or note.current.created_at
                for note in notes
                if note.flagged_by_id == token_id
            ),
        )
        for token_id in managed.values_list("id", flat=True)
    }
