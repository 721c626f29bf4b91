"""Invitations. The person who holds the link chooses the account, so an admin never names one."""

import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from audit import chain
from heartwood.actor import Actor
from heartwood.classification import Level
from heartwood.errors import Conflict, Forbidden, Invalid, NotFound, Unauthenticated
from heartwood.models import Membership, User
from memory import events
from memory.accounts.enrolment import default_clearance, enrol
from memory.accounts.names import clean_invited_username, clean_line
from memory.accounts.organizations import lock_membership, lock_organization
from memory.models import AdminKey, Invitation, Space, Token

LIFETIME = timedelta(days=7)


@transaction.atomic
def invite(
    *,
    inviter: Membership,
    label: str,
    is_admin: bool = False,
    clearance: Level | None = None,
    spaces: Sequence[Space] = (),
    through: Actor | None = None,
) -> tuple[Invitation, str]:
    """Return the invitation and its link, which is not stored and cannot be shown again.

    `through` is the inviter acting with an admin key. The link then ends no later than the key.
    """
    actor = through or Actor.person(inviter)
    lock_membership(inviter)
    if not inviter.is_admin:
        raise Forbidden("Only an admin of the organization may invite people.")
    if not all(
        each.organization_id == inviter.organization_id and each.is_project for each in spaces
    ):
        raise Invalid.about("spaces", "Only the organization's project spaces can be shared.")
    clearance = default_clearance(is_admin) if clearance is None else clearance

    secret = secrets.token_urlsafe(32)
    invitation = Invitation.objects.create(
        organization_id=inviter.organization_id,
        invited_by=inviter,
        label=clean_line(label, field="label", what="A name"),
        digest=Token.digest_of(secret),
        is_admin=is_admin,
        clearance=clearance,
        admin_key_id=actor.admin_key_id,
        expires_at=_expiry(actor),
    )
    invitation.spaces.set(spaces)
    chain.append(
        events.MEMBER_INVITED,
        actor=actor,
        data={
            "invitation_id": str(invitation.id),
            "admin": is_admin,
            "clearance": clearance.label,
            "space_ids": sorted(str(space.id) for space in spaces),
        },
    )
    return invitation, settings.PUBLIC_URL + reverse("admin:join", args=[secret])


def _expiry(actor: Actor) -> datetime:
    """Call this under the organization's lock, which revoking a key takes too."""
    usual = timezone.now() + LIFETIME
    if actor.admin_key_id is None:
        return usual
    key = AdminKey.objects.get(id=actor.admin_key_id)
    if not key.is_live:
        raise Unauthenticated("This key has just been revoked, or has expired.")
    return min(usual, key.expires_at or usual)


@transaction.atomic
def withdraw_invitation(*, actor: Actor, invitation: Invitation) -> None:
    actor.require_admin_of(invitation.organization_id)
    lock_organization(invitation.organization_id)
    deleted, _ = Invitation.objects.filter(id=invitation.id).delete()
    if not deleted:
        raise Conflict("That invitation was already used or withdrawn.")
    chain.append(
        events.INVITATION_WITHDRAWN, actor=actor, data={"invitation_id": str(invitation.id)}
    )


def find_invitation(secret: str) -> Invitation:
    try:
        return Invitation.objects.select_related("organization", "invited_by__user").get(
            digest=Token.digest_of(secret),
            expires_at__gt=timezone.now(),
            invited_by__user__is_active=True,
        )
    except Invitation.DoesNotExist:
        raise NotFound("This invitation was already used, was withdrawn or has expired.") from None


@transaction.atomic
def accept_invitation(*, secret: str, user: User) -> Membership:
    lock_organization(find_invitation(secret).organization_id)
    invitation = find_invitation(secret)
    terms = {"invitation_id": str(invitation.id), "invited_by": str(invitation.invited_by.user_id)}
    spaces = list(invitation.spaces.all())
    invitation.delete()
    return enrol(
        actor=None,
        organization=invitation.organization,
        user=user,
        is_admin=invitation.is_admin,
        clearance=Level(invitation.clearance),
        shared_spaces=spaces,
        recorded=terms,
    )


@transaction.atomic
def accept_with_new_account(*, secret: str, username: str, password_hash: str) -> Membership:
    """The password comes hashed, because hashing is too slow to do under the lock."""
    organization = find_invitation(secret).organization
    lock_organization(organization.id)
    username = clean_invited_username(username, organization.slug)
    if User.objects.filter(username__iexact=username).exists():
        raise Conflict.about("username", "That username is taken. If it is yours, sign in.")
    user = User.objects.create(username=username, password=password_hash)
    return accept_invitation(secret=secret, user=user)
