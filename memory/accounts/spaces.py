from collections.abc import Iterable

from django.db import transaction

from audit import chain
from heartwood.actor import Actor
from heartwood.errors import Conflict, Invalid
from heartwood.models import Membership, Organization
from memory import events
from memory.accounts.names import clean_slug
from memory.models import PERSONAL, Grant, Space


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
        raise Conflict(f"{organization} already has a space {slug!r}.")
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
