"""A member's agents: making, renaming and revoking their tokens."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.safestring import SafeString

from heartwood.classification import Level
from heartwood.console import home
from heartwood.console.errors import refusals_on
from heartwood.console.forms import ChangeForm, LevelField
from heartwood.console.pages import find
from heartwood.console.requests import ConsoleRequest, came_from
from heartwood.errors import Unauthenticated
from heartwood.models import Membership
from memory.access import access_for_member
from memory.accounts import tokens
from memory.accounts.names import MAX_NAME
from memory.authentication import access_for_token
from memory.console.actions import agent_actions
from memory.console.apps.setups import app_setups
from memory.console.clients import Setup, bridge_command, setups
from memory.models import PERSONAL, Scope, Token
from memory.oauth import connections
from memory.oauth.resource import PATH

WEEK = timedelta(days=7)
TOKEN_STAND_IN = "YOUR_TOKEN"
SCOPE_LABELS = {Scope.WRITE: "Read and write", Scope.READ: "Read only"}


def own_tokens(request: ConsoleRequest) -> QuerySet[Token]:
    return Token.objects.filter(organization=request.organization, owner=request.user)


def managed_tokens(request: ConsoleRequest) -> QuerySet[Token]:
    """Those that the viewer may revoke and undo."""
    return request.organization.tokens.all() if request.actor.is_admin else own_tokens(request)


def is_live() -> Q:
    return Q(revoked_at=None) & (Q(expires_at=None) | Q(expires_at__gt=timezone.now()))


class NameForm(forms.Form):
    name = forms.CharField(
        label="Agent name",
        max_length=MAX_NAME,
        help_text="Shown beside what it reads and writes. Admins can see it too.",
        widget=forms.TextInput({"placeholder": "Claude Code on my laptop", "autocomplete": "off"}),
    )


class RenameForm(NameForm, ChangeForm):
    pass


class TokenForm(NameForm):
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

    def __init__(self, request: ConsoleRequest, membership: Membership | None = None) -> None:
        membership = membership or request.membership
        own_clearance = Level(membership.clearance)
        super().__init__(
            request.POST or None, initial={"clearance": min(Level.INTERNAL, own_clearance)}
        )
        fields: dict[str, Any] = self.fields
        fields["name"].widget.attrs["autofocus"] = True
        fields["clearance"].choices = Level.choices[: own_clearance + 1]
        spaces = access_for_member(membership).spaces
        fields["spaces"].choices = [(space.slug, space.slug) for space in spaces]

    def reach(self) -> dict[str, Any]:
        return {"space_slugs": self.cleaned_data["spaces"]}


class AppTokenForm(TokenForm):
    """Outside people get what this token reads, so it shares no space that is not ticked."""

    app = forms.CharField(
        help_text="One of your apps, or a name for a new one: letters, digits, - and _.",
        widget=forms.TextInput({"placeholder": "shop", "list": "own-apps", "autocomplete": "off"}),
    )

    def __init__(self, request: ConsoleRequest) -> None:
        super().__init__(request)
        self.initial["app"] = request.GET["app"]
        self.own_apps = request.organization.apps.filter(owner=request.user).order_by("name")
        self.fields["name"].widget.attrs["placeholder"] = "Support assistant"
        spaces: Any = self.fields["spaces"]
        spaces.choices = [choice for choice in spaces.choices if choice[0] != PERSONAL]
        spaces.label = "Project spaces that every end user can read"
        spaces.help_text = (
            "Any end user can be told anything in a ticked space, up to the token’s clearance. "
            "With none ticked, each has only their own memory."
            if spaces.choices
            else "You are in no project space, so each end user has only their own memory."
        )

    def reach(self) -> dict[str, Any]:
        chosen = self.cleaned_data
        return {"space_slugs": [PERSONAL, *chosen["spaces"]], "app_name": chosen["app"]}


@dataclass(frozen=True)
class Shared:
    """The project spaces that end users read. It `grows` with each that the app's owner joins."""

    slugs: list[str]
    grows: bool


def shared_by(tokens: Sequence[Token]) -> Shared:
    slugs: set[str] = set()
    for token in tokens:
        with suppress(Unauthenticated):  # It has ended, and shares nothing.
            slugs.update(space.slug for space in access_for_token(token).spaces)
    return Shared(sorted(slugs), grows=any(each.all_spaces and each.is_live for each in tokens))


def _setups(token: Token, secret: str) -> list[Setup]:
    url = settings.PUBLIC_URL
    if token.app_id:
        return app_setups(url=url, token=secret)
    return setups(url=url, token=secret, bridge=bridge_command(url))


def _oauth_url(request: ConsoleRequest) -> str | None:
    return settings.PUBLIC_URL + PATH if connections.is_on(request.organization.id) else None


def new_agent(request: ConsoleRequest) -> HttpResponse:
    form = (AppTokenForm if "app" in request.GET else TokenForm)(request)
    if form.is_valid():
        chosen = form.cleaned_data
        with refusals_on(form):
            token, secret = tokens.create_token(
                actor=request.actor,
                membership=request.membership,
                name=chosen["name"],
                scope=chosen["scope"],
                clearance=chosen["clearance"],
                expires_at=chosen["days"] and timezone.now() + timedelta(days=chosen["days"]),
                **form.reach(),
            )
            # No redirect: the secret would have to be stored to survive one.
            context = {
                "token": token,
                "secret": secret,
                "public_url": settings.PUBLIC_URL,
                "setups": _setups(token, secret),
                "shared": token.app_id and shared_by([token]),
            }
            return render(request, "console/agents/created.html", context)
    context = {"form": form, "oauth_url": _oauth_url(request)}
    return render(request, "console/agents/new.html", context)


def agent(request: ConsoleRequest, token_id: UUID) -> HttpResponse:
    token = find(own_tokens(request), token_id)
    form = RenameForm(request.POST or None, initial={"name": token.name, "seen": token.name})
    if form.is_valid():
        with refusals_on(form):
            tokens.rename_token(
                actor=request.actor, token=token, name=form.cleaned_data["name"], seen=request.seen
            )
            messages.success(request, "Renamed. What it did before keeps the old name.")
            return redirect("admin:agent", token.id)
    context = {
        "token": token,
        "form": form,
        "scope": SCOPE_LABELS[Scope(token.scope)],
        "clearance": min(token.clearance, request.actor.clearance),
        "spaces": token.spaces.filter(grants__membership=request.membership).order_by("slug"),
        "actions": agent_actions.offered(request, token),
        "stand_in": TOKEN_STAND_IN,
        "setups": _setups(token, TOKEN_STAND_IN),
        "shared": token.app_id and shared_by([token]),
        "public_url": settings.PUBLIC_URL,
    }
    return render(request, "console/agents/agent.html", context)


def first_call(request: ConsoleRequest, token_id: UUID) -> HttpResponse:
    token = find(own_tokens(request), token_id)
    if token.is_live and not token.last_used_at:
        return HttpResponse(status=204)
    return render(request, "console/agents/first_call.html", {"token": token})


def revoke(request: ConsoleRequest, token_id: UUID) -> HttpResponse:
    token = find(managed_tokens(request), token_id)
    tokens.revoke_token(actor=request.actor, token=token, seen=request.seen)
    messages.success(request, f"Revoked the token of “{token.name}”.")
    if "stay" in request.POST and (page := came_from(request)):
        return redirect(page)
    owner = request.organization.memberships.filter(user_id=token.owner_id).first()
    if owner and owner != request.membership:
        return redirect("admin:member", owner.id)
    return redirect("admin:agents")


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


@home.stats(order=11)
def live_agents(request: ConsoleRequest) -> Iterator[home.Stat]:
    live = own_tokens(request).filter(is_live())
    yield home.Stat(
        label="Agents",
        value=live.count(),
        detail=f"{live.filter(last_used_at__gt=timezone.now() - WEEK).count()} used in 7 days",
        url=reverse("admin:agents"),
        icon="agent",
    )
