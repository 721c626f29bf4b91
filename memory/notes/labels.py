"""A note's labels, and the rules on who may set them."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypedDict
from uuid import UUID

from django.db.models import QuerySet

from heartwood.actor import Actor
from heartwood.classification import Level
from heartwood.errors import Forbidden, Invalid, NotFound
from memory.access import Access
from memory.models import Kind, Note, Revision

MAX_TAGS = 50
MAX_TAG_CHARS = 100
MAX_SUPERSEDED = 100


class Labels(TypedDict, total=False):
    """A label that is left out keeps its value, or in a new note takes its default."""

    kind: Kind
    category: str
    tags: Sequence[str]
    classification: Level
    personal_data: bool
    subject: str
    occurred_at: datetime
    expires_at: datetime | None
    thread: str
    supersedes: Sequence[UUID]


def default_labels(actor: Actor, now: datetime) -> Labels:
    return {
        "kind": Kind.SEMANTIC,
        "classification": min(Level.INTERNAL, actor.clearance),
        "personal_data": False,
        "occurred_at": now,
    }


def labels_of(revision: Revision) -> Labels:
    return {
        "kind": Kind(revision.kind),
        "category": revision.category,
        "tags": revision.tags,
        "classification": Level(revision.classification),
        "personal_data": revision.personal_data,
        "subject": revision.subject,
        "occurred_at": revision.occurred_at,
        "expires_at": revision.expires_at,
        "thread": revision.thread,
        "supersedes": [UUID(note_id) for note_id in revision.supersedes],
    }


def check_protection(actor: Actor, labels: Labels, previous: Revision | None) -> None:
    """These two labels guard what leaves the machine, so only a person may relax them."""
    level = labels["classification"]
    if level > actor.clearance:
        raise Forbidden.about(
            "classification", f"{level.label} is above your clearance, {actor.clearance.label}."
        )
    if previous is None or not actor.is_agent:
        return
    if level < previous.classification:
        raise Forbidden.about("classification", "Only a person may lower it, in the console.")
    if previous.personal_data and not labels["personal_data"]:
        raise Forbidden.about("personal_data", "Only a person may clear it, in the console.")


def readable_among(access: Access, note_ids: Sequence[UUID]) -> list[UUID]:
    if not note_ids:
        return []
    readable = set(access.notes().filter(id__in=note_ids).values_list("id", flat=True))
    return [note_id for note_id in note_ids if note_id in readable]


def successors_of(access: Access, note: Note) -> QuerySet[Note]:
    """This scans the note's space, so it is for writes. Reads have the index."""
    return access.notes().filter(
        space_id=note.space_id, current__supersedes__icontains=str(note.id)
    )


def check_supersedes(
    access: Access, targets: Sequence[UUID], *, space_id: UUID, editing: UUID | None = None
) -> None:
    if not targets:
        return
    in_space = access.notes().filter(space_id=space_id)
    links = dict(in_space.filter(id__in=targets).values_list("id", "current__supersedes"))
    if missing := [target for target in targets if target not in links]:
        raise NotFound.about("supersedes", f"There is no note {missing[0]} in this note's space.")

    # Notes that retired each other would all drop out of recall.
    seen: set[UUID] = set()
    while editing and links:
        if editing in links:
            raise Invalid.about("supersedes", "A note cannot supersede itself or its successor.")
        seen |= links.keys()
        earlier = {UUID(target) for each in links.values() for target in each} - seen
        links = dict(in_space.filter(id__in=earlier).values_list("id", "current__supersedes"))
