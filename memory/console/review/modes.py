"""Which of the agents' writes wait, for each space."""

from uuid import UUID

from django.contrib import messages
from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from heartwood.console.actions import Action
from heartwood.console.pages import find
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import Invalid
from memory.access import access_for_member
from memory.accounts.spaces import REVIEW_OUTCOMES, set_review
from memory.console.actions import space_actions
from memory.console.review.tabs import tabs
from memory.console.spaces import project_spaces
from memory.models import ReviewMode, Space


def modes(request: ConsoleRequest) -> HttpResponse:
    context = {"spaces": _spaces(request), "modes": ReviewMode.choices}
    counts = tabs(access_for_member(request.membership))
    return render(request, "console/review/modes.html", context | counts)


def set_mode(request: ConsoleRequest, space_id: UUID) -> HttpResponse:
    space = find(_spaces(request), space_id)
    if request.POST.get("mode") not in ReviewMode.values:
        raise Invalid("Choose off, risky or all.")
    mode = ReviewMode(request.POST["mode"])
    set_review(actor=request.actor, space=space, mode=mode, seen=request.seen)
    messages.success(request, f"In {space}, {REVIEW_OUTCOMES[mode]} for a person.")
    return redirect("admin:review_modes")


@space_actions.add
def offer_mode(request: ConsoleRequest, space: Space) -> Action:
    return Action(f"Review: {space.review}", reverse("admin:review_modes"), "shield")


def _spaces(request: ConsoleRequest) -> QuerySet[Space]:
    """The viewer's own, and for an admin every project's."""
    # Two look-ups, because one with OR would pass over every end user's space.
    ids = set(request.membership.grants.values_list("space", flat=True))
    if request.membership.is_admin:
        ids.update(project_spaces(request).values_list("id", flat=True))
    return Space.objects.filter(id__in=ids).order_by(F("owner").asc(nulls_last=True), "slug")
