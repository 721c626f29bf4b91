"""Turns an app's ID for an end user, which must stay out of addresses, into a filter by ours."""

from contextlib import suppress

from django.contrib import messages
from django.http import HttpResponse
from django.urls import reverse
from django.utils.http import urlencode

from heartwood.console.pages import go_to
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import NotFound
from memory.access import apps_of
from memory.accounts.directory import look_up_end_user

KEPT_FILTERS = ("tool", "agent", "days", "verdict")


def filter_by_end_user(request: ConsoleRequest) -> HttpResponse:
    asked, audit = request.POST, reverse("admin:agents_audit")
    filters = {name: asked[name] for name in KEPT_FILTERS if asked.get(name)}
    for app in apps_of(request.actor).filter(name=asked.get("app", "")):
        with suppress(NotFound):
            name = asked.get("name", "").strip()
            end_user = look_up_end_user(actor=request.actor, app=app, name=name)
            query = urlencode(filters | {"end_user": str(end_user.id)})
            return go_to(request, f"{audit}?{query}#history")
    # A message is stored, so it does not repeat the ID.
    messages.warning(request, "That app of yours has no end user with exactly this ID.")
    return go_to(request, f"{audit}?{urlencode(filters)}" if filters else audit)
