"""A member's agents: making, renaming and revoking their tokens."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.db.models import F, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils import timezone

from heartwood.classification import Level
from heartwood.console.errors import refusals_on
from heartwood.console.forms import LevelField
from heartwood.console.lists import ScopedModelAdmin, list_page
from heartwood.console.pages import GET_AND_POST, POST, Nav, Section, find, page
from heartwood.console.requests import ConsoleRequest
from heartwood.templatetags.console import level_badge, when
from memory.access import access_for_member
from memory.accounts import tokens
from memory.accounts.names import MAX_NAME
from memory.console.actions import agent_actions
from memory.models import Scope, Token

SCOPE_LABELS = {Scope.WRITE: "Read and write", Scope.READ: "Read only"}


def own_tokens(request: ConsoleRequest) -> QuerySet[Token]:
    return Token.objects.filter(organization=request.organization, owner=request.user)


def is_live() -> Q:
    return Q(revoked_at=None) & (Q(expires_at=None) | Q(expires_at__gt=timezone.now()))


class RenameForm(forms.Form):
    name = forms.CharField(
        label="Agent name",
        max_length=MAX_NAME,
        help_text="Shown beside what it reads and writes. Admins can see it too.",
        widget=forms.TextInput({"placeholder": "Claude Code on my laptop", "autocomplete": "off"}),
    )


class TokenForm(RenameForm):
    scope = forms.TypedChoiceField(
        label="Access", choices=list(SCOPE_LABELS.items()), coerce=Scope, initial=Scope.WRITE
    )
    clearance = LevelField(help_text="The highest level it sees.")
    days = forms.TypedChoiceField(
        label="Expires",
        required=False,
        coerce=int,
        empty_value=None,
        choices=[("", "Never"), *((days, f"In {days} days") for days in (7, 30, 90, 365))],
    )
    spaces = forms.MultipleChoiceField(
        label="Limit it to these spaces",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked it uses all your spaces, including those you join later.",
    )

    def __init__(self, request: ConsoleRequest) -> None:
        own_clearance = request.actor.clearance
        super().__init__(
            request.POST or None, initial={"clearance": min(Level.INTERNAL, own_clearance)}
        )
        fields: dict[str, Any] = self.fields
        fields["name"].widget.attrs["autofocus"] = True
        fields["clearance"].choices = Level.choices[: own_clearance + 1]
        spaces = access_for_member(request.membership).spaces
        fields["spaces"].choices = [(space.slug, space.slug) for space in spaces]


@list_page(Token, "agents/", name="agents", nav=Nav("Agents", "agent", Section.AGENTS, order=10))
class AgentList(ScopedModelAdmin[Token]):
    change_list_template = "console/agents/list.html"
    list_display = ["agent", "access", "level", "last_used", "status"]
    search_fields = ["name", "prefix"]
    search_help_text = "Find an agent"

    def scope(self, request: ConsoleRequest) -> QuerySet[Token]:
        return own_tokens(request).order_by(F("revoked_at").desc(nulls_first=True), "name")

    @admin.display(ordering="name")
    def agent(self, token: Token) -> str:
        return render_to_string("console/agents/name.html", {"token": token})

    @admin.display(ordering="scope")
    def access(self, token: Token) -> str:
        return SCOPE_LABELS[Scope(token.scope)]

    @admin.display(description="clearance", ordering="clearance")
    def level(self, token: Token) -> str:
        return level_badge(token.clearance)

    @admin.display(ordering="last_used_at")
    def last_used(self, token: Token) -> str:
        return when(token.last_used_at)

    def status(self, token: Token) -> str:
        return render_to_string("console/agents/status.html", {"token": token})


@page("agents/new/", name="agent_new", methods=GET_AND_POST)
def new_agent(request: ConsoleRequest) -> HttpResponse:
    form = TokenForm(request)
    if form.is_valid():
        chosen = form.cleaned_data
        with refusals_on(form):
            token, secret = tokens.create_token(
                actor=request.actor,
                membership=request.membership,
                name=chosen["name"],
                scope=chosen["scope"],
                clearance=chosen["clearance"],
                space_slugs=chosen["spaces"],
                expires_at=chosen["days"] and timezone.now() + timedelta(days=chosen["days"]),
            )
            # No redirect: the secret would have to be stored to survive one.
            context = {"token": token, "secret": secret, "public_url": settings.PUBLIC_URL}
            return render(request, "console/agents/created.html", context)
    return render(request, "console/agents/new.html", {"form": form})


@page("agents/<uuid:token_id>/", name="agent", methods=GET_AND_POST)
def agent(request: ConsoleRequest, token_id: UUID) -> HttpResponse:
    token = find(own_tokens(request), token_id)
    form = RenameForm(request.POST or None, initial={"name": token.name})
    if form.is_valid():
        with refusals_on(form):
            tokens.rename_token(actor=request.actor, token=token, name=form.cleaned_data["name"])
            messages.success(request, "Renamed. What it did before keeps the old name.")
            return redirect("admin:agent", token.id)
    context = {
        "token": token,
        "form": form,
        "scope": SCOPE_LABELS[Scope(token.scope)],
        "clearance": min(token.clearance, request.actor.clearance),
        "spaces": token.spaces.filter(grants__membership=request.membership).order_by("slug"),
        "actions": agent_actions.offered(request, token),
        "secret": "YOUR_TOKEN",
        "public_url": settings.PUBLIC_URL,
    }
    return render(request, "console/agents/agent.html", context)


@page("agents/<uuid:token_id>/first-call/", name="agent_first_call")
def first_call(request: ConsoleRequest, token_id: UUID) -> HttpResponse:
    token = find(own_tokens(request), token_id)
    if token.is_live and not token.last_used_at:
        return HttpResponse(status=204)
    return render(request, "console/agents/first_call.html", {"token": token})


@page("agents/<uuid:token_id>/revoke/", name="agent_revoke", methods=POST)
def revoke(request: ConsoleRequest, token_id: UUID) -> HttpResponse:
    revocable = request.organization.tokens.all() if request.actor.is_admin else own_tokens(request)
    token = find(revocable, token_id)
    tokens.revoke_token(actor=request.actor, token=token)
    messages.success(request, f"Revoked the token of “{token.name}”.")
    owner = request.organization.memberships.filter(user_id=token.owner_id).first()
    if owner and owner != request.membership:
        return redirect("admin:member", owner.id)
    return redirect("admin:agents")
