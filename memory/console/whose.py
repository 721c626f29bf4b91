"""Whose memory a page is about: the viewer's own, or that of an end user of one of their apps.

Only the route decides, and never the session, so no other tab can change where a form is saved.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, cast
from uuid import UUID

from django import template
from django.db.models import Subquery
from django.http import HttpResponseBase
from django.urls import reverse

from heartwood.console.pages import Page, find
from heartwood.console.requests import ConsoleRequest
from memory.access import Access, access_for_person, end_users_of
from memory.models import PERSONAL, EndUser, Note, Pin, Proposal
from memory.notes.listing import record_titles

register = template.Library()

# The arguments of routes that name something in a space.
_IN_A_SPACE: dict[str, type[Note | Pin | Proposal]] = {
    "note_id": Note,
    "pin_id": Pin,
    "proposal_id": Proposal,
}


class _Placed(ConsoleRequest):
    """The console's frame reads `end_user`, and says on the page whose memory it shows."""

    end_user: EndUser | None


def end_user_of(request: ConsoleRequest) -> EndUser | None:
    placed = cast(_Placed, request)
    if not hasattr(placed, "end_user"):
        placed.end_user = _named_by_route(request)
    return placed.end_user


def _named_by_route(request: ConsoleRequest) -> EndUser | None:
    assert request.resolver_match
    named, own = request.resolver_match.kwargs, end_users_of(request.actor).select_related("app")
    if "end_user_id" in named:
        return find(own, named["end_user_id"])
    for argument, model in _IN_A_SPACE.items():
        if argument in named:
            space_id = model.objects.filter(id=named[argument]).values("space_id")
            return own.filter(id=Subquery(space_id)).first()
    return None


def access_of(request: ConsoleRequest, *, with_projects: bool = False) -> Access:
    """For an end user it has only their space, so that nothing about them lands in a shared one."""
    if (end_user := end_user_of(request)) is None:
        return access_for_person(request.actor)
    access = access_for_person(replace(request.actor, end_user_id=end_user.id))
    if with_projects:
        return access
    return access.narrowed(clearance=access.actor.clearance, space_ids={end_user.id})


def for_end_users(page: Page) -> Page:
    """The same page under an end user's route. Its view learns of them from `access_of`."""

    def view(request: ConsoleRequest, end_user_id: UUID, **arguments: Any) -> HttpResponseBase:
        end_user_of(request)
        return page.view(request, **arguments)

    return replace(page, route=f"apps/end-users/<uuid:end_user_id>/{page.route}", view=view)


def record_if_end_users(access: Access, notes: Iterable[Note]) -> None:
    """Members browse their own titles unrecorded, but not those of an end user."""
    if access.actor.end_user_id:
        record_titles(access, [note.current for note in notes])


@register.simple_tag
def memory_url(request: ConsoleRequest, page: str, *arguments: UUID) -> str:
    """The address of a page that also has a route for an end user, in this request's memory."""
    if (end_user := end_user_of(request)) is None:
        return reverse(f"admin:{page}", args=arguments)
    # Their list of notes is their own page.
    name = "end_user" if page == "notes" else page
    return reverse(f"admin:{name}", args=[end_user.id, *arguments])


@register.simple_tag
def space_name(request: ConsoleRequest, slug: str) -> str:
    """What agents call `personal` is not the viewer's on an end user's page."""
    is_end_users = slug == PERSONAL and getattr(request, "end_user", None)
    return "this end user’s space" if is_end_users else slug
