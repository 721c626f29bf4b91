"""What making a member takes, whether an operator adds them or they accept an invitation."""

from collections.abc import Mapping, Sequence

from audit import chain
from heartwood.actor import Actor
from heartwood.classification import Level
from heartwood.errors import Conflict
from heartwood.models import Membership, Organization, User
from memory import events
from memory.models import PERSONAL, Grant, Space


def default_clearance(is_admin: bool) -> Level:
    return Level.RESTRICTED if is_admin else Level.INTERNAL


def enrol(
    *,
    actor: Actor | None,
    organization: Organization,
    user: User,
    is_admin: bool,
    clearance: Level,
    shared_spaces: Sequence[Space] = (),
    recorded: Mapping[str, str] | None = None,
) -> Membership:
    """The caller has checked the right to do this. With no actor, the new member is the actor."""
    membership, created = Membership.objects.get_or_create(
        organization=organization,
        user=user,
        defaults={"is_admin": is_admin, "clearance": clearance},
    )
    if not created:
        raise Conflict(f"{user.username!r} is already a member of {organization}.")
    # Someone who left and comes back finds their personal space as it was.
    personal, _ = Space.objects.get_or_create(organization=organization, owner=user, slug=PERSONAL)
    Grant.objects.bulk_create(
        Grant(space=space, membership=membership) for space in (personal, *shared_spaces)
    )
    chain.append(
        events.MEMBER_ADDED,
        actor=actor or Actor.person(membership),
        data={
            "user_id": str(user.id),
            "space_id": str(personal.id),
            "admin": is_admin,
            "clearance": clearance.label,
            "shared_space_ids": sorted(str(space.id) for space in shared_spaces),
            **(recorded or {}),
        },
    )
    return membership
