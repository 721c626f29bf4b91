"""Agents that are connected by OAuth: making one, ending one, and an organization's switch."""

from collections.abc import Sequence
from enum import StrEnum
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from oauth2_provider.models import Application

from audit import chain
from heartwood.actor import Actor
from heartwood.classification import Level
from heartwood.errors import Forbidden
from heartwood.models import Membership
from heartwood.seen import ANYTHING, Seen
from memory import events
from memory.accounts.organizations import lock_membership, lock_organization
from memory.accounts.tokens import create_token, revoke_token
from memory.models import OAuthConnection, OAuthPolicy, Scope, Token
from memory.oauth.clients import destination_of, name_of


class Ending(StrEnum):
    """The `reason` in the chain's row."""

    REPLAYED = "oauth_replayed"
    SIGNED_OUT = "oauth_signed_out"
    UNUSED = "oauth_unused"
    TURNED_OFF = "oauth_turned_off"


@transaction.atomic
def connect(
    *,
    membership: Membership,
    client: Application,
    redirect_uri: str,
    name: str,
    scope: Scope,
    clearance: Level,
    space_slugs: Sequence[str],
) -> OAuthConnection:
    lock_membership(membership)
    if not is_on(membership.organization_id):
        raise Forbidden(f"An admin has turned OAuth off in {membership.organization}.")
    agent, _ = create_token(
        actor=Actor.person(membership),
        membership=membership,
        name=name,
        scope=scope,
        clearance=clearance,
        space_slugs=space_slugs,
        oauth_client_id=client.client_id,
    )
    return OAuthConnection.objects.create(
        agent=agent,
        client=client,
        client_name=name_of(client),
        returns_to=destination_of(redirect_uri),
    )


def end(agent: Token, reason: Ending) -> None:
    """Its client can no longer act, so the Agents page must not call it live."""
    revoke_token(actor=Actor.system(agent.organization_id), token=agent, reason=reason)


def connected_agents() -> QuerySet[Token]:
    return Token.objects.filter(oauth__isnull=False, revoked_at=None)


def is_on(organization_id: UUID) -> bool:
    return not OAuthPolicy.objects.filter(organization_id=organization_id, is_on=False).exists()


def policy_state(organization_id: UUID) -> str:
    """What an admin decides on, in words."""
    if not is_on(organization_id):
        return "off"
    count = connected_agents().filter(organization_id=organization_id).count()
    return f"on, with {count} agent{'' if count == 1 else 's'} connected"


@transaction.atomic
def set_policy(*, actor: Actor, turn_on: bool, seen: Seen = ANYTHING) -> None:
    """Turning OAuth off revokes every agent that it connected."""
    organization_id = actor.organization_id
    actor.require_admin_of(organization_id)
    lock_organization(organization_id)
    if turn_on == is_on(organization_id):
        return
    state = policy_state(organization_id)
    seen.require(
        state, otherwise=f"Nothing was done, because this changed meanwhile. OAuth is {state}."
    )
    OAuthPolicy(organization_id=organization_id, is_on=turn_on).save()
    chain.append(events.OAUTH_SET, actor=actor, data={"on": turn_on})
    if not turn_on:
        for agent in connected_agents().filter(organization_id=organization_id):
            revoke_token(actor=actor, token=agent, reason=Ending.TURNED_OFF)
