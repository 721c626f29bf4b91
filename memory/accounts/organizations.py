from django.db import transaction

from audit import chain
from heartwood.actor import Actor
from heartwood.errors import Conflict
from heartwood.models import Organization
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
