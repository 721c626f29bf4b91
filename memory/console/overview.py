"""What notes and agents add to the home page."""

from collections.abc import Iterator
from datetime import timedelta

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.safestring import SafeString

from heartwood.console import home
from heartwood.console.requests import ConsoleRequest
from memory.access import access_for_member
from memory.console.agents import is_live, own_tokens
from memory.console.notes.browsing import last_changed_first, rows_for

WEEK = timedelta(days=7)
RECENT_NOTES = 6


@home.stats(order=10)
def totals(request: ConsoleRequest) -> Iterator[home.Stat]:
    access = access_for_member(request.membership)
    spaces = "1 space" if len(access.spaces) == 1 else f"{len(access.spaces)} spaces"
    yield home.Stat(
        label="Notes",
        value=access.notes().count(),
        detail=f"in {spaces}",
        url=reverse("admin:notes"),
        icon="note",
    )
    live = own_tokens(request).filter(is_live())
    yield home.Stat(
        label="Agents",
        value=live.count(),
        detail=f"{live.filter(last_used_at__gt=timezone.now() - WEEK).count()} used in 7 days",
        url=reverse("admin:agents"),
        icon="agent",
    )


@home.attention()
def expiring_tokens(request: ConsoleRequest) -> Iterator[home.Attention]:
    now = timezone.now()
    for token in own_tokens(request).filter(
        revoked_at=None, last_used_at__isnull=False, expires_at__range=(now - WEEK, now + WEEK / 2)
    ):
        state = "has expired" if token.has_expired else "expires soon"
        yield home.Attention(
            title=f"The token of “{token.name}” {state}",
            detail="Make the agent a new one if it is still in use, and revoke this one.",
            url=reverse("admin:agent", args=[token.id]),
            icon="key",
        )


@home.panels(order=5)
def first_steps(request: ConsoleRequest) -> Iterator[SafeString]:
    done = {
        "has_agent": own_tokens(request).exists(),
        "has_call": own_tokens(request).exclude(last_used_at=None).exists(),
        "has_note": access_for_member(request.membership).notes().exists(),
    }
    if not all(done.values()):
        yield render_to_string("console/home/first_steps.html", done)


@home.panels(order=10)
def recent_notes(request: ConsoleRequest) -> Iterator[SafeString]:
    access = access_for_member(request.membership)
    if rows := rows_for(access, list(last_changed_first(access.notes())[:RECENT_NOTES])):
        yield render_to_string("console/home/recent_notes.html", {"rows": rows})
