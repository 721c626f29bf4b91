"""The agents that received a note."""

from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from heartwood.console.requests import ConsoleRequest
from memory.console.notes.detail import heading
from memory.console.whose import access_of
from memory.notes.lookup import open_note
from memory.tracing.recipients import catch_up, check_against_chain, deliveries_of

PAGE_SIZE = 50


def received(request: ConsoleRequest, note_id: UUID) -> HttpResponse:
    access = access_of(request)
    opened = open_note(access=access, note_id=note_id, trashed=None)
    coverage = catch_up(request.organization.id)
    deliveries = deliveries_of(access, opened.note)
    page = Paginator(deliveries, PAGE_SIZE).get_page(request.GET.get("page"))
    context = heading(request, access, opened) | {
        "is_end_users": access.actor.end_user_id is not None,
        "coverage": coverage,
        "page": page,
        "deliveries": check_against_chain(request.organization.id, list(page)),
    }
    return render(request, "console/tracing/received.html", context)
