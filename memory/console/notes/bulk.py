"""Moving the notes that are ticked in a list into the trash, or out of it."""

from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize

from heartwood.console.requests import ConsoleRequest, came_from
from heartwood.errors import Forbidden, Invalid, NotFound
from memory.console.whose import access_of, memory_url
from memory.notes.trash import restore_note, trash_note

MAX_TICKED = 200


def trash_ticked(request: ConsoleRequest) -> HttpResponse:
    _move(request, trash_note, "Moved {} to the trash.")
    return redirect(came_from(request) or memory_url(request, "notes"))


def restore_ticked(request: ConsoleRequest) -> HttpResponse:
    _move(request, restore_note, "Restored {} from the trash.")
    return redirect(came_from(request) or memory_url(request, "trash"))


def _move(request: ConsoleRequest, move: Callable[..., object], done: str) -> None:
    """Each by itself, so that no lock is held for long, and one refusal stops no other."""
    access, ticked, moved = access_of(request), _ticked(request), 0
    for note_id in ticked:
        with suppress(Forbidden, NotFound):
            move(access=access, note_id=note_id)
            moved += 1
    if moved:
        messages.success(request, done.format(f"{moved} note{pluralize(moved)}"))
    if left := len(ticked) - moved:
        messages.warning(
            request,
            f"Left {left} note{pluralize(left)} alone: gone, or no longer yours to change.",
        )


def _ticked(request: ConsoleRequest) -> list[UUID]:
    try:
        note_ids = list(dict.fromkeys(map(UUID, request.POST.getlist("note_id"))))
    except ValueError:
        raise Invalid("That is not a note's ID.") from None
    if not 1 <= len(note_ids) <= MAX_TICKED:
        raise Invalid(f"Tick at least one note, and at most {MAX_TICKED}.")
    return note_ids
