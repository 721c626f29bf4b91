"""For admins: members, their rights, and invitations."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from heartwood.console.errors import refusals_on
from heartwood.console.forms import ChangeForm, LevelField
from heartwood.console.pages import find
from heartwood.console.requests import ConsoleRequest
from memory.accounts import domains, invitations, members
from memory.accounts.names import MAX_NAME
from memory.console.actions import member_actions
from memory.console.agents import is_live
from memory.console.spaces import grant_rows, project_spaces
from memory.models import Scope, Space

ENDED_TOKENS_SHOWN = 10


class RightsForm(forms.Form):
    role = forms.ChoiceField(
        choices=[("member", "Member"), ("admin", "Admin")],
        help_text="Admins manage access. They cannot read anyone’s personal space.",
    )
    clearance = LevelField(help_text="The most sensitive notes that they and their agents see.")


class MemberForm(RightsForm, ChangeForm):
    pass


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


def member(request: ConsoleRequest, member_id: UUID) -> HttpResponse:
    membership = find(request.organization.memberships.select_related("user"), member_id)
    role = "admin" if membership.is_admin else "member"
    initial = {"role": role, "clearance": membership.clearance, "seen": membership.rights}
    form = MemberForm(request.POST or None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            members.change_member(
                actor=request.actor,
                membership=membership,
                is_admin=form.cleaned_data["role"] == "admin",
                clearance=form.cleaned_data["clearance"],
                seen=request.seen,
            )
            messages.success(request, f"Saved the rights of {membership}.")
            stepped_down = membership == request.membership and not membership.is_admin
            return redirect("admin:index" if stepped_down else request.path)
    tokens = request.organization.tokens.filter(owner=membership.user)
    ended_writers = tokens.filter(~is_live(), scope=Scope.WRITE).exclude(last_used_at=None)
    context = {
        "member": membership,
        "form": form,
        "grants": grant_rows(project_spaces(request), [membership]),
        "tokens": tokens.filter(is_live()),
        "ended_writers": ended_writers.order_by("-last_used_at")[:ENDED_TOKENS_SHOWN],
        "apps": request.organization.apps.filter(owner=membership.user).order_by("name"),
        "is_last_admin": members.is_last_admin(membership),
        "actions": member_actions.offered(request, membership),
    }
    return render(request, "console/members/member.html", context)


def remove(request: ConsoleRequest, member_id: UUID) -> HttpResponse:
    membership = find(request.organization.memberships.all(), member_id)
    members.remove_member(actor=request.actor, membership=membership, seen=request.seen)
    messages.success(
        request, f"Removed {membership} from {request.organization} and revoked their tokens."
    )
    if warning := domains.way_back_in(membership):
        messages.warning(request, warning)
    return redirect("admin:index" if member_id == request.membership.id else "admin:members")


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


def withdraw(request: ConsoleRequest, invitation_id: UUID) -> HttpResponse:
    invitation = find(request.organization.invitations.all(), invitation_id)
    invitations.withdraw_invitation(actor=request.actor, invitation=invitation)
    messages.success(request, f"Withdrew the invitation for {invitation.label}.")
    return redirect("admin:members")
