"""Making, revoking and recognizing the keys of the management API."""

import secrets
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit import chain
from heartwood.actor import Actor, ActorKind
from heartwood.errors import Conflict, Forbidden, Invalid, Unauthenticated
from heartwood.models import Membership
from memory import events
from memory.accounts.invitations import withdraw_invitation
from memory.accounts.names import clean_line
from memory.accounts.organizations import lock_membership, lock_organization
from memory.authentication import LAST_USED_PRECISION
from memory.models import AdminKey, Token

CHARS_SHOWN = len(AdminKey.SECRET_PREFIX) + 5


class KeyHolder(NamedTuple):
    """A live key, and the admin whom it acts for."""

    key: AdminKey
    membership: Membership

    @property
    def actor(self) -> Actor:
        admin = Actor.person(self.membership)
        return replace(admin, admin_key_id=self.key.id, admin_key_name=self.key.name)


@transaction.atomic
def create_admin_key(
    *,
    actor: Actor,
    membership: Membership,
    name: str,
    is_read_only: bool = False,
    expires_at: datetime | None = None,
) -> tuple[AdminKey, str]:
    """Return the key and its secret, which is not stored and cannot be shown again."""
    actor.require_admin_of(membership.organization_id)
    if actor.admin_key_id or (
        actor.kind is not ActorKind.OPERATOR and actor.user_id != membership.user_id
    ):
        raise Forbidden("Admins make their own keys, in the console.")
    lock_membership(membership)
    if not membership.is_admin:
        raise Forbidden(f"{membership} is not an admin of {membership.organization}.")
    name = clean_line(name, field="name", what="A key's name")
    if expires_at is not None and expires_at <= timezone.now():
        raise Invalid.about("expires_at", "The expiry must be in the future.")
    _free_name(actor, membership, name)

    secret = AdminKey.SECRET_PREFIX + secrets.token_urlsafe(32)
    key = AdminKey.objects.create(
        organization_id=membership.organization_id,
        owner_id=membership.user_id,
        name=name,
        digest=Token.digest_of(secret),
        prefix=secret[:CHARS_SHOWN],
        is_read_only=is_read_only,
        expires_at=expires_at,
    )
    chain.append(
        events.ADMIN_KEY_CREATED,
        actor=actor,
        data={
            **_identify(key),
            "read_only": is_read_only,
            "expires_at": expires_at.isoformat() if expires_at else None,
        },
    )
    return key, secret


@transaction.atomic
def revoke_admin_key(*, actor: Actor, key: AdminKey) -> None:
    actor.require_admin_of(key.organization_id)
    lock_organization(key.organization_id)
    key.refresh_from_db()
    if key.revoked_at:
        return
    key.revoked_at = timezone.now()
    key.save(update_fields=["revoked_at"])
    # Whoever held the key may have kept a link, and could come back through it.
    for invitation in key.invitations.all():
        withdraw_invitation(actor=actor, invitation=invitation)
    chain.append(events.ADMIN_KEY_REVOKED, actor=actor, data=_identify(key))


def unrevoked_keys_of(membership: Membership) -> QuerySet[AdminKey]:
    return AdminKey.objects.filter(
        organization_id=membership.organization_id, owner_id=membership.user_id, revoked_at=None
    )


def authenticate_admin_key(authorization: str) -> KeyHolder:
    """Turn an Authorization header into an admin's rights, and note that the key was used."""
    scheme, _, secret = authorization.strip().partition(" ")
    if scheme.lower() != "bearer" or not (secret := secret.strip()):
        raise Unauthenticated("Send an admin key in the header 'Authorization: Bearer <key>'.")
    if not secret.startswith(AdminKey.SECRET_PREFIX):
        raise Unauthenticated(
            f"This is not an admin key, which starts with {AdminKey.SECRET_PREFIX}. "
            "An agent's token cannot use these routes."
        )
    if (key := AdminKey.objects.filter(digest=Token.digest_of(secret)).first()) is None:
        raise Unauthenticated("This key is not known. Check that it was copied whole.")
    if key.revoked_at:
        raise Unauthenticated("This key was revoked. Ask an admin for a new one.")
    if key.has_expired:
        raise Unauthenticated("This key has expired. Ask an admin for a new one.")
    admins = Membership.objects.filter(
        organization_id=key.organization_id, is_admin=True, user__is_active=True
    )
    if not (admin := admins.filter(user_id=key.owner_id).select_related("organization").first()):
        raise Unauthenticated("This key's owner is no longer an admin of the organization.")

    now = timezone.now()
    if key.last_used_at is None or now - key.last_used_at > LAST_USED_PRECISION:
        AdminKey.objects.filter(id=key.id).update(last_used_at=now)
    return KeyHolder(key, admin)


def _free_name(actor: Actor, membership: Membership, name: str) -> None:
    """An expired key gives up its name. A live one does not."""
    namesake = unrevoked_keys_of(membership).filter(name=name).first()
    if namesake and namesake.is_live:
        raise Conflict.about(
            "name", f"{membership} has a live key named {name!r}. Revoke it, or pick another."
        )
    if namesake:
        revoke_admin_key(actor=actor, key=namesake)


def _identify(key: AdminKey) -> dict[str, str]:
    return {"admin_key_id": str(key.id), "user_id": str(key.owner_id), "name": key.name}
