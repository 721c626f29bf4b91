"""Turns captures into lines, each exactly once."""

from collections.abc import Mapping, Sequence

from django.db import transaction

from audit.models.retrieval import Call, Capture, Line, Trail
from audit.retrieval import trails
from audit.retrieval.spots import Placement, count_misses
from audit.retrieval.tallies import count_lines

_CALLED = [field.name for field in Call._meta.fields]


@transaction.atomic
def file_captures(
    trail: Trail, captures: Sequence[Capture], placements: Mapping[str, Placement]
) -> bool:
    """File one member's captures, oldest first. `placements` has the query of every miss.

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
            empty=capture.count == 0 or capture.evidence == "missing",
            spot_id=placements[capture.query].spot_id if capture.missed else None,
            **{name: getattr(capture, name) for name in _CALLED},
        )
        for capture in captures
    )
    count_lines(trail.id, lines, 1)
    count_misses(trail.id, [line for line in lines if line.missed], placements)
    return True
