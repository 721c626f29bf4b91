"""An app's page: its owner finds end users there, and an admin hands it over."""

from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from heartwood.console import home
from heartwood.console.errors import refusals_on
from heartwood.console.pages import find
from heartwood.console.requests import Audience, ConsoleRequest
from heartwood.db.cursor import Cursor
from heartwood.errors import Invalid
from heartwood.models import Membership
from memory.accounts import apps
from memory.accounts.directory import list_end_users, look_up_end_user
from memory.accounts.end_users import record_ids_shown
from memory.console.agents import is_live, shared_by
from memory.console.apps.erasure import preview_page
from memory.models import MAX_END_USER_ID_CHARS, App
from memory.review.unattended import MOST_COUNTED, unattended_in

PAGE_SIZE = 30
UNATTENDED_SHOWN = 10


class FindForm(forms.Form):
    end_user = forms.CharField(
        max_length=MAX_END_USER_ID_CHARS,
        widget=forms.TextInput(
            {
                "placeholder": "The app’s exact ID for them",
                "aria-label": "End user’s ID",
                "autocomplete": "off",
            }
        ),
    )


class HandOverForm(forms.Form):
    to = forms.ModelChoiceField(Membership.objects.none(), label="New owner", empty_label="Choose…")

    def __init__(self, members: QuerySet[Membership], data: Any = None) -> None:
        super().__init__(data)
        to: Any = self.fields["to"]
        to.queryset = members.select_related("user").order_by("user__username")


def visible_apps(request: ConsoleRequest) -> QuerySet[App]:
    """The viewer's own, and for an admin everyone's. Each says whether its `owner_has_left`."""
    shown = request.organization.apps.select_related("owner").annotate(
        owner_has_left=~Exists(_members(request).filter(user=OuterRef("owner")))
    )
    return (shown if request.actor.is_admin else shown.filter(owner=request.user)).order_by("name")


# Finding is a POST, which keeps the ID out of addresses and so out of proxies' logs.
def app(request: ConsoleRequest, app_id: UUID) -> HttpResponse:
    shown = find(visible_apps(request), app_id)
    is_own = shown.owner_id == request.user.id
    form = FindForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            name = form.cleaned_data["end_user"]
            found = look_up_end_user(actor=request.actor, app=shown, name=name)
            return redirect("admin:end_user", found.id) if is_own else preview_page(request, found)
    tokens = list(shown.tokens.filter(is_live()).order_by("name"))
    context = {
        "app": shown,
        "is_own": is_own,
        "form": form,
        "tokens": tokens,
        "shared": shared_by(tokens),
        "hand_over": HandOverForm(_members(request).exclude(user=shown.owner)),
    }
    if is_own:
        context |= _end_users(request, shown)
    return render(request, "console/apps/app.html", context)


def set_writes(request: ConsoleRequest, app_id: UUID) -> HttpResponse:
    shown = find(visible_apps(request), app_id)
    if (choice := request.POST.get("projects")) not in ("read", "write"):
        raise Invalid("Choose whether the app may write to project spaces.")
    apps.set_project_writes(actor=request.actor, app=shown, allowed=choice == "write")
    outcome = "write to" if shown.writes_to_projects else "only read"
    messages.success(request, f"{shown} may now {outcome} project spaces.")
    return redirect("admin:app", app_id)


def hand_over(request: ConsoleRequest, app_id: UUID) -> HttpResponse:
    shown = find(visible_apps(request), app_id)
    if not (form := HandOverForm(_members(request), request.POST)).is_valid():
        raise Invalid("Choose a member to hand the app to.")
    to = form.cleaned_data["to"]
    apps.hand_over(actor=request.actor, app=shown, to=to, seen=request.seen)
    messages.success(request, f"{shown} now belongs to {to}, who makes its new tokens.")
    return redirect("admin:app", app_id)


@home.attention(order=11)
def end_users_to_look_at(request: ConsoleRequest) -> Iterator[home.Attention]:
    for own in request.organization.apps.filter(owner=request.user).order_by("name"):
        found, url = unattended_in(request.actor, own), reverse("admin:app", args=[own.id])
        if found.flagged:
            yield home.Attention(
                title=f"End users of {own} have {_counted(found.flagged, 'flagged note')}",
                detail="They count at once, and only you can look at them.",
                url=url,
                tone="red",
                icon="shield",
            )
        if found.waiting:
            yield home.Attention(
                title=f"End users of {own} have {_counted(found.waiting, 'write')} waiting",
                detail="Nothing changes until you approve.",
                url=url,
                icon="pause",
            )


@home.attention(Audience.ADMINS)
def apps_without_owner(request: ConsoleRequest) -> Iterator[home.Attention]:
    for left in visible_apps(request).exclude(owner__in=_members(request).values("user")):
        yield home.Attention(
            title=f"The owner of the app {left} has left",
            detail="Its tokens no longer work, and its end users’ memory is kept. Hand it over.",
            url=reverse("admin:app", args=[left.id]),
            icon="users",
        )


def _members(request: ConsoleRequest) -> QuerySet[Membership]:
    return request.organization.memberships.filter(user__is_active=True)


def _counted(counts: Counter[UUID], noun: str) -> str:
    total = counts.total()
    return f"{'at least ' if total == MOST_COUNTED else ''}{total} {noun}{pluralize(total)}"


def _end_users(request: ConsoleRequest, own: App) -> dict[str, Any]:
    page = list_end_users(actor=request.actor, app=own, after=_position(request), limit=PAGE_SIZE)
    found = unattended_in(request.actor, own)
    most_first = [each for each, _ in (found.waiting + found.flagged).most_common()]
    named = own.end_users.in_bulk(most_first[:UNATTENDED_SHOWN])
    if shown := {*page.end_users, *named.values()}:
        record_ids_shown(actor=request.actor, app=own, count=len(shown))
    context: dict[str, Any] = {
        "end_users": page.end_users,
        "unattended": [
            (named[each], each in found.waiting, each in found.flagged)
            for each in most_first
            if each in named
        ],
        "more_unattended": len(most_first) > UNATTENDED_SHOWN,
    }
    if page.has_more and (last := page.end_users[-1]).first_write_at:
        context["older"] = urlencode({"after": Cursor(last.first_write_at, last.id)})
    return context


def _position(request: ConsoleRequest) -> Cursor | None:
    if "after" not in request.GET:
        return None
    try:
        return Cursor.parse(request.GET["after"])
    except ValueError:
        raise Invalid("This address is no place in the list. Open the app from the menu.") from None
