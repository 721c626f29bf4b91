"""For admins: project spaces, and who may use them. Nothing here shows or counts their notes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import trigger_client_event

from heartwood.console.errors import refusals_on
from heartwood.console.pages import find
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import Invalid, Stale
from heartwood.models import Membership
from memory.accounts import spaces
from memory.console.actions import space_actions
from memory.models import IS_PROJECT, Grant, Scope, Space

SCOPES = {"none": None, "read": Scope.READ, "write": Scope.WRITE}


@dataclass(frozen=True)
class GrantRow:
    space: Space
    member: Membership
    access: str


def project_spaces(request: ConsoleRequest) -> QuerySet[Space]:
    return request.organization.spaces.filter(IS_PROJECT).order_by("slug")


def grant_rows(of_spaces: Iterable[Space], of_members: Iterable[Membership]) -> list[GrantRow]:
    """A row for every pair, whether or not it has a grant."""
    of_spaces, of_members = list(of_spaces), list(of_members)
    granted = {
        (grant.space_id, grant.membership_id): grant
        for grant in Grant.objects.filter(space__in=of_spaces, membership__in=of_members)
    }
    return [
        GrantRow(space, member, spaces.access_given_by(granted.get((space.id, member.id))))
        for space in of_spaces
        for member in of_members
    ]


class SpaceForm(forms.Form):
    slug = forms.CharField(
        label="Name",
        help_text="Letters, digits, - and _. Agents use this name, so it cannot be changed later.",
        widget=forms.TextInput({"placeholder": "payments", "autofocus": True}),
    )
    writers = forms.ModelMultipleChoiceField(
        Membership.objects.none(),
        label="Who may read and write",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="You can add readers on the next page.",
    )

    def __init__(self, request: ConsoleRequest) -> None:
        super().__init__(request.POST or None, initial={"writers": [request.membership]})
        writers: Any = self.fields["writers"]
        writers.queryset = _members(request)


def new_space(request: ConsoleRequest) -> HttpResponse:
    form = SpaceForm(request)
    if form.is_valid():
        with refusals_on(form):
            created = spaces.create_space(
                actor=request.actor, organization=request.organization, **form.cleaned_data
            )
            messages.success(request, f"Created the space {created}.")
            return redirect("admin:space", created.id)
    return render(request, "console/spaces/new.html", {"form": form})


def space(request: ConsoleRequest, space_id: UUID) -> HttpResponse:
    shown = find(project_spaces(request), space_id)
    context = {
        "space": shown,
        "grants": grant_rows([shown], _members(request)),
        "actions": space_actions.offered(request, shown),
    }
    return render(request, "console/spaces/space.html", context)


def grant(request: ConsoleRequest, space_id: UUID, member_id: UUID) -> HttpResponse:
    shown, member = find(project_spaces(request), space_id), find(_members(request), member_id)
    if (access := request.POST.get("access", "")) not in SCOPES:
        raise Invalid.about("access", "Choose none, read or write.")
    outcome = {"none": "has no access to", "read": "may read", "write": "may read and write"}
    toast = {"text": f"{member} {outcome[access]} {shown}."}
    try:
        spaces.set_grant(
            actor=request.actor,
            space=shown,
            membership=member,
            scope=SCOPES[access],
            seen=request.seen,
        )
    except Stale as stale:
        if not request.htmx:
            raise
        toast = {"text": stale.message, "tone": "red"}
    if not request.htmx:
        return redirect("admin:space", space_id)
    (row,) = grant_rows([shown], [member])
    response = render(request, "console/spaces/grant.html", {"row": row})
    return trigger_client_event(response, "toast", toast, after="settle")


def _members(request: ConsoleRequest) -> QuerySet[Membership]:
    return request.organization.memberships.select_related("user").order_by("user__username")
