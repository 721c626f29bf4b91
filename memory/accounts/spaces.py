from collections.abc import Iterable

from django.db import transaction

from audit import chain
from heartwood.actor import Actor
from heartwood.errors import Conflict, Forbidden, Invalid
from heartwood.models import Membership, Organization
from heartwood.seen import ANYTHING, Seen
from memory import events
from memory.accounts.names import clean_slug
from memory.accounts.organizations import lock_membership
from memory.models import PERSONAL, Grant, ReviewMode, Scope, Space

REVIEW_OUTCOMES = {
    ReviewMode.OFF: "only changes to protected notes wait",
    ReviewMode.RISKY: "risky writes wait",
    ReviewMode.ALL: "all writes wait",
}


@transaction.atomic
def create_space(
    *,
    actor: Actor,
    organization: Organization,
    slug: str,
    writers: Iterable[Membership] = (),
    readers: Iterable[Membership] = (),
) -> Space:
    actor.require_admin_of(organization.id)
    slug = clean_slug(slug)
    if slug == PERSONAL:
        raise Invalid.about("slug", f"{PERSONAL!r} is reserved for each member's own space.")
    may_write = dict.fromkeys(readers, False) | dict.fromkeys(writers, True)
    if any(member.organization_id != organization.id for member in may_write):
        raise Invalid(f"Only members of {organization} can be given its spaces.")

    space, created = Space.objects.get_or_create(organization=organization, slug=slug)
    if not created:
        raise Conflict.about("slug", f"{organization} already has a space {slug!r}.")
    Grant.objects.bulk_create(
        Grant(space=space, membership=member, can_write=can_write)
        for member, can_write in may_write.items()
    )
    chain.append(
        events.SPACE_CREATED,
        actor=actor,
        data={
            "space_id": str(space.id),
            "grants": {
                str(member.user_id): "write" if can_write else "read"
                for member, can_write in may_write.items()
            },
        },
    )
    return space


@transaction.atomic
def set_grant(
    *,
    actor: Actor,
    space: Space,
    membership: Membership,
    scope: Scope | None,
    seen: Seen = ANYTHING,
) -> None:
    """Let a member read or write a project space, or with no scope, neither."""
    actor.require_admin_of(space.organization_id)
    if not space.is_project:
        raise Forbidden("A personal space is its owner's alone.")
    if membership.organization_id != space.organization_id:
        raise Invalid("Only members of an organization can be given its spaces.")
    lock_membership(membership)

    grants = Grant.objects.filter(space=space, membership=membership)
    held, wanted = access_given_by(grants.first()), scope.value if scope else "none"
    if held == wanted:
        return
    seen.require(
        held,
        otherwise=f"Nothing was done, because the access of {membership} to {space} was set "
        f"to “{held}” meanwhile.",
    )
    grants.delete()
    if scope:
        Grant.objects.create(space=space, membership=membership, can_write=scope is Scope.WRITE)
    chain.append(
        events.GRANT_CHANGED,
        actor=actor,
        data={
            "space_id": str(space.id),
            "user_id": str(membership.user_id),
            "access": wanted,
        },
    )


@transaction.atomic
def set_review(*, actor: Actor, space: Space, mode: ReviewMode, seen: Seen = ANYTHING) -> None:
    """Proposals that already wait go on waiting."""
    if space.is_project:
        actor.require_admin_of(space.organization_id)
    elif actor.is_agent or space.owner_id is None or actor.user_id != space.owner_id:
        raise Forbidden("A personal space is its owner's alone.")
    row = Space.objects.filter(id=space.id)
    held = row.select_for_update(no_key=True).values_list("review", flat=True).get()
    if held == mode:
        return
    seen.require(
        held,
        otherwise=f"Nothing was done, because review of {space} was set to “{held}” meanwhile.",
    )
    row.update(review=mode)
    chain.append(
        events.REVIEW_MODE_SET, actor=actor, data={"space_id": str(space.id), "mode": mode.value}
    )


def access_given_by(grant: Grant | None) -> str:
    return "none" if grant is None else "write" if grant.can_write else "read"
