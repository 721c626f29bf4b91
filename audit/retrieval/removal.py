"""Lines go when they expire, or when their owner clears them."""

from collections.abc import Sequence

from django.db import transaction

from audit import chain, events
from audit.models.retrieval import BlindSpot, DayTally, Line, NoteTally, QueryTally, Trail
from audit.retrieval import trails
from audit.retrieval.retention import cutoff, retention_days
from audit.retrieval.spots import discount_misses
from audit.retrieval.tallies import count_lines
from heartwood.actor import Actor

BATCH = 500


def expire_some() -> bool:
    """Delete a batch of each member's expired lines. Returns whether more may be left."""
    more = False
    for trail in Trail.objects.all():
        expired = trail.lines.filter(time__lt=cutoff(retention_days(trail.organization_id)))
        if expired.exists():
            with transaction.atomic():
                trails.advance(Trail.objects.filter(id=trail.id))
                lines = list(expired.order_by("time")[:BATCH])
                delete_lines(trail, lines)
            more |= len(lines) == BATCH
    return more


@transaction.atomic
def clear(*, actor: Actor) -> int:
    """Delete all that the actor's own agents looked for, and return the number of lines."""
    own = trails.trails_of(actor)
    trails.advance(own)
    count = trails.captures_of(actor).delete()[0] + Line.objects.filter(trail__in=own).delete()[0]
    for model in (BlindSpot, DayTally, QueryTally, NoteTally):
        model.objects.filter(trail__in=own).delete()
    chain.append(events.CLEARED, actor=actor, data={"lines": count})
    return count


def delete_lines(trail: Trail, lines: Sequence[Line]) -> None:
    """The caller has advanced the trail."""
    Line.objects.filter(id__in=[line.id for line in lines]).delete()
    count_lines(trail.id, lines, -1)
    discount_misses([line for line in lines if line.spot_id])
