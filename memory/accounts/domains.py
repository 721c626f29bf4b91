"""Joining without an invitation, by an address that the identity provider has verified.

The operator allows a domain to one organization at a time. Otherwise any tenant's admin could
admit another's domain, and draw its people in.
"""

import re
from collections.abc import Collection

from django.db import transaction

from audit import chain
from heartwood.actor import Actor
from heartwood.classification import Level
from heartwood.errors import Conflict, Invalid, NotFound
from heartwood.models import Membership, Organization, User
from heartwood.seen import ANYTHING, Seen
from heartwood.sign_in import identities
from heartwood.sign_in.identities import Claims
from memory import events
from memory.accounts.enrolment import enrol
from memory.accounts.organizations import lock_organization
from memory.models import Domain, Space

DOMAIN = re.compile(r"(?=.{1,253}$)([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z0-9-]+")
MAX_BARRED = 1000


@transaction.atomic
def allow_domain(*, organization: Organization, name: str) -> Domain:
    """For the operator. It admits nobody until an admin says so."""
    if not DOMAIN.fullmatch(name := name.strip().lower()):
        raise Invalid(f"{name!r} will not do. Give what follows the @, as in example.com.")
    lock_organization(organization.id)
    domain, created = Domain.objects.get_or_create(organization=organization, name=name)
    if not created:
        raise Conflict(f"{name} is already allowed for {organization}.")
    chain.append(
        events.DOMAIN_ALLOWED, actor=Actor.operator(organization.id), data={"domain": name}
    )
    return domain


@transaction.atomic
def disallow_domain(*, organization: Organization, name: str) -> None:
    """For the operator. Those who have joined stay."""
    lock_organization(organization.id)
    deleted, _ = organization.domains.filter(name=(name := name.strip().lower())).delete()
    if not deleted:
        raise NotFound(f"{name!r} is not allowed for {organization}.")
    chain.append(
        events.DOMAIN_DISALLOWED, actor=Actor.operator(organization.id), data={"domain": name}
    )


@transaction.atomic
def set_admission(
    *,
    actor: Actor,
    domain: Domain,
    is_admitted: bool,
    clearance: Level = Level.INTERNAL,
    spaces: Collection[Space] = (),
    barred_addresses: Collection[str] = (),
    seen: Seen = ANYTHING,
) -> None:
    actor.require_admin_of(domain.organization_id)
    if not all(
        each.organization_id == domain.organization_id and each.is_project for each in spaces
    ):
        raise Invalid.about("spaces", "Only the organization's project spaces can be shared.")
    barred = _clean_addresses(barred_addresses, domain)
    lock_organization(domain.organization_id)
    try:
        domain.refresh_from_db()
    except Domain.DoesNotExist:
        raise NotFound("The operator no longer allows that domain.") from None
    before = (domain.is_admitted, domain.clearance, {*domain.spaces.all()}, domain.barred_addresses)
    if before == (is_admitted, clearance, {*spaces}, barred):
        return
    seen.require(
        domain.version,
        otherwise=f"Nothing was saved, because the terms for {domain} changed meanwhile.",
    )
    domain.is_admitted, domain.clearance, domain.barred_addresses = is_admitted, clearance, barred
    domain.version += 1
    domain.save()
    domain.spaces.set(spaces)
    chain.append(
        events.ADMISSION_SET,
        actor=actor,
        data={
            "domain": domain.name,
            "admitted": is_admitted,
            "clearance": clearance.label,
            "space_ids": sorted(str(space.id) for space in spaces),
            "barred": len(barred),
        },
    )


def admitting(claims: Claims) -> list[Domain]:
    """In the order in which their organizations are locked."""
    _, at, name = claims.verified_address.rpartition("@")
    admitted = Domain.objects.filter(name=name, is_admitted=True).select_related("organization")
    return [
        domain
        for domain in admitted.order_by("organization_id")
        if at and claims.verified_address not in domain.barred_addresses
    ]


@transaction.atomic
def join_by_domain(user: User, claims: Claims) -> list[Membership]:
    """Join each organization that admits the address, unless the user was ever a member of it."""
    # A personal space outlasts its owner's membership.
    known_in = Space.objects.filter(owner=user).values_list("organization_id", flat=True)
    new = [each.organization_id for each in admitting(claims)]
    new = [organization_id for organization_id in new if organization_id not in known_in]
    for organization_id in new:
        lock_organization(organization_id)
    still_new = set(new).difference(known_in.all())
    return [
        enrol(
            actor=None,
            organization=domain.organization,
            user=user,
            is_admin=False,
            clearance=Level(domain.clearance),
            shared_spaces=list(domain.spaces.all()),
            recorded={"domain": domain.name},
        )
        for domain in admitting(claims)
        if domain.organization_id in still_new
    ]


def way_back_in(removed: Membership) -> str:
    """A warning for whoever removed them, if a domain would not know them again."""
    admitted = removed.organization.domains.filter(is_admitted=True)
    if not admitted.exists() or identities.is_linked(removed.user):
        return ""
    return (
        f"{removed} is not linked to single sign-on, so they could join again as someone new. "
        "If their address is at an admitted domain, add it to its exceptions on the Members page."
    )


def _clean_addresses(addresses: Collection[str], domain: Domain) -> list[str]:
    cleaned = sorted({address.lower() for address in addresses})
    if len(cleaned) > MAX_BARRED:
        raise Invalid.about("barred_addresses", f"List at most {MAX_BARRED:,} addresses.")
    for address in cleaned:
        if not re.fullmatch(rf"[!-?A-~]{{1,64}}@{re.escape(domain.name)}", address):
            raise Invalid.about("barred_addresses", f"{address!r} is no address at {domain}.")
    return cleaned
