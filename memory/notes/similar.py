"""Finds the memories that a new one may have made stale. It changes none of them."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.db import transaction
from django.utils import timezone

from audit import chain
from memory import events
from memory.access import Access
from memory.index.cache import readable_corpus
from memory.index.embedder import Embedder, current_embedder
from memory.index.postings import highest
from memory.models import NoteClass, Passage, Revision
from memory.recall.filtering import PASSED, screen
from memory.recall.question import Filters

SIMILAR_SHOWN = 3
# No cosine tells a fact that changed in other words from a stranger, but it is mostly this near.
RELATED_SHOWN = 5
# Some of the nearest may turn out to be about someone else.
LOOKED_AT = 30


@dataclass(frozen=True)
class Similar:
    revision: Revision
    cosine: float


class Nearest(NamedTuple):
    """`similar` are very like the new memory. `related` come next, and may be unrelated."""

    similar: list[Similar]
    related: list[Similar]


def nearest_memories(*, access: Access, revision: Revision) -> Nearest:
    """Current memories in the same space, nearest first.

    The caller learns what they say, so the chain records any that are returned.
    """
    embedder = current_embedder()
    if embedder is None or not (cosines := _cosines(access, revision, embedder)):
        return Nearest([], [])
    found = Revision.objects.filter(id__in=cosines).exclude(
        # The caller's rights, and so the index, may date from just before the write.
        note_id__in=[revision.note_id, *revision.supersedes]
    )
    if revision.subject:
        found = found.filter(subject="") | found.filter(subject__iexact=revision.subject)
    ids = sorted(found.values_list("id", flat=True), key=lambda id_: -cosines[id_])
    alike = sum(cosines[id_] >= embedder.profile.similar_memory for id_ in ids[:SIMILAR_SHOWN])
    revisions = Revision.objects.in_bulk(ids[: alike + RELATED_SHOWN])
    shown = [Similar(revisions[id_], cosines[id_]) for id_ in ids if id_ in revisions]
    if shown:
        _record(access, revision, [each.revision for each in shown])
    similar = [each for each in shown if each.revision.id in ids[:alike]]
    return Nearest(similar, shown[len(similar) :])


def _cosines(access: Access, revision: Revision, embedder: Embedder) -> dict[UUID, float]:
    """Those of the nearest, by revision ID."""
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
    rows = np.flatnonzero((verdicts == PASSED) & corpus.embedded)
    nearest = rows[highest(cosines[rows], LOOKED_AT)]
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
