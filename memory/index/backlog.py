"""Embeds what writes have left pending, a batch for each organization in turn."""

import random
import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Max, Min, QuerySet

from memory.index.embedder import Embedder
from memory.index.model_lease import holds_lease
from memory.index.vectors import BATCH, embed_waiting, first_batch, pending
from memory.models import Passage

_ORGANIZATION = "note__space__organization_id"

# The passages that this process's threads are embedding now.
_taken: set[int] = set()
_choosing = threading.Lock()


@dataclass(frozen=True)
class _Share:
    """One organization's passages that have one stale model, or none, and the span of their IDs."""

    organization_id: UUID
    model: str
    first: int
    last: int

    def is_like(self, other: "_Share") -> bool:
        return (self.organization_id, self.model) == (other.organization_id, other.model)


def embed_backlog(embedder: Embedder) -> Iterator[None]:
    """Yields after each batch, and ends when nothing is left to take."""
    waiting = pending(embedder if holds_lease(embedder.id) else None)
    turns = deque(_shares_of(waiting))
    random.shuffle(turns)
    newest = max((share.last for share in turns), default=0)
    while turns:
        share = turns.popleft()
        if _embed_some(share, embedder):
            turns.append(share)
            yield
        # An organization that has written meanwhile goes next.
        for late in _shares_of(pending(None).filter(id__gt=newest)):
            newest = max(newest, late.last)
            if not any(each.is_like(late) for each in turns):
                turns.appendleft(late)


def _shares_of(waiting: QuerySet[Passage]) -> list[_Share]:
    spans = waiting.values_list(_ORGANIZATION, "model").annotate(Min("id"), Max("id"))
    return [_Share(*row) for row in spans]


def _embed_some(share: _Share, embedder: Embedder) -> int:
    """Processes that start at random places share a backlog without a lease, and seldom overlap."""
    passages = Passage.objects.filter(model=share.model, **{_ORGANIZATION: share.organization_id})
    with _choosing:
        free = passages.exclude(id__in=list(_taken)).order_by("id")
        start = random.randrange(share.first, share.last + 1, BATCH)
        batch = first_batch(free.filter(id__gte=start)) or first_batch(free)
        ids = [each.id for each in batch]
        _taken.update(ids)
    try:
        return embed_waiting(batch, embedder)
    finally:
        _taken.difference_update(ids)
