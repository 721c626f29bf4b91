from django.db import transaction
from django.utils import timezone

from audit import chain
from heartwood.actor import Actor, ActorKind
from heartwood.classification import Level
from heartwood.errors import Conflict
from heartwood.models import Membership, Organization, User
from heartwood.seen import ANYTHING, Seen
from memory import events
from memory.accounts.admin_keys import revoke_admin_key, unrevoked_keys_of
from memory.accounts.enrolment import default_clearance, enrol
from memory.accounts.invitations import withdraw_invitation
from memory.accounts.names import clean_username
from memory.accounts.organizations import lock_membership
from memory.models import Proposal, Token


def find_or_create_user(username: str) -> tuple[User, bool]:
    """Return the user and whether they are new. A new user has no password yet."""
    username = clean_username(username)
    if user := User.objects.filter(username__iexact=username).first():
        return user, False
    return User.objects.create_user(username), True


@transaction.atomic
def add_member(
    *,
    actor: Actor,
    organization: Organization,
    user: User,
    is_admin: bool = False,
    clearance: Level | None = None,
) -> Membership:
    actor.require_admin_of(organization.id)
    return enrol(
        actor=actor,
        organization=organization,
        user=user,
        is_admin=is_admin,
        clearance=default_clearance(is_admin) if clearance is None else clearance,
    )


@transaction.atomic
def change_member(
    *, actor: Actor, membership: Membership, is_admin: bool, clearance: Level, seen: Seen = ANYTHING
) -> None:
    actor.require_admin_of(membership.organization_id)
    lock_membership(membership)
    if (membership.is_admin, membership.clearance) == (is_admin, clearance):
        return
    _require_rights(seen, membership)
    if not is_admin:
        _give_up_admin(actor, membership)
    membership.is_admin, membership.clearance = is_admin, clearance
    membership.save(update_fields=["is_admin", "clearance"])
    chain.append(
        events.MEMBER_CHANGED,
        actor=actor,
        data={"user_id": str(membership.user_id), "admin": is_admin, "clearance": clearance.label},
    )


@transaction.atomic
def remove_member(*, actor: Actor, membership: Membership, seen: Seen = ANYTHING) -> None:
    """Revoke their tokens and delete their proposals. Their notes stay until they are erased."""
    actor.require_admin_of(membership.organization_id)
    lock_membership(membership)
    _require_rights(seen, membership)
    tokens = Token.objects.filter(
        organization_id=membership.organization_id, owner_id=membership.user_id, revoked_at=None
    )
    token_ids = [str(token.id) for token in tokens]
    tokens.update(revoked_at=timezone.now())
    Proposal.objects.filter(
        token__organization_id=membership.organization_id, token__owner_id=membership.user_id
    ).delete()
    _give_up_admin(actor, membership)
    membership.delete()
    chain.append(
        events.MEMBER_REMOVED,
        actor=actor,
        data={"user_id": str(membership.user_id), "revoked_token_ids": token_ids},
    )


def is_last_admin(membership: Membership) -> bool:
    admins = Membership.objects.filter(
        organization_id=membership.organization_id, is_admin=True, user__is_active=True
    )
    return membership.is_admin and not admins.exclude(id=membership.id).exists()


def _require_rights(seen: Seen, membership: Membership) -> None:
    seen.require(
        membership.rights,
        otherwise=f"Nothing was done, because the rights of {membership} changed meanwhile. "
        f"They are now {membership.rights}.",
    )


def _give_up_admin(actor: Actor, membership: Membership) -> None:
    # An operator can always add another admin. The members cannot.
    if actor.kind is not ActorKind.OPERATOR and is_last_admin(membership):
        raise Conflict(f"{membership} is the only admin. Make someone else an admin first.")
    # They may have kept a link, and could come back through it.
    for invitation in membership.invitations.all():
        withdraw_invitation(actor=actor, invitation=invitation)
    # Revoked, so that making them an admin again does not revive a key.
    for key in unrevoked_keys_of(membership):
        revoke_admin_key(actor=actor, key=key)
