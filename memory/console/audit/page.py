"""The Audit page itself. It makes the same few queries however many lines there are."""

from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import urlencode

from audit.models.retrieval import AuditedTool, BlindSpot, Line, Status, Verdict
from audit.retrieval import summaries
from audit.retrieval.spots import own_spot
from audit.retrieval.trails import captures_of, trails_of
from heartwood.console.requests import ConsoleRequest
from heartwood.db.cursor import Cursor
from heartwood.errors import NotFound
from memory.access import apps_of
from memory.console.audit.chart import chart_of
from memory.console.audit.lines import (
    PAGE_SIZE,
    PERIODS,
    chosen_filters,
    history_for,
    hits_shown,
    line_row,
)
from memory.console.audit.spot_rows import leads_of, spot_rows
from memory.console.audit.viewer import Titles, Viewer, end_users_named
from memory.console.pins import pin_action
from memory.pins.visibility import pinned_among

CHART_DAYS = 30
OPEN_SHOWN, RESOLVED_SHOWN = 5, 3
QUERIES_SHOWN, NOTES_SHOWN = 5, 4
# Some of the most fetched notes may since have been closed to the viewer.
NOTES_READ = 12
LATE = timedelta(minutes=1)


def audit(request: ConsoleRequest) -> HttpResponse:
    viewer, filters = Viewer(request), chosen_filters(request)
    if not settings.RETRIEVAL_AUDIT:
        kept = Line.objects.filter(trail__in=trails_of(request.actor))
        off = {"viewer": viewer, "has_lines": kept.exists()}
        return render(request, "console/audit/off.html", off)

    lines, older = history_for(viewer, filters).page(PAGE_SIZE, filters["cursor"])
    hits = [hit for line in lines for hit in hits_shown(line)]
    if request.htmx.target in ("lines", "older"):
        titles = Titles(viewer.access, hits)
        history = _history(request, filters, lines, older, titles)
        titles.record()
        return render(request, "console/audit/lines.html", history)

    trail_id = viewer.trail_id
    spots = [
        *summaries.spots_in(trail_id, Status.OPEN)[:OPEN_SHOWN],
        *summaries.spots_in(trail_id, Status.RESOLVED)[:RESOLVED_SHOWN],
    ]
    fetched = summaries.frequent_notes(trail_id, NOTES_READ)
    titles = Titles(viewer.access, [*hits, *leads_of(spots)], fetched)
    rows = spot_rows(viewer.access, spots, titles)
    context = _history(request, filters, lines, older, titles) | {
        "viewer": viewer,
        "tools": [("", "All"), *AuditedTool.choices],
        "verdicts": Verdict.choices,
        "periods": PERIODS.items(),
        "agents": summaries.agent_names(trail_id),
        "apps": list(apps_of(request.actor).order_by("name")),
        "chart": chart_of(summaries.recent_days(trail_id, min(CHART_DAYS, viewer.retention_days))),
        "counts": summaries.spot_counts(trail_id),
        "open_spots": [row for row in rows if row.spot.status == Status.OPEN],
        "resolved_spots": [row for row in rows if row.spot.status == Status.RESOLVED],
        "queries": summaries.frequent_queries(trail_id, QUERIES_SHOWN),
        "notes": _most_fetched(viewer, fetched, titles),
        "is_behind": captures_of(request.actor).filter(time__lt=timezone.now() - LATE).exists(),
        "just_fixed": _just_fixed(request),
    }
    titles.record()
    return render(request, "console/audit/page.html", context)


def _history(
    request: ConsoleRequest,
    filters: dict[str, Any],
    lines: list[Line],
    older: Cursor | None,
    titles: Titles,
) -> dict[str, Any]:
    chosen = {name: value for name, value in filters.items() if value and name != "cursor"}
    wanted = filters["end_user"]
    end_users = end_users_named(request.actor, [wanted, *(line.end_user_id for line in lines)])
    return {
        "filters": filters,
        "end_user": end_users.get(wanted),
        "export_query": urlencode(chosen),
        "is_filtered": any(filters.values()),
        "rows": [line_row(line, titles, end_users.get(line.end_user_id)) for line in lines],
        "older": str(older) if older else "",
    }


def _most_fetched(viewer: Viewer, fetched: dict[UUID, int], titles: Titles) -> list[dict[str, Any]]:
    notes = list(filter(None, map(titles.now, fetched)))[:NOTES_SHOWN]
    pinned = pinned_among(viewer.access, [note.id for note in notes])
    return [
        {
            "note": note,
            "calls": fetched[note.id],
            "pin": None if note.id in pinned else pin_action(note.id, back_to=viewer.request.path),
        }
        for note in notes
    ]


def _just_fixed(request: ConsoleRequest) -> BlindSpot | None:
    """The spot whose note the viewer has just saved. The page then asks it again by a POST."""
    with suppress(ValueError, NotFound):
        return own_spot(request.actor, UUID(request.GET.get("fixed", "")))
    return None
