"""What a member's lines add up to. Nothing here reads the lines, so their number costs nothing.

The Audit page runs all of these, and building them with the ORM took a quarter of its time.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from audit.models.retrieval import BlindSpot, Status, Variant
from heartwood import sql

SHOWN_STATUSES = (Status.OPEN, Status.RESOLVED, Status.DISMISSED)
FREQUENT_FROM = 2

_MOST_CALLED = "WHERE trail_id = %s AND calls >= %s ORDER BY calls DESC, id DESC LIMIT %s"


@dataclass(frozen=True)
class Day:
    date: date
    calls: int = 0
    empty: int = 0


@dataclass(frozen=True)
class FrequentQuery:
    query: str
    calls: int
    empty: int


def recent_days(trail_id: int, count: int) -> list[Day]:
    """Every day up to today, in UTC, oldest first."""
    today = timezone.now().date()
    dates = [today - timedelta(days=back) for back in reversed(range(count))]
    sums = sql.run(
        'SELECT day, SUM(calls), SUM("empty") FROM audit_daytally'
        " WHERE trail_id = %s AND day >= %s GROUP BY day",
        [trail_id, dates[0].isoformat()],
    )
    days = {row[0]: Day(*row) for row in sums}
    return [days.get(each) or Day(each) for each in dates]


def agent_names(trail_id: int) -> list[str]:
    rows = sql.run("SELECT DISTINCT agent_name FROM audit_daytally WHERE trail_id = %s", [trail_id])
    return sorted((name for (name,) in rows), key=str.casefold)


def frequent_queries(trail_id: int, count: int) -> list[FrequentQuery]:
    statement = f'SELECT "query", calls, "empty" FROM audit_querytally {_MOST_CALLED}'
    return [FrequentQuery(*row) for row in sql.run(statement, [trail_id, FREQUENT_FROM, count])]


def frequent_notes(trail_id: int, count: int) -> dict[UUID, int]:
    statement = f"SELECT note_id, calls FROM audit_notetally {_MOST_CALLED}"
    rows = sql.run(statement, [trail_id, FREQUENT_FROM, count])
    return {sql.as_uuid(note_id): calls for note_id, calls in rows}


def spot_counts(trail_id: int) -> dict[str, int]:
    statuses = [status.value for status in SHOWN_STATUSES]
    rows = sql.run(
        "SELECT status, COUNT(*) FROM audit_blindspot"
        " WHERE trail_id = %s AND status IN (%s, %s, %s) GROUP BY status",
        [trail_id, *statuses],
    )
    return dict.fromkeys(statuses, 0) | dict(rows)


def spots_in(trail_id: int, status: Status) -> QuerySet[BlindSpot]:
    """Open spots come most asked first, and others most recently closed first."""
    order = ("-misses", "-missed_at") if status is Status.OPEN else ("-closed_at",)
    return BlindSpot.objects.filter(trail_id=trail_id, status=status).order_by(*order)


def top_variants(spot_ids: Collection[UUID], count: int) -> dict[UUID, list[Variant]]:
    """Each spot's most asked variants, in no order, and without their vectors."""
    by_spot: dict[UUID, list[Variant]] = defaultdict(list)
    if spot_ids:
        statement = f"""
            SELECT * FROM (
                SELECT id, spot_id, line_id, token_id, agent_name, tool, "query", settings, "time",
                    misses, ROW_NUMBER() OVER (
                        PARTITION BY spot_id ORDER BY misses DESC, "time" DESC
                    ) AS place
                FROM audit_variant WHERE spot_id IN ({", ".join(["%s"] * len(spot_ids))})
            ) AS ranked WHERE place <= %s
        """
        for variant in Variant.objects.raw(statement, [*(each.hex for each in spot_ids), count]):
            by_spot[variant.spot_id].append(variant)
    return by_spot
