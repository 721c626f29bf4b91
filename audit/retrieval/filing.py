"""Turns captures into lines, each exactly once, and adds what a second look found."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from django.db import transaction

from audit.models.retrieval import Call, Capture, Hit, Line, Status, Trail, Verdict
from audit.retrieval import trails
from audit.retrieval.spots import Placement, count_misses
from audit.retrieval.tallies import count_lines

_CALLED = [field.name for field in Call._meta.fields]


@transaction.atomic
def file_captures(
    trail: Trail, captures: Sequence[Capture], placements: Mapping[str, Placement]
) -> bool:
    """File one member's captures, oldest first. `placements` has the misses that count.

    Returns False, having written nothing, if the trail has changed since it was read or a capture
    is gone: another worker or an erasure came first, and the placements may be out of date.
    """
    if not trails.advance(Trail.objects.filter(id=trail.id, version=trail.version)):
        return False
    claimed, _ = Capture.objects.filter(id__in=[capture.id for capture in captures]).delete()
    if claimed != len(captures):
        transaction.set_rollback(True)
        return False

    lines = Line.objects.bulk_create(
        Line(
            trail=trail,
            spot_id=_spot_of(capture, placements),
            **{name: getattr(capture, name) for name in _CALLED},
        )
        for capture in captures
    )
    count_lines(trail.id, lines, 1)
    count_misses(trail.id, [line for line in lines if line.spot_id], placements)
    return True


@transaction.atomic
def file_second_look(
    trail: Trail, line_id: UUID, *, lead: Hit | None, lowered_into: Placement | None
) -> bool:
    """Give a line the note that explains it. With a placement, an answered line becomes weak.

    Returns False, having written nothing, if that placement may be out of date.
    """
    if lowered_into is None:
        trails.lock(trail.id)
    elif not trails.advance(Trail.objects.filter(id=trail.id, version=trail.version)):
        return False
    for line in trail.lines.filter(id=line_id):
        line.lead = lead
        if lowered_into and not line.missed:
            count_lines(trail.id, [line], -1)
            line.lowered, line.verdict, line.spot_id = True, Verdict.WEAK, lowered_into.spot_id
            count_lines(trail.id, [line], 1)
            count_misses(trail.id, [line], {line.query: lowered_into})
        elif line.spot_id:
            latest = trail.spots.filter(id=line.spot_id, missed_at=line.time)
            latest.exclude(status=Status.RESOLVED).update(lead=lead)
        line.save(update_fields=["lead", "lowered", "spot_id"])
    return True


def _spot_of(capture: Capture, placements: Mapping[str, Placement]) -> UUID | None:
    place = placements.get(capture.query) if capture.missed else None
    return place.spot_id if place else None
