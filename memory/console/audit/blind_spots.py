"""The full lists of blind spots, what can be done to one, and their place on the home page."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlencode
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.text import Truncator

from audit.models.retrieval import Status
from audit.retrieval import spots, summaries
from heartwood.console import home
from heartwood.console.actions import Action
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import Conflict, Invalid
from memory.console.actions import agent_actions
from memory.console.audit.spot_rows import leads_of, spot_rows
from memory.console.audit.viewer import Titles, Viewer
from memory.models import Token
from memory.retrieval_audit.spot_checks import recheck_now

PAGE_SIZE = 25


class NoteShownForm(forms.Form):
    note = forms.UUIDField()


def blind_spots(request: ConsoleRequest) -> HttpResponse:
    viewer, status = Viewer(request), request.GET.get("status", Status.OPEN)
    if status not in summaries.SHOWN_STATUSES:
        raise Invalid("Blind spots are open, resolved or dismissed.")
    pages = Paginator(summaries.spots_in(viewer.trail_id, Status(status)), PAGE_SIZE)
    current = pages.get_page(request.GET.get("page"))
    shown = list(current)
    titles = Titles(viewer.access, leads_of(shown))
    context = {
        "status": str(status),
        "counts": summaries.spot_counts(viewer.trail_id),
        "page": current,
        "spots": spot_rows(viewer.access, shown, titles),
    }
    titles.record()
    return render(request, "console/audit/blind_spots.html", context)


def dismiss(request: ConsoleRequest, spot_id: UUID) -> HttpResponse:
    with _telling(request, "Dismissed. It stays under Dismissed, even if it is asked again."):
        spots.dismiss(actor=request.actor, spot_id=spot_id)
    return redirect("admin:blind_spots" if "from_list" in request.POST else "admin:agents_audit")


def vouch(request: ConsoleRequest, spot_id: UUID) -> HttpResponse:
    if (note_id := _note_shown(request)) is None:
        raise Invalid("Choose the note that answers it on the Audit page.")
    with _telling(request, "Resolved. It stays so while agents get that note."):
        spots.vouch(actor=request.actor, spot_id=spot_id, note_id=note_id)
    return redirect("admin:blind_spots" if "from_list" in request.POST else "admin:agents_audit")


def restore(request: ConsoleRequest, spot_id: UUID) -> HttpResponse:
    with _telling(request, "The blind spot is open again."):
        spots.reopen(actor=request.actor, spot_id=spot_id, note_id=_note_shown(request))
    return redirect("admin:blind_spots")


def _note_shown(request: ConsoleRequest) -> UUID | None:
    form = NoteShownForm(request.POST)
    return form.cleaned_data["note"] if form.is_valid() else None


@contextmanager
def _telling(request: ConsoleRequest, success: str) -> Iterator[None]:
    try:
        yield
    except Conflict as conflict:
        messages.warning(request, conflict.message)
    else:
        messages.success(request, success)


def check(request: ConsoleRequest, spot_id: UUID) -> HttpResponse:
    """Follows the note form, whether that was saved or cancelled."""
    spot = recheck_now(actor=request.actor, spot_id=spot_id)
    if spot.status == Status.RESOLVED:
        messages.success(request, "Asking now gets an answer, so the blind spot is resolved.")
    elif not spot.watched:
        messages.info(request, "No token that asked is still live, so nothing asks again.")
    elif spot.status == Status.OPEN:
        where = (
            "a project space that the app reads, and its"
            if spot.end_users
            else "the agent's spaces,"
        )
        messages.warning(
            request,
            "Asking again still misses. Answer the question in its own words, and "
            f"check that the note is within {where} clearance and filters.",
        )
    return redirect("admin:agents_audit")


@home.attention()
def open_spots(request: ConsoleRequest) -> Iterator[home.Attention]:
    spots_open = summaries.spots_in(Viewer(request).trail_id, Status.OPEN)
    worst = spots_open.first()
    if worst and (variant := worst.variants.order_by("-misses", "-time").first()):
        count = spots_open.count()
        yield home.Attention(
            title=f"{count:,} blind spot{pluralize(count)}",
            detail=f"Asked {worst.misses:,} times in vain: “{Truncator(variant.query).chars(120)}”",
            url=reverse("admin:agents_audit"),
            icon="blind-spot",
        )


@home.stats(order=20)
def calls_this_week(request: ConsoleRequest) -> Iterator[home.Stat]:
    if settings.RETRIEVAL_AUDIT:
        days = summaries.recent_days(Viewer(request).trail_id, 7)
        yield home.Stat(
            label="Calls in 7 days",
            value=sum(day.calls for day in days),
            detail=f"{sum(day.missed for day in days):,} went unanswered",
            url=reverse("admin:agents_audit"),
            icon="activity",
        )


@agent_actions.add
def offer_history(request: ConsoleRequest, token: Token) -> Action:
    query = urlencode({"agent": token.name})
    return Action("Audit", f"{reverse('admin:agents_audit')}?{query}#history", "activity")
