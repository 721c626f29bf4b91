"""The retrieval audit's part in an erasure."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Q

from audit.models.retrieval import BlindSpot, Call, Capture, Line, QueryTally, Status, Trail
from audit.retrieval import trails
from audit.retrieval.removal import delete_lines
from audit.retrieval.spots import NEVER_CHECKED
from audit.retrieval.tallies import plain, query_key
from heartwood.db.batches import batches


@dataclass(frozen=True)
class Forgotten:
    """`call_ids` are the recall and retrieval IDs of the lines, filed or not."""

    call_ids: set[UUID]
    blind_spots: int


@dataclass(frozen=True)
class _Doomed:
    """What goes from one trail. The `misled` spots stay, and lose only their lead."""

    trail: Trail
    line_ids: list[UUID]
    spot_ids: list[UUID]
    misled_spot_ids: list[UUID]


def forget(
    *,
    organization_id: UUID,
    note_ids: Collection[UUID] = (),
    mentions: Callable[[str], bool] | None = None,
    everything: bool = False,
    owner_id: UUID | None = None,
    dry_run: bool = False,
) -> Forgotten:
    """Erase the lines and blind spots that returned or dropped one of these notes, or hold a text
    for which `mentions` is true, or `everything`. `owner_id` limits it to one member's."""
    erased = {str(note_id) for note_id in note_ids}

    def matches(call: Call) -> bool:
        if everything or any(hit["note_id"] in erased for hit in (*call.hits, *call.dropped)):
            return True
        texts = [call.query, call.settings.get("category"), *call.settings.get("tags", ())]
        return mentions is not None and any(mentions(text) for text in texts if text)

    whose = {"organization_id": organization_id} | ({"owner_id": owner_id} if owner_id else {})

    def survey() -> tuple[list[UUID], list[_Doomed]]:
        waiting = [each.id for each in Capture.objects.filter(**whose).iterator() if matches(each)]
        return waiting, [
            _survey(trail, matches, erased, everything=everything)
            for trail in Trail.objects.filter(**whose)
        ]

    if dry_run:
        capture_ids, doomed = survey()
    else:
        with transaction.atomic():
            trails.advance(Trail.objects.filter(**whose))
            capture_ids, doomed = survey()
            for batch in batches(capture_ids):
                Capture.objects.filter(id__in=batch).delete()
            for each in doomed:
                _erase(each)
    return Forgotten(
        call_ids=set(capture_ids).union(*(each.line_ids for each in doomed)),
        blind_spots=sum(len(each.spot_ids) for each in doomed),
    )


def _survey(
    trail: Trail, matches: Callable[[Call], bool], erased: set[str], *, everything: bool
) -> _Doomed:
    # A member's line takes its spot along. An end user's does not, as the spot is also the others'.
    lines = {
        line.id: line.spot_id if everything or not line.end_user_id else None
        for line in trail.lines.iterator()
        if matches(line)
    }
    with_erased_lines = set(lines.values())
    doomed = _Doomed(trail, list(lines), [], [])
    spots = trail.spots.values_list("id", "lead", "status", "end_users")
    for spot_id, lead, status, end_users in spots.iterator():
        if spot_id in with_erased_lines:
            doomed.spot_ids.append(spot_id)
        elif lead and lead["note_id"] in erased:
            stays = lead["reason"] == "irrelevant" or (end_users and status != Status.RESOLVED)
            (doomed.misled_spot_ids if stays else doomed.spot_ids).append(spot_id)
    return doomed


def _erase(doomed: _Doomed) -> None:
    trail = doomed.trail
    for batch in batches(doomed.spot_ids):
        trail.spots.filter(id__in=batch).delete()
    for batch in batches(doomed.misled_spot_ids):
        trail.spots.filter(id__in=batch).update(lead=None, checked_version=NEVER_CHECKED)
    for batch in batches(doomed.line_ids):
        lines = list(Line.objects.filter(id__in=batch))
        delete_lines(trail, lines)
        # A tally that other lines keep alive may have its spelling from an erased one.
        keys = {query_key(line.query) for line in lines}
        for tally in QueryTally.objects.filter(trail=trail, key__in=keys):
            tally.query = plain(tally.query)
            tally.save(update_fields=["query"])


def count_spots_only_of(end_user_id: UUID) -> int:
    """The blind spots in which every miss is this end user's, and which so go with them."""
    lines = Line.objects.filter(end_user_id=end_user_id)
    theirs = dict(lines.values_list("spot_id").annotate(Count("id")))
    spots = BlindSpot.objects.filter(id__in=lines.values("spot_id"))
    shown = spots.exclude(status=Status.SUSPECTED).values_list("id", "misses")
    return sum(misses == theirs.get(spot_id) for spot_id, misses in shown)


def forget_end_user(end_user_id: UUID, note_ids: Collection[UUID]) -> None:
    """Only their own calls can name their notes. Blind spots keep other end users' misses.

    The caller keeps more of their calls from arriving.
    """
    waiting = Capture.objects.filter(end_user_id=end_user_id)
    # Trails first, as in filing, which may be turning one of these into a line right now.
    owners = list(waiting.values_list("organization_id", "owner_id").distinct())
    lines = Line.objects.filter(end_user_id=end_user_id)
    theirs = Q(id__in=list(lines.values_list("trail", flat=True).distinct()))
    for organization_id, owner_id in owners:
        theirs |= Q(organization=organization_id, owner=owner_id)
    trails.advance(Trail.objects.filter(theirs))
    waiting.delete()

    erased = set(map(str, note_ids))
    for trail in Trail.objects.filter(id__in=lines.values("trail")):
        own = lines.filter(trail=trail)
        leads = trail.spots.filter(id__in=own.values("spot_id")).values_list("id", "lead")
        misled = [spot_id for spot_id, lead in leads if lead and lead["note_id"] in erased]
        _erase(_Doomed(trail, list(own.values_list("id", flat=True)), [], misled))
