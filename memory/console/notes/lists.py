"""The list of notes, its search, and the latest on the home page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.safestring import SafeString
from django_htmx.http import replace_url

from heartwood.console import home
from heartwood.console.addresses import asked_in, sealed_address
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import Invalid
from memory.access import Access
from memory.console.actions import notes_actions
from memory.console.notes.forms import FindForm
from memory.console.notes.markdown import without_markup
from memory.console.review.tabs import tabs
from memory.console.whose import access_of, end_user_of, record_if_end_users
from memory.index.cache import readable_corpus
from memory.index.embedder import current_embedder
from memory.models import Kind, Note, NoteClass
from memory.recall import pipeline
from memory.recall.outcomes import Reason
from memory.recall.question import Filters, Question

PAGE_SIZE = 30
RECENT_NOTES = 6


@dataclass(frozen=True)
class ListedNote:
    note: Note
    space: str
    snippet: str
    has_expired: bool


def rows_for(
    access: Access, note_ids: Sequence[UUID], snippets: Mapping[UUID, str] | None = None
) -> list[ListedNote]:
    notes = (
        access.notes(trashed=None)
        .select_related("current__author")
        .defer("current__body", "current__properties")
        .in_bulk(note_ids)
    )
    now = timezone.now()
    return [
        ListedNote(
            note=note,
            space=access.space_by_id(note.space_id).slug,
            snippet=(snippets or {}).get(note.id, ""),
            has_expired=note.current.expires_at is not None and note.current.expires_at < now,
        )
        for note in filter(None, map(notes.get, note_ids))
    ]


def last_changed_first(notes: QuerySet[Note]) -> QuerySet[Note, UUID]:
    return notes.order_by("-current__created_at", "-position", "id").values_list("id", flat=True)


# Searching is a POST, which keeps the words out of addresses and so out of proxies' logs.
def notes(request: ConsoleRequest) -> HttpResponse:
    access = access_of(request)
    form = FindForm(asked_in(request) or request.GET)
    if not form.is_valid():
        name, problems = next(iter(form.errors.items()))
        raise Invalid(f"{form[name].label}: {problems[0]}")
    chosen = {name: value for name, value in form.cleaned_data.items() if value}
    query = chosen.pop("q", "")
    filters = Filters(
        space=chosen.get("space"),
        kind=Kind(chosen["kind"]) if "kind" in chosen else None,
        note_class=NoteClass(chosen["note_class"]) if "note_class" in chosen else None,
        include_superseded=True,
    )
    if query:
        context = _found(access, query, filters, form.written_by())
    else:
        context = _browsed(request, access, filters, form.written_by())
    context |= {
        "form": form,
        "query": query,
        "chosen": urlencode(chosen),
        "spaces": access.spaces,
        "writable": {space.slug for space in access.spaces if space.can_write},
        "superseded": _superseded(access, filters.space, context["rows"]),
    }
    if query:
        address = sealed_address(request, request.path, chosen | {"q": query})
    else:
        address = f"{request.path}?{context['chosen']}".rstrip("?")
    if request.htmx:
        return replace_url(render(request, "console/notes/results.html", context), address)
    form.offer_writers(access)
    context["reload_as"] = address
    if end_user_of(request):
        return render(request, "console/apps/end_user.html", context | tabs(access))
    context["actions"] = notes_actions.offered(request, access)
    return render(request, "console/notes/list.html", context)


def _browsed(
    request: ConsoleRequest, access: Access, filters: Filters, written_by: Q
) -> dict[str, Any]:
    listed = access.notes().filter(
        written_by, space_id__in=[space.id for space in access.spaces_to_read(filters.space)]
    )
    if filters.kind:
        listed = listed.filter(current__kind=filters.kind)
    if filters.note_class:
        listed = listed.filter(note_class=filters.note_class)
    shown = Paginator(last_changed_first(listed), PAGE_SIZE).get_page(request.GET.get("page"))
    rows = rows_for(access, list(shown))
    record_if_end_users(access, (row.note for row in rows))
    return {"page": shown, "rows": rows}


def _found(access: Access, query: str, filters: Filters, written_by: Q) -> dict[str, Any]:
    question = Question(query=query, filters=filters, top_k=PAGE_SIZE, budget_words=None)
    among = access.notes().filter(written_by).values_list("id", flat=True) if written_by else None
    _, outcome = pipeline.search(access=access, question=question, among=among)
    # Agents no longer get an expired note, but its owner must still be able to find it.
    expired = [each for each in outcome.dropped if each.reason is Reason.EXPIRED]
    snippets = {each.note_id: without_markup(each.snippet) for each in outcome.results}
    note_ids = [each.note_id for each in (*outcome.results, *expired)]
    return {"rows": rows_for(access, note_ids, snippets), "warnings": outcome.warnings}


def _superseded(access: Access, space: str | None, rows: Sequence[ListedNote]) -> set[UUID]:
    if not rows:
        return set()
    table = readable_corpus(access, space, current_embedder()).notes
    is_superseded = table.superseded_now(timezone.now())
    places = {row.note.id: table.row_of(row.note.id) for row in rows}
    return {note_id for note_id, at in places.items() if at is not None and is_superseded[at]}


@home.panels(order=10)
def recent_notes(request: ConsoleRequest) -> Iterator[SafeString]:
    access = access_of(request)
    if rows := rows_for(access, list(last_changed_first(access.notes())[:RECENT_NOTES])):
        yield render_to_string("console/home/recent_notes.html", {"rows": rows})


@home.stats(order=10)
def readable_notes(request: ConsoleRequest) -> Iterator[home.Stat]:
    access = access_of(request)
    yield home.Stat(
        label="Notes",
        value=access.notes().count(),
        detail="in 1 space" if len(access.spaces) == 1 else f"in {len(access.spaces)} spaces",
        url=reverse("admin:notes"),
        icon="note",
    )
