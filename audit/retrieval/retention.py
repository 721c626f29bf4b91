"""How long an organization keeps its lines."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit import chain, events
from audit.models.retrieval import Line, Retention
from heartwood.actor import Actor
from heartwood.errors import Invalid
from heartwood.seen import ANYTHING, Seen

DEFAULT_DAYS = 90
MAX_DAYS = 3650


def retention_days(organization_id: UUID) -> int:
    chosen = Retention.objects.filter(organization_id=organization_id)
    return next(iter(chosen.values_list("days", flat=True)), DEFAULT_DAYS)


def cutoff(days: int) -> datetime:
    return timezone.now() - timedelta(days=days)


def lines_kept(organization_id: UUID) -> QuerySet[Line]:
    """Leaves out the lines that have expired but are not deleted yet."""
    return Line.objects.filter(time__gte=cutoff(retention_days(organization_id)))


@transaction.atomic
def set_retention(*, actor: Actor, days: int, seen: Seen = ANYTHING) -> None:
    actor.require_admin_of(actor.organization_id)
    if not 1 <= days <= MAX_DAYS:
        raise Invalid.about("days", f"Choose between 1 and {MAX_DAYS:,} days.")
    retention, _ = Retention.objects.select_for_update().get_or_create(
        organization_id=actor.organization_id, defaults={"days": DEFAULT_DAYS}
    )
    if days != retention.days:
        seen.require(
            retention.days,
            otherwise=f"Not saved: the period was set to {retention.days:,} days meanwhile.",
        )
    retention.days = days
    retention.save()
    chain.append(events.RETENTION_SET, actor=actor, data={"days": days})
