import secrets
from collections.abc import Sequence
from datetime import datetime

from django.db import IntegrityError, transaction
from django.utils import timezone

from audit import chain
from heartwood.actor import Actor, ActorKind
from heartwood.classification import Level
from heartwood.errors import Conflict, Forbidden, Invalid
from heartwood.models import Membership
from memory import events
from memory.access import access_for_member
from memory.accounts.names import clean_agent_name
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
) -> tuple[Token, str]:
    """Return the token and its secret, which is not stored and cannot be shown again."""
    if actor.kind is not ActorKind.OPERATOR and actor != Actor.person(membership):
        raise Forbidden("Members make their own tokens. Not even an admin may make one for them.")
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

    for namesake in Token.objects.filter(
        organization=membership.organization, owner=membership.user, name=name, revoked_at=None
    ):
        if namesake.has_expired:
            revoke_token(actor=actor, token=namesake)

    secret = SECRET_PREFIX + secrets.token_urlsafe(32)
    try:
        token = Token.objects.create(
            organization=membership.organization,
            owner=membership.user,
            name=name,
            digest=Token.digest_of(secret),
            prefix=secret[:8],
            scope=scope,
            clearance=clearance,
            all_spaces=not space_ids,
            expires_at=expires_at,
        )
    except IntegrityError:
        raise Conflict.about(
            "name", f"{membership} has a live token named {name!r}. Revoke it, or pick another."
        ) from None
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
        },
    )
    return token, secret


@transaction.atomic
def revoke_token(*, actor: Actor, token: Token) -> None:
    is_owner = (actor.kind, actor.organization_id, actor.user_id) == (
        ActorKind.PERSON,
        token.organization_id,
        token.owner_id,
    )
    if not is_owner:
        actor.require_admin_of(token.organization_id)
    if Token.objects.filter(id=token.id, revoked_at=None).update(revoked_at=timezone.now()):
        chain.append(events.TOKEN_REVOKED, actor=actor, data=_identify(token))
    token.refresh_from_db()


def _identify(token: Token) -> dict[str, str]:
    return {"token_id": str(token.id), "user_id": str(token.owner_id), "agent": token.name}
