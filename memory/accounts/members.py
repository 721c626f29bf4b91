from django.db import transaction
from django.utils import timezone

from audit import chain
from heartwood.actor import Actor
from heartwood.classification import Level
from heartwood.errors import Conflict
from heartwood.models import Membership, Organization, User
from memory import events
from memory.accounts.names import clean_username
from memory.models import PERSONAL, Grant, Space, Token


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
    if clearance is None:
        clearance = Level.RESTRICTED if is_admin else Level.INTERNAL
    membership, created = Membership.objects.get_or_create(
        organization=organization,
        user=user,
        defaults={"is_admin": is_admin, "clearance": clearance},
    )
    if not created:
        raise Conflict(f"{user.username!r} is already a member of {organization}.")
    # Someone who left and comes back finds their personal space as it was.
    space, _ = Space.objects.get_or_create(organization=organization, owner=user, slug=PERSONAL)
    Grant.objects.create(space=space, membership=membership)
    chain.append(
        events.MEMBER_ADDED,
        actor=actor,
        data={
            "user_id": str(user.id),
            "space_id": str(space.id),
            "admin": is_admin,
            "clearance": clearance.label,
        },
    )
    return membership


@transaction.atomic
def remove_member(*, actor: Actor, membership: Membership) -> None:
    """End their access and revoke their tokens. Their notes stay until someone erases them."""
    actor.require_admin_of(membership.organization_id)
    tokens = Token.objects.filter(
        organization_id=membership.organization_id, owner_id=membership.user_id, revoked_at=None
    )
    token_ids = [str(token.id) for token in tokens]
    tokens.update(revoked_at=timezone.now())
    membership.delete()
    chain.append(
        events.MEMBER_REMOVED,
        actor=actor,
        data={"user_id": str(membership.user_id), "revoked_token_ids": token_ids},
    )
