"""For admins: members, their rights, and invitations."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string

from heartwood.console.errors import refusals_on
from heartwood.console.forms import LevelField
from heartwood.console.lists import ScopedModelAdmin, list_page
from heartwood.console.pages import GET_AND_POST, POST, Nav, Section, find, page
from heartwood.console.requests import Audience, ConsoleRequest
from heartwood.models import Membership
from heartwood.templatetags.console import badge, level_badge, when
from memory.accounts import invitations, members
from memory.accounts.names import MAX_NAME
from memory.console.actions import member_actions
from memory.console.agents import is_live
from memory.console.spaces import grant_rows, project_spaces
from memory.models import Space

ADMINS = Audience.ADMINS


class RightsForm(forms.Form):
    role = forms.ChoiceField(
        choices=[("member", "Member"), ("admin", "Admin")],
        help_text="Admins manage access. They cannot read anyone’s personal space.",
    )
    clearance = LevelField(help_text="The most sensitive notes that they and their agents see.")


class InvitationForm(RightsForm):
    label = forms.CharField(
        label="Who is it for?",
        max_length=MAX_NAME,
        help_text="A name, to tell invitations apart. Nothing is emailed.",
        widget=forms.TextInput({"autofocus": True, "autocomplete": "off"}),
    )
    clearance = LevelField(
        blank="By role",
        help_text="By role: internal for a member, restricted for an admin.",
    )
    spaces = forms.ModelMultipleChoiceField(
        Space.objects.none(),
        label="Spaces they may write to",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, request: ConsoleRequest) -> None:
        super().__init__(request.POST or None)
        spaces: Any = self.fields["spaces"]
        spaces.queryset = project_spaces(request)


@list_page(
    Membership,
    "members/",
    name="members",
    audience=ADMINS,
    nav=Nav("Members", "users", Section.ORGANIZATION, order=10),
)
class MemberList(ScopedModelAdmin[Membership]):
    """Shows nothing of the account itself, such as its last sign-in, which may be elsewhere."""

    change_list_template = "console/members/list.html"
    list_display = ["member", "role", "level", "project_spaces", "joined"]
    search_fields = ["user__username"]
    search_help_text = "Find a member"

    def scope(self, request: ConsoleRequest) -> QuerySet[Membership]:
        return (
            request.organization.memberships.select_related("user")
            .annotate(space_count=Count("grants", filter=Q(grants__space__owner=None)))
            .order_by("user__username")
        )

    def page_context(self, request: ConsoleRequest) -> dict[str, Any]:
        waiting = request.organization.invitations.select_related("invited_by__user")
        return {"invitations": waiting.order_by("-created_at")}

    @admin.display(ordering="user__username")
    def member(self, membership: Membership) -> str:
        return render_to_string("console/members/name.html", {"member": membership})

    @admin.display(ordering="is_admin")
    def role(self, membership: Membership) -> str:
        return badge("Admin", "blue") if membership.is_admin else "Member"

    @admin.display(description="clearance", ordering="clearance")
    def level(self, membership: Membership) -> str:
        return level_badge(membership.clearance)

    @admin.display(description="spaces", ordering="space_count")
    def project_spaces(self, membership: Any) -> int:
        return int(membership.space_count)

    @admin.display(ordering="created_at")
    def joined(self, membership: Membership) -> str:
        return when(membership.created_at)


@page("members/<uuid:member_id>/", name="member", audience=ADMINS, methods=GET_AND_POST)
def member(request: ConsoleRequest, member_id: UUID) -> HttpResponse:
    membership = find(request.organization.memberships.select_related("user"), member_id)
    role = "admin" if membership.is_admin else "member"
    form = RightsForm(
        request.POST or None, initial={"role": role, "clearance": membership.clearance}
    )
    if form.is_valid():
        with refusals_on(form):
            members.change_member(
                actor=request.actor,
                membership=membership,
                is_admin=form.cleaned_data["role"] == "admin",
                clearance=form.cleaned_data["clearance"],
            )
            messages.success(request, f"Saved the rights of {membership}.")
            stepped_down = membership == request.membership and not membership.is_admin
            return redirect("admin:index" if stepped_down else request.path)
    context = {
        "member": membership,
        "form": form,
        "grants": grant_rows(project_spaces(request), [membership]),
        "tokens": request.organization.tokens.filter(is_live(), owner=membership.user),
        "is_last_admin": members.is_last_admin(membership),
        "actions": member_actions.offered(request, membership),
    }
    return render(request, "console/members/member.html", context)


@page("members/<uuid:member_id>/remove/", name="member_remove", audience=ADMINS, methods=POST)
def remove(request: ConsoleRequest, member_id: UUID) -> HttpResponse:
    membership = find(request.organization.memberships.all(), member_id)
    members.remove_member(actor=request.actor, membership=membership)
    messages.success(
        request, f"Removed {membership} from {request.organization} and revoked their tokens."
    )
    return redirect("admin:index" if member_id == request.membership.id else "admin:members")


@page("members/invite/", name="invite", audience=ADMINS, methods=GET_AND_POST)
def invite(request: ConsoleRequest) -> HttpResponse:
    form = InvitationForm(request)
    if form.is_valid():
        with refusals_on(form):
            invitation, link = invitations.invite(
                inviter=request.membership,
                label=form.cleaned_data["label"],
                is_admin=form.cleaned_data["role"] == "admin",
                clearance=form.cleaned_data["clearance"],
                spaces=list(form.cleaned_data["spaces"]),
            )
            context = {"invitation": invitation, "link": link}
            return render(request, "console/members/invited.html", context)
    return render(request, "console/members/invite.html", {"form": form})


@page(
    "members/invitations/<uuid:invitation_id>/withdraw/",
    name="invitation_withdraw",
    audience=ADMINS,
    methods=POST,
)
def withdraw(request: ConsoleRequest, invitation_id: UUID) -> HttpResponse:
    invitation = find(request.organization.invitations.all(), invitation_id)
    invitations.withdraw_invitation(actor=request.actor, invitation=invitation)
    messages.success(request, f"Withdrew the invitation for {invitation.label}.")
    return redirect("admin:members")
