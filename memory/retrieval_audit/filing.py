"""Prepares waiting captures outside any transaction, and has the audit file them."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db.models import F

from audit.models.retrieval import Call, Capture, Status, Trail
from audit.retrieval.filing import file_captures
from audit.retrieval.spots import if_shared, note_answer
from heartwood import background
from heartwood.models import Membership
from heartwood.turns import rows_in_turn
from memory.models import Note
from memory.retrieval_audit.gaps import Gaps
from memory.retrieval_audit.grouping import place_queries, same_words
from memory.retrieval_audit.private_hits import mark_private
from memory.retrieval_audit.wordings import Wording

BATCH = 200


def file_batch() -> bool:
    """File each organization's oldest captures. Returns whether some may be left."""
    batch = rows_in_turn(
        Capture.objects.all(), tenant="organization_id", order=F("time").asc(), limit=BATCH
    )
    by_member: dict[tuple[UUID, UUID], list[Capture]] = defaultdict(list)
    for capture in batch:
        by_member[capture.organization_id, capture.owner_id].append(capture)
    filed = [_file(*member, captures) for member, captures in by_member.items()]
    return len(batch) == BATCH or not all(filed)


def _file(organization_id: UUID, owner_id: UUID, captures: list[Capture]) -> bool:
    trail = _trail(organization_id, owner_id)
    # A read can commit just after an erasure, and its line must not outlive the note.
    named = {note_id for capture in captures for note_id in capture.disclosed_note_ids}
    erased = named - set(Note.objects.filter(id__in=named).values_list("id", flat=True))
    unwanted = {each.id for each in captures if trail is None or each.disclosed_note_ids & erased}
    if unwanted:
        Capture.objects.filter(id__in=unwanted).delete()
    captures = [each for each in captures if each.id not in unwanted]
    if trail is None or not captures:
        return True
    mark_private(captures)
    gaps = Gaps()
    uncounted = {each.id for each in captures if each.missed and not gaps.shows_one(each)}
    missed = [each.query for each in captures if each.missed and each.id not in uncounted]
    if not file_captures(trail, captures, place_queries(trail, missed), uncounted=uncounted):
        return False
    # A doubtful answer counts only after its second look.
    note_answers(trail, [each for each in captures if not (each.missed or each.review_due)])
    if any(each.review_due for each in captures):
        background.wake("memory.review_lines")
    if missed:
        background.wake("memory.recheck_blind_spots")
    return True


def note_answers(trail: Trail, answered: Sequence[Call]) -> None:
    """Tell the open blind spots that have these calls' words."""
    if not answered or not trail.spots.filter(status=Status.OPEN).exists():
        return
    latest = {
        (each.token_id, each.query, if_shared(each.hits[0]) is None): each
        for each in answered
        if each.query
    }
    wordings = {call.query: Wording(call.query) for call in latest.values()}
    known = same_words(trail, wordings.values())
    for call in latest.values():
        if place := known.place_of(wordings[call.query]):
            note_answer(trail.id, place.spot_id, call)


def _trail(organization_id: UUID, owner_id: UUID) -> Trail | None:
    """None if the owner left before their first line, when nobody could read it."""
    if trail := Trail.objects.filter(organization_id=organization_id, owner_id=owner_id).first():
        return trail
    if Membership.objects.filter(organization_id=organization_id, user_id=owner_id).exists():
        return Trail.objects.get_or_create(organization_id=organization_id, owner_id=owner_id)[0]
    return None
