"""OAuth's pages: a member's consent to a client, and an admin's switch."""

from itertools import count
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from heartwood.console.errors import refusals_on
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import Invalid, NotFound
from heartwood.models import Membership
from memory.console.agents import SCOPE_LABELS, TokenForm
from memory.models import Scope
from memory.oauth import connections
from memory.oauth.authorization import Authorization, Unanswerable
from memory.oauth.clients import destination_of, name_of, publisher_of


class ConsentForm(TokenForm):
    # The client's own parameters include a `scope`.
    prefix = "agent"

    def __init__(
        self, request: ConsoleRequest, membership: Membership, asked: Authorization
    ) -> None:
        super().__init__(request, membership)
        del self.fields["days"]
        fields: dict[str, Any] = self.fields
        # With the focus in a field, a stray Enter would be a consent.
        fields["name"].widget.attrs["autofocus"] = False
        if asked.widest_scope is Scope.READ:
            fields["scope"].choices = [(Scope.READ, SCOPE_LABELS[Scope.READ])]
        self.initial["name"] = _free_name(membership, name_of(asked.client))


def connect(request: ConsoleRequest) -> HttpResponse:
    try:
        asked = Authorization.asked_in(request)
    except Unanswerable as fault:
        # Anyone can register a client, so leaving unasked would make this an open redirect.
        return _way_back(request, fault.address, problem=fault.problem)
    if "cancel" in request.POST:
        return _way_back(request, asked.denial())

    membership = _chosen_membership(request)
    form = ConsentForm(request, membership, asked)
    if form.is_valid():
        chosen = form.cleaned_data
        with refusals_on(form), transaction.atomic():
            connection = connections.connect(
                membership=membership,
                client=asked.client,
                redirect_uri=asked.redirect_uri,
                name=chosen["name"],
                scope=chosen["scope"],
                clearance=chosen["clearance"],
                space_slugs=chosen["spaces"],
            )
            return _way_back(request, asked.grant(connection), agent=connection.agent)
    context = {
        "form": form,
        "client": name_of(asked.client),
        "publisher": publisher_of(asked.client),
        "destination": destination_of(asked.redirect_uri),
        "organization": membership.organization,
        "is_on": connections.is_on(membership.organization_id),
    }
    return render(request, "console/oauth/consent.html", context)


def policy(request: ConsoleRequest) -> HttpResponse:
    organization = request.organization
    if request.method == "POST":
        if (turn := request.POST.get("turn")) not in ("on", "off"):
            raise Invalid("Choose on or off.")
        connections.set_policy(actor=request.actor, turn_on=turn == "on", seen=request.seen)
        messages.success(request, f"OAuth is {turn} in {organization}.")
        return redirect("admin:oauth")
    agents = connections.connected_agents().filter(organization=organization)
    context = {
        "state": connections.policy_state(organization.id),
        "is_on": connections.is_on(organization.id),
        "agents": agents.select_related("oauth", "owner").order_by("owner__username", "name"),
    }
    return render(request, "console/oauth/policy.html", context)


def _way_back(request: ConsoleRequest, address: str, **context: object) -> HttpResponse:
    """A page, because `form-action` would stop a redirect, and any that the client adds to it."""
    context |= {"address": address, "destination": destination_of(address)}
    status = 400 if "problem" in context else 200
    return render(request, "console/oauth/way_back.html", context, status=status)


def _chosen_membership(request: ConsoleRequest) -> Membership:
    """The form names its own, so that a switch in another tab cannot change it."""
    slug = request.POST.get("organization") or request.GET.get("organization")
    for membership in request.memberships:
        if membership.organization.slug == (slug or request.organization.slug):
            return membership
    raise NotFound("You are not a member of that organization.")


def _free_name(membership: Membership, wanted: str) -> str:
    live = membership.organization.tokens.filter(owner=membership.user_id, revoked_at=None)
    taken = set(live.values_list("name", flat=True))
    names = (wanted if number == 1 else f"{wanted} {number}" for number in count(1))
    return next(name for name in names if name not in taken)
