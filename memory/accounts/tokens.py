import secrets
from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from audit import chain
from heartwood.actor import Actor, ActorKind
from heartwood.classification import Level
from heartwood.errors import Conflict, Forbidden, Invalid
from heartwood.models import Membership
from heartwood.seen import ANYTHING, Seen
from memory import events
from memory.access import access_for_member
from memory.accounts.apps import own_app
from memory.accounts.names import clean_agent_name
from memory.accounts.organizations import lock_membership, lock_organization
from memory.models import Scope, Space, Token

SECRET_PREFIX = "hw_"


@transaction.atomic
def create_token(
    *,
    actor: Actor,
    membership: Membership,
    name: str,
    scope: Scope = Scope.WRITE,
    clearance: Level | None = None,
    space_slugs: Sequence[str] = (),
    expires_at: datetime | None = None,
    app_name: str | None = None,
    oauth_client_id: str = "",
) -> tuple[Token, str]:
    """Return the token and its secret, which is not stored and cannot be shown again."""
    if actor.kind is not ActorKind.OPERATOR and not _is_person(
        actor, membership.organization_id, membership.user_id
    ):
        raise Forbidden("Members make their own tokens. Not even an admin may make one for them.")
    lock_membership(membership)
    name = clean_agent_name(name)
    own_clearance = Level(membership.clearance)
    if clearance is None:
        clearance = min(Level.INTERNAL, own_clearance)
    if clearance > own_clearance:
        raise Invalid.about(
            "clearance", f"A token cannot exceed its owner's clearance, {own_clearance.label}."
        )
    if expires_at is not None and expires_at <= timezone.now():
        raise Invalid.about("expires_at", "The expiry must be in the future.")
    owner_access = access_for_member(membership)
    space_ids = {owner_access.space(slug.lower()).id for slug in space_slugs}
    _free_name(actor, membership.organization_id, membership.user_id, name)
    app = None if app_name is None else own_app(actor, membership, app_name)

    secret = SECRET_PREFIX + secrets.token_urlsafe(32)
    token = Token.objects.create(
        organization_id=membership.organization_id,
        owner_id=membership.user_id,
        name=name,
        app=app,
        digest=Token.digest_of(secret),
        prefix=secret[:8],
        scope=scope,
        clearance=clearance,
        all_spaces=not space_ids,
        expires_at=expires_at,
    )
    token.spaces.set(Space.objects.filter(id__in=space_ids))
    chain.append(
        events.TOKEN_CREATED,
        actor=actor,
        data={
            **_identify(token),
            "scope": scope.value,
            "clearance": clearance.label,
            "space_ids": sorted(map(str, space_ids)) or None,
            "expires_at": expires_at.isoformat() if expires_at else None,
            **({"app_id": str(app.id)} if app else {}),
            **({"oauth_client_id": oauth_client_id} if oauth_client_id else {}),
        },
    )
    return token, secret


@transaction.atomic
def rename_token(*, actor: Actor, token: Token, name: str, seen: Seen = ANYTHING) -> None:
    """What the agent did before keeps the name that it had then."""
    if not _is_person(actor, token.organization_id, token.owner_id):
        raise Forbidden("Only a token's owner may rename it.")
    name = clean_agent_name(name)
    lock_organization(token.organization_id)
    token.refresh_from_db()
    if token.revoked_at:
        raise Conflict("A revoked token keeps its name.")
    if name == token.name:
        return
    _require_name(seen, token)
    _free_name(actor, token.organization_id, token.owner_id, name)
    previous_name, token.name = token.name, name
    token.save(update_fields=["name"])
    chain.append(events.TOKEN_RENAMED, actor=actor, data={**_identify(token), "was": previous_name})


@transaction.atomic
def revoke_token(*, actor: Actor, token: Token, seen: Seen = ANYTHING, reason: str = "") -> None:
    is_the_server = actor == Actor.system(token.organization_id)
    if not (is_the_server or _is_person(actor, token.organization_id, token.owner_id)):
        actor.require_admin_of(token.organization_id)
    lock_organization(token.organization_id)
    token.refresh_from_db()
    if token.revoked_at:
        return
    _require_name(seen, token)
    token.revoked_at = timezone.now()
    token.save(update_fields=["revoked_at"])
    data = _identify(token) | ({"reason": str(reason)} if reason else {})
    chain.append(events.TOKEN_REVOKED, actor=actor, data=data)


def _require_name(seen: Seen, token: Token) -> None:
    """People know a token by its name, which is all of it that can be edited."""
    seen.require(
        token.name,
        otherwise=f"Nothing was done, because the agent was renamed to “{token.name}” meanwhile.",
    )


def _is_person(actor: Actor, organization_id: UUID, user_id: UUID) -> bool:
    is_them = (actor.organization_id, actor.user_id) == (organization_id, user_id)
    return is_them and actor.kind is ActorKind.PERSON and not actor.admin_key_id


def _free_name(actor: Actor, organization_id: UUID, owner_id: UUID, name: str) -> None:
    """An expired token gives up its name. A live one does not."""
    namesake = Token.objects.filter(
        organization_id=organization_id, owner_id=owner_id, name=name, revoked_at=None
    ).first()
    if namesake and namesake.is_live:
        raise Conflict.about(
            "name", f"{namesake.owner} has a live token named {name!r}. Revoke it, or pick another."
        )
    if namesake:
        revoke_token(actor=actor, token=namesake)


def _identify(token: Token) -> dict[str, str]:
    return {"token_id": str(token.id), "user_id": str(token.owner_id), "agent": token.name}
