"""Making an organization, and the lock by which its changes of access take turns."""

from uuid import UUID

from django.db import transaction

from audit import chain
from heartwood.actor import Actor
from heartwood.errors import Conflict, NotFound
from heartwood.models import Membership, Organization
from memory import events
from memory.accounts.names import clean_slug


@transaction.atomic
def create_organization(*, slug: str) -> Organization:
    organization, created = Organization.objects.get_or_create(slug=clean_slug(slug))
    if not created:
        raise Conflict(f"The organization {organization.slug!r} already exists.")
    chain.start_log(organization.id)
    chain.append(events.ORGANIZATION_CREATED, actor=Actor.operator(organization.id), data={})
    return organization


def lock_organization(organization_id: UUID) -> None:
    """Held until the commit. It does not block the rows that merely refer to the organization."""
    Organization.objects.select_for_update(no_key=True).get(id=organization_id)


def lock_membership(membership: Membership) -> None:
    """Take the organization's lock, and bring the membership up to date."""
    lock_organization(membership.organization_id)
    try:
        membership.refresh_from_db()
    except Membership.DoesNotExist:
        raise NotFound("That person is no longer a member.") from None
