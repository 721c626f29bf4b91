"""An admin cannot read personal spaces, so they ask each member to look for a name there.

Every member is asked, whatever their notes hold. So a request tells the admin nothing of them.
"""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit import chain
from heartwood.actor import Actor
from heartwood.errors import Invalid
from heartwood.models import Membership
from memory import events
from memory.accounts.organizations import lock_organization
from memory.erasure.sqlite_scrub import request_scrub
from memory.models import MentionReview

LIFETIME = timedelta(days=30)
MAX_NAMES = 100


def reviews_in(organization_id: UUID) -> QuerySet[MentionReview]:
    return MentionReview.objects.filter(membership__organization=organization_id)


@transaction.atomic
def ask_for_reviews(*, actor: Actor, name: str) -> int:
    """Returns how many members are asked. The admin is one, as nobody else sees their notes."""
    actor.require_admin_of(actor.organization_id)
    lock_organization(actor.organization_id)
    reviews = reviews_in(actor.organization_id)
    if reviews.exclude(name=name).values("name").distinct().count() >= MAX_NAMES:
        raise Invalid(f"Members already have {MAX_NAMES} names to look for. Withdraw one first.")
    reviews.filter(name=name).delete()
    members, now = Membership.objects.filter(organization=actor.organization_id), timezone.now()
    asked = MentionReview.objects.bulk_create(
        MentionReview(membership=member, name=name, asked_at=now) for member in members
    )
    chain.append(events.REVIEWS_ASKED, actor=actor, data={"members": len(asked)})
    return len(asked)


@transaction.atomic
def finish_review(*, actor: Actor, name: str) -> None:
    lock_organization(actor.organization_id)
    reviews = reviews_in(actor.organization_id).filter(name=name)
    if reviews.filter(membership__user=actor.user_id).delete()[0]:
        if not reviews.exists():
            request_scrub()
        chain.append(events.REVIEW_FINISHED, actor=actor, data={})


@transaction.atomic
def withdraw_reviews(*, actor: Actor, name: str) -> None:
    actor.require_admin_of(actor.organization_id)
    lock_organization(actor.organization_id)
    if waiting := reviews_in(actor.organization_id).filter(name=name).delete()[0]:
        request_scrub()
        chain.append(events.REVIEWS_WITHDRAWN, actor=actor, data={"members": waiting})


def delete_expired_reviews() -> None:
    expired = MentionReview.objects.filter(asked_at__lt=timezone.now() - LIFETIME)
    if expired.exists():
        with transaction.atomic():
            expired.delete()
            request_scrub()
