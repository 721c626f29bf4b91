"""Gives passages their vectors. A passage is pending until the current model has embedded it."""

import math
import random
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from memory.index.model import Model
from memory.index.passages import passage_text
from memory.models import Note, Passage, Revision
from memory.notes.changes import advance

BATCH = 128

# A passage's ID, start and end, and the IDs of its note, revision and space.
Waiting = tuple[int, int, int, UUID, UUID, UUID]

# The passages that this process's threads are embedding now.
_taken: set[int] = set()
_choosing = threading.Lock()


def pending(model: Model | None) -> QuerySet[Passage]:
    if model is None:
        return Passage.objects.filter(model="")
    # Two ranges, because neither database uses an index for "not equal".
    return Passage.objects.filter(Q(model__lt=model.id) | Q(model__gt=model.id))


def embed_notes(note_ids: Iterable[UUID], model: Model, *, seconds: float = math.inf) -> bool:
    """Return whether it finished in about that time."""
    deadline = time.monotonic() + seconds
    passages = Passage.objects.filter(note_id__in=list(note_ids)).exclude(model=model.id)
    while _embed(_first_batch(passages), model) == BATCH:
        if time.monotonic() > deadline:
            return False
    return True


def embed_batch(model: Model) -> int:
    """Embed some pending passages, and return how many. 0 means that none is left to take."""
    with _choosing:
        batch = _choose(pending(model).exclude(id__in=list(_taken)))
        ids = [row[0] for row in batch]
        _taken.update(ids)
    try:
        return _embed(batch, model)
    finally:
        _taken.difference_update(ids)


def _choose(waiting: QuerySet[Passage]) -> list[Waiting]:
    """Processes that start at random places share a backlog without a lease, and seldom overlap."""
    for stale_model in waiting.values_list("model", flat=True)[:1]:
        stale = waiting.filter(model=stale_model).order_by("id")
        ids = stale.values_list("id", flat=True)
        first, last = ids.first() or 0, ids.last() or 0
        start = random.randrange(first, max(first, last) + 1, BATCH)
        return _first_batch(stale.filter(id__gte=start)) or _choose(waiting)
    return []


def _first_batch(passages: QuerySet[Passage]) -> list[Waiting]:
    rows = passages.values_list(
        "id", "start", "end", "note_id", "note__current_id", "note__space_id"
    )
    return list(rows[:BATCH])


def _embed(batch: list[Waiting], model: Model) -> int:
    revisions = Revision.objects.only("title", "body").in_bulk({row[4] for row in batch})
    by_space: dict[UUID, list[Passage]] = defaultdict(list)
    for passage_id, start, end, note_id, revision_id, space_id in batch:
        if revision := revisions.get(revision_id):
            vector = model.embed(passage_text(revision.title, revision.body, start, end))
            by_space[space_id].append(
                Passage(id=passage_id, note_id=note_id, model=model.id, vector=vector.tobytes())
            )
    for space_id, embedded in by_space.items():
        _store(space_id, embedded)
    return len(batch)


@transaction.atomic
def _store(space_id: UUID, embedded: list[Passage]) -> None:
    """Only updates. A passage that was edited away or erased meanwhile stays gone."""
    if version := advance(space_id):
        Passage.objects.bulk_update(embedded, ["model", "vector"])
        Note.objects.filter(id__in={each.note_id for each in embedded}).update(version=version)
