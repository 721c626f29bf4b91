"""What a member's lines add up to. Nothing here reads the lines, so their number costs nothing."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta
from uuid import UUID

from django.db.models import Count, QuerySet, Sum
from django.utils import timezone

from audit.models.retrieval import BlindSpot, DayTally, NoteTally, QueryTally, Status, Variant
from audit.retrieval.tallies import MISSES

SHOWN_STATUSES = (Status.OPEN, Status.RESOLVED, Status.DISMISSED)
FREQUENT_FROM = 2


@dataclass(frozen=True)
class Day:
    date: date
    calls: int = 0
    weak: int = 0
    filtered: int = 0
    empty: int = 0

    @property
    def missed(self) -> int:
        return self.weak + self.filtered + self.empty


def recent_days(trail_id: int, count: int) -> list[Day]:
    """Every day up to today, in UTC, oldest first."""
    today = timezone.now().date()
    dates = [today - timedelta(days=back) for back in reversed(range(count))]
    tallies = DayTally.objects.filter(trail_id=trail_id, day__gte=dates[0])
    sums = tallies.values_list("day").annotate(*map(Sum, ("calls", *MISSES)))
    days = {row[0]: Day(*row) for row in sums}
    return [days.get(each) or Day(each) for each in dates]


def agent_names(trail_id: int) -> list[str]:
    names = DayTally.objects.filter(trail_id=trail_id).values_list("agent_name", flat=True)
    return sorted(names.distinct(), key=str.casefold)


def frequent_queries(trail_id: int, count: int) -> list[QueryTally]:
    tallies = QueryTally.objects.filter(trail_id=trail_id, calls__gte=FREQUENT_FROM)
    return list(tallies.order_by("-calls", "-id")[:count])


def frequent_notes(trail_id: int, count: int) -> dict[UUID, int]:
    tallies = NoteTally.objects.filter(trail_id=trail_id, calls__gte=FREQUENT_FROM)
    return dict(tallies.order_by("-calls", "-id").values_list("note_id", "calls")[:count])


def spot_counts(trail_id: int) -> dict[str, int]:
    spots = BlindSpot.objects.filter(trail_id=trail_id, status__in=SHOWN_STATUSES)
    counts = dict(spots.values_list("status").annotate(count=Count("*")))
    return {status.value: counts.get(status, 0) for status in SHOWN_STATUSES}


def spots_in(trail_id: int, status: Status) -> QuerySet[BlindSpot]:
    """Open spots come most asked first, and others most recently closed first."""
    order = ("-misses", "-missed_at") if status is Status.OPEN else ("-closed_at",)
    return BlindSpot.objects.filter(trail_id=trail_id, status=status).order_by(*order)


def top_variants(spot_ids: Collection[UUID], count: int) -> dict[UUID, list[Variant]]:
    """Each spot's most asked variants, in no order, and without their vectors."""
    # A window function would read them all, and an app's end users may have thousands.
    ranked = Variant.objects.order_by("-misses", "-time").values("id")
    slim = Variant.objects.defer("vector")
    tops = [slim.filter(id__in=ranked.filter(spot=spot_id)[:count]) for spot_id in spot_ids]
    by_spot: dict[UUID, list[Variant]] = defaultdict(list)
    for variant in tops[0].union(*tops[1:], all=True) if tops else ():
        by_spot[variant.spot_id].append(variant)
    return by_spot
