"""Prepares waiting captures outside any transaction, and has the audit file them."""

from collections import defaultdict
from uuid import UUID

from audit.models.retrieval import Capture, Trail
from audit.retrieval.filing import file_captures
from heartwood.models import Membership
from memory.models import Note
from memory.retrieval_audit.grouping import place_queries

BATCH = 200


def file_batch() -> bool:
    """File the oldest captures. Returns whether some may be left."""
    batch = list(Capture.objects.order_by("time")[:BATCH])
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
    placements = place_queries(trail, [each.query for each in captures if each.missed])
    return file_captures(trail, captures, placements)


def _trail(organization_id: UUID, owner_id: UUID) -> Trail | None:
    """None if the owner left before their first line, when nobody could read it."""
    if trail := Trail.objects.filter(organization_id=organization_id, owner_id=owner_id).first():
        return trail
    if Membership.objects.filter(organization_id=organization_id, user_id=owner_id).exists():
        return Trail.objects.get_or_create(organization_id=organization_id, owner_id=owner_id)[0]
    return None
