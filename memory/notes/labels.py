"""A note's labels, and the rules on who may set them."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypedDict
from uuid import UUID

from heartwood.actor import Actor
from heartwood.classification import Level
from heartwood.errors import Forbidden, NotFound
from memory.access import Access
from memory.models import Content, Kind, Revision

MAX_TAGS = 50
MAX_TAG_CHARS = 100
MAX_SUPERSEDED = 100
# What a label is when it is not set.
EMPTY: tuple[object, ...] = ("", [], None)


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
    source: str
    protected: bool


def default_labels(actor: Actor, now: datetime) -> Labels:
    return {
        "kind": Kind.SEMANTIC,
        "classification": min(Level.INTERNAL, actor.clearance),
        "personal_data": actor.end_user_id is not None,
        "occurred_at": now,
    }


def labels_of(revision: Content) -> Labels:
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
        "source": revision.source,
        "protected": revision.protected,
    }


def check_protection(actor: Actor, labels: Labels, previous: Revision | None) -> None:
    """Only a person may relax the two labels that guard what leaves the machine."""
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


def check_supersedes(access: Access, targets: Sequence[UUID], *, space_id: UUID) -> None:
    found = set(
        access.notes().filter(space_id=space_id, id__in=targets).values_list("id", flat=True)
    )
    if missing := [target for target in targets if target not in found]:
        raise NotFound.about("supersedes", f"There is no note {missing[0]} in this note's space.")
