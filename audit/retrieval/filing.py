"""Turns captures into lines, each exactly once, and adds what a second look found."""

from collections.abc import Container, Mapping, Sequence
from uuid import UUID

from django.db import transaction

from audit.models.retrieval import Call, Capture, Hit, Line, Status, Trail, Verdict
from audit.retrieval import trails
from audit.retrieval.spots import Placement, count_misses, if_shared
from audit.retrieval.tallies import count_lines

_CALLED = [field.name for field in Call._meta.fields]


@transaction.atomic
def file_captures(
    trail: Trail,
    captures: Sequence[Capture],
    placements: Mapping[str, Placement],
    *,
    uncounted: Container[UUID] = (),
) -> bool:
    """File one member's captures, oldest first.

    Misses count in the spots that `placements` gives their queries, except the `uncounted` ones.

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
            spot_id=None if capture.id in uncounted else _spot_of(capture, placements),
            **{name: getattr(capture, name) for name in _CALLED},
        )
        for capture in captures
    )
    count_lines(trail.id, lines, 1)
    count_misses(trail.id, [line for line in lines if line.spot_id], placements)
    return True


@transaction.atomic
def file_second_look(
    trail: Trail, line_id: UUID, *, lead: Hit | None, lowered: bool, place: Placement | None
) -> bool:
    """Give a line the note that explains it. If `lowered`, an answered line becomes weak.

    With a `place` it then counts in that spot. Returns False, having written nothing, if the
    place may be out of date.
    """
    if place is None:
        trails.lock(trail.id)
    elif not trails.advance(Trail.objects.filter(id=trail.id, version=trail.version)):
        return False
    for line in trail.lines.filter(id=line_id):
        line.lead = lead
        if lowered and not line.missed:
            count_lines(trail.id, [line], -1)
            line.lowered, line.verdict = True, Verdict.WEAK
            count_lines(trail.id, [line], 1)
            if place:
                line.spot_id = place.spot_id
                count_misses(trail.id, [line], {line.query: place})
        elif line.spot_id and if_shared(lead):
            latest = trail.spots.filter(id=line.spot_id, missed_at=line.time)
            latest.exclude(status=Status.RESOLVED).update(lead=lead)
        line.save(update_fields=["lead", "lowered", "spot_id"])
    return True


def _spot_of(capture: Capture, placements: Mapping[str, Placement]) -> UUID | None:
    place = placements.get(capture.query) if capture.missed else None
    return place.spot_id if place else None
