"""Makes one organization's changes of access take turns, so that each sees the one before."""

from uuid import UUID

from heartwood.errors import NotFound
from heartwood.models import Membership, Organization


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
