"""Finds the memories that a new one may have made stale. It changes none of them."""

from dataclasses import dataclass
from uuid import UUID

import numpy as np
from django.db import transaction
from django.utils import timezone

from audit import chain
from memory import events
from memory.access import Access
from memory.index.cache import readable_corpus
from memory.index.embedder import current_embedder
from memory.models import NoteClass, Passage, Revision
from memory.recall.filtering import PASSED, screen
from memory.recall.question import Filters

SIMILAR_SHOWN = 3
# Some of the nearest may turn out to be about someone else.
LOOKED_AT = 30


@dataclass(frozen=True)
class Similar:
    revision: Revision
    cosine: float


def similar_memories(*, access: Access, revision: Revision) -> list[Similar]:
    """Current memories in the same space that are very like this one, nearest first.

    The caller learns what they say, so the chain records any that are returned.
    """
    cosines = _nearest(access, revision)
    if not cosines:
        return []
    found = Revision.objects.filter(id__in=cosines).exclude(
        # The caller's rights, and so the index, may date from just before the write.
        note_id__in=[revision.note_id, *revision.supersedes]
    )
    if revision.subject:
        found = found.filter(subject="") | found.filter(subject__iexact=revision.subject)
    ids = sorted(found.values_list("id", flat=True), key=lambda id_: -cosines[id_])[:SIMILAR_SHOWN]
    nearest_first = sorted(Revision.objects.filter(id__in=ids), key=lambda each: ids.index(each.id))
    if nearest_first:
        _record(access, revision, nearest_first)
    return [Similar(each, cosines[each.id]) for each in nearest_first]


def _nearest(access: Access, revision: Revision) -> dict[UUID, float]:
    """Cosines by revision ID."""
    if (embedder := current_embedder()) is None:
        return {}
    # A retry may come after an edit, and the note's newer text may not be the caller's to read.
    passages = Passage.objects.filter(note__current=revision, model=embedder.id)
    opening = passages.order_by("start").values_list("vector", "note__space_id").first()
    if opening is None:
        return {}
    vector, space_id = opening
    space = next((each for each in access.spaces if each.id == space_id), None)
    if space is None or not len(corpus := readable_corpus(access, space.slug, embedder)):
        return {}

    cosines = corpus.best_of_passages(corpus.cosines(np.frombuffer(vector, dtype=np.int8)))
    verdicts = screen(corpus.notes, Filters(note_class=NoteClass.MEMORY), timezone.now())
    rows = np.flatnonzero((verdicts == PASSED) & (cosines >= embedder.profile.similar_memory))
    nearest = rows[np.argsort(-cosines[rows], kind="stable")[:LOOKED_AT]]
    return {corpus.notes.revision_id(row): min(float(cosines[row]), 1.0) for row in nearest}


@transaction.atomic
def _record(access: Access, revision: Revision, shown: list[Revision]) -> None:
    chain.append(
        events.SIMILAR_SHOWN,
        actor=access.actor,
        data={
            "note_id": str(revision.note_id),
            "count": len(shown),
            "results": [{"note_id": str(each.note_id), "revision": each.number} for each in shown],
        },
    )
