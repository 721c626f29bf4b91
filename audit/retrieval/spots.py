"""The life of a blind spot: suspected, open, and then resolved or dismissed."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit.models.retrieval import Ask, BlindSpot, Call, Hit, Line, Status, Variant, Verdict
from audit.retrieval import trails
from audit.retrieval.tallies import digest
from heartwood.actor import Actor
from heartwood.errors import Conflict, NotFound

MISSES_TO_OPEN = 2
NEVER_CHECKED = -1
_CHANGED = "This blind spot has changed meanwhile. Look at it again."

_ASKED = [field.name for field in Ask._meta.fields]


@dataclass(frozen=True, kw_only=True)
class Placement:
    """The blind spot, old or new, that a query belongs to, and what later ones are matched by."""

    spot_id: UUID
    words_key: int
    model: str = ""
    vector: bytes = b""


def count_misses(
    trail_id: int, misses: Sequence[Line], placements: Mapping[str, Placement]
) -> None:
    """Add lines, oldest first, to their blind spots. The caller holds the trail's lock."""
    spots = BlindSpot.objects.in_bulk({line.spot_id for line in misses})
    variants = _variants_of(misses)
    for line in misses:
        place, key = placements[line.query], _variant_key(line)
        if place.spot_id not in spots:
            spots[place.spot_id] = BlindSpot(place.spot_id, trail_id=trail_id, missed_at=line.time)
        _add_miss(spots[place.spot_id], line)

        if (place.spot_id, key) not in variants:
            variants[place.spot_id, key] = Variant(
                trail_id=trail_id, key=key, time=line.time, **vars(place)
            )
        variant = variants[place.spot_id, key]
        variant.misses += 1
        if line.time >= variant.time:
            _take_ask(variant, line)
    for spot_id in _only_asked_in(misses):
        spots[spot_id].end_users += 1

    BlindSpot.objects.bulk_create(
        spots.values(),
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=[field.name for field in BlindSpot._meta.fields if not field.primary_key],
    )
    Variant.objects.bulk_create(
        variants.values(),
        update_conflicts=True,
        unique_fields=["spot", "key"],
        update_fields=[*_ASKED, "line_id", "misses"],
    )


def _take_ask(variant: Variant, line: Line) -> None:
    variant.line_id = line.id
    for name in _ASKED:
        setattr(variant, name, getattr(line, name))


def _only_asked_in(misses: Sequence[Line]) -> list[UUID]:
    """A spot's ID for each end user who has no miss in it besides these."""
    pairs = {(line.spot_id, line.end_user_id) for line in misses if line.end_user_id}
    others = Line.objects.filter(
        spot_id__in={spot_id for spot_id, _ in pairs},
        end_user_id__in={end_user_id for _, end_user_id in pairs},
    ).exclude(id__in=[line.id for line in misses])
    pairs -= set(others.values_list("spot_id", "end_user_id").distinct())
    return [spot_id for spot_id, _ in pairs if spot_id]


def end_users_misses(spot_id: UUID) -> QuerySet[Line]:
    return Line.objects.filter(spot_id=spot_id, end_user_id__isnull=False)


def if_shared(hit: Hit | None) -> Hit | None:
    """What one end user's own note says is no news for the others."""
    return None if hit and hit.get("is_private") else hit


def _add_miss(spot: BlindSpot, line: Line) -> None:
    spot.misses += 1
    # A miss that is filed late says nothing new, and must not undo a fix made since.
    is_news = line.time >= max(spot.missed_at, spot.checked_at or spot.missed_at)
    spot.missed_at = max(spot.missed_at, line.time)
    if spot.status == Status.SUSPECTED and spot.misses >= MISSES_TO_OPEN:
        spot.status = Status.OPEN
    if is_news and not _got_what_was_vouched_for(spot, line):
        if spot.status == Status.RESOLVED:
            spot.status, spot.closed_at, spot.vouched = Status.OPEN, None, False
        # Only a check finds a note that came close, so a call that names none says nothing new.
        if (lead := if_shared(line.lead)) or not spot.lead or spot.lead["reason"] != "irrelevant":
            spot.lead = lead
    # A real answer counts until the same agent misses again.
    spot.answers.pop(str(line.token_id), None)
    spot.watched, spot.checked_version = True, NEVER_CHECKED


def _got_what_was_vouched_for(spot: BlindSpot, line: Line) -> bool:
    returned = {hit["note_id"] for hit in line.hits if line.verdict == Verdict.WEAK}
    return bool(spot.vouched and spot.lead and spot.lead["note_id"] in returned)


@transaction.atomic
def note_answer(trail_id: int, spot_id: UUID, call: Call) -> None:
    """A real call had this spot's question answered. The spot's next check takes that as given.

    An answer from an end user's own memory only brings that check forward.
    """
    trails.lock(trail_id)
    for spot in BlindSpot.objects.filter(id=spot_id, status=Status.OPEN, missed_at__lt=call.time):
        hit, earlier = call.hits[0], spot.answers.get(str(call.token_id))
        if hit != earlier and not is_rejected(spot, hit):
            if if_shared(hit):
                spot.answers[str(call.token_id)] = hit
            spot.watched, spot.checked_version = True, NEVER_CHECKED
            spot.save(update_fields=["answers", "watched", "checked_version"])


def is_rejected(spot: BlindSpot, hit: Hit) -> bool:
    """An edit gives a rejected note another chance."""
    return bool(spot.rejected.get(hit["note_id"]) == hit["revision"])


def discount_misses(misses: Sequence[Line]) -> None:
    """Take lines that were just deleted out of their blind spots, wordings and all."""
    gone = Counter((line.spot_id, _variant_key(line)) for line in misses)
    variants = _variants_of(misses)
    spots = BlindSpot.objects.in_bulk({spot_id for spot_id, _ in variants})
    for (spot_id, key), variant in variants.items():
        variant.misses -= gone[spot_id, key]
        spots[spot_id].misses -= gone[spot_id, key]
    for spot_id in _only_asked_in(misses):
        if spot_id in spots:
            spots[spot_id].end_users -= 1
    _pass_on(variants.values(), deleted={line.id for line in misses})
    for spot in spots.values():
        if spot.status == Status.OPEN and spot.misses < MISSES_TO_OPEN:
            spot.status = Status.SUSPECTED
    Variant.objects.bulk_update(variants.values(), ["misses"])
    BlindSpot.objects.bulk_update(spots.values(), ["misses", "end_users", "status"])
    Variant.objects.filter(spot__in=spots, misses=0).delete()
    BlindSpot.objects.filter(id__in=spots, misses=0).delete()


def _pass_on(variants: Iterable[Variant], *, deleted: Container[UUID]) -> None:
    """A wording that other end users share must not keep the settings of one who is erased."""
    for variant in variants:
        if variant.misses and variant.end_user_id and variant.line_id in deleted:
            alike = end_users_misses(variant.spot_id).filter(
                token_id=variant.token_id, tool=variant.tool, query=variant.query
            )
            # Any will do. To find the latest would mean reading them all.
            for line in alike[:1]:
                _take_ask(variant, line)
                variant.save(update_fields=[*_ASKED, "line_id"])


def _variant_key(ask: Ask) -> int:
    return digest(ask.token_id, ask.tool, ask.query)


def _variants_of(misses: Sequence[Line]) -> dict[tuple[UUID, int], Variant]:
    found = Variant.objects.filter(
        spot__in={line.spot_id for line in misses}, key__in=set(map(_variant_key, misses))
    )
    return {(variant.spot_id, variant.key): variant for variant in found}


def own_spot(actor: Actor, spot_id: UUID) -> BlindSpot:
    spots = BlindSpot.objects.filter(trail__in=trails.trails_of(actor), id=spot_id)
    if spot := spots.exclude(status=Status.SUSPECTED).first():
        return spot
    raise NotFound("There is no such blind spot.")


@transaction.atomic
def dismiss(*, actor: Actor, spot_id: UUID) -> None:
    """It stays dismissed however often it is asked again."""
    trails.lock(own_spot(actor, spot_id).trail_id)
    if own_spot(actor, spot_id).status == Status.RESOLVED:
        raise Conflict(_CHANGED)
    BlindSpot.objects.filter(id=spot_id, status=Status.OPEN).update(
        status=Status.DISMISSED, closed_at=timezone.now()
    )


@transaction.atomic
def vouch(*, actor: Actor, spot_id: UUID, note_id: UUID) -> None:
    """The owner says that the note which weak calls returned does answer."""
    trails.lock(own_spot(actor, spot_id).trail_id)
    spot = own_spot(actor, spot_id)
    is_returned = spot.lead and spot.lead["note_id"] == str(note_id) and not spot.lead["reason"]
    if spot.status != Status.OPEN or not is_returned:
        raise Conflict(_CHANGED)
    spot.status, spot.closed_at, spot.vouched = Status.RESOLVED, timezone.now(), True
    spot.save()


@transaction.atomic
def reopen(*, actor: Actor, spot_id: UUID, note_id: UUID | None = None) -> None:
    """To reopen a resolved spot is to say that `note_id`, as it stands, does not answer."""
    trails.lock(own_spot(actor, spot_id).trail_id)
    spot = own_spot(actor, spot_id)
    if spot.status == Status.RESOLVED and spot.lead:
        if note_id and spot.lead["note_id"] != str(note_id):
            raise Conflict(_CHANGED)
        spot.rejected[spot.lead["note_id"]] = spot.lead["revision"]
        spot.answers, spot.vouched = {}, False
    spot.status, spot.closed_at = Status.OPEN, None
    spot.watched, spot.checked_version = True, NEVER_CHECKED
    spot.save()


@transaction.atomic
def record_check(
    spot: BlindSpot, *, version: int, found: bool, lead: Hit | None, watched: bool = True
) -> None:
    """Store what asking again showed, unless the spot has changed meanwhile."""
    trails.lock(spot.trail_id)
    now = timezone.now()
    still_open = BlindSpot.objects.filter(id=spot.id, status=Status.OPEN)
    # Even a stale check takes its turn, so that a much-asked spot cannot starve the others.
    still_open.update(checked_at=now)
    still_open.filter(
        missed_at=spot.missed_at, answers=spot.answers, rejected=spot.rejected
    ).update(
        status=Status.RESOLVED if found else Status.OPEN,
        closed_at=now if found else None,
        lead=lead,
        watched=watched,
        checked_version=version,
    )
